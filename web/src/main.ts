// Joins the form, the verifier and the views.

import { type Remedies, showAnswer } from "./answer";
import { Choices } from "./choices";
import { element, fill, name, sentence } from "./dom";
import { onDrop, type Target } from "./drops";
import { fromFolder, fromZip, tooLarge } from "./ledgers";
import type { About, Answer, Ledger, Progress, Request } from "./messages";
import { OptionsForm } from "./options";
import { Verifier } from "./verifier";
import { Views } from "./views";

const CERTIFICATE = /\.(pem|crt|cer|der)$/i;
const SIGNERS = /(\.keys|\.pub|signers|signers\.txt)$/i;

const form = element<HTMLFormElement>("request");
const progressBar = element<HTMLProgressElement>("progress");
const invitation = element("chosen").textContent;
const verifier = new Verifier(element("worker").textContent, element("archive").textContent, {
  about: takeAbout,
  progress: showProgress,
  answer: takeAnswer,
});
const views = new Views((cohort) => verifier.asking(cohort));
const choices = new Choices(check);
const options = new OptionsForm({
  edited: () => ledger && withdraw("Your options have changed."),
  settled: () => ledger && check(),
});
const remedies: Remedies = {
  checkAgain: check,
  checkWithoutPin() {
    options.removePin();
    check();
  },
  checkWith(more) {
    patience = more;
    check();
  },
  edit: (field) => options.open(field),
};
let ledger: Ledger | undefined;
let request: Request | undefined;
let patience = 1; // what the reader has allowed this ledger

function showActivity(text: string): void {
  fill(element("activity"), ...sentence(text));
  element("stop").hidden = progressBar.hidden = !verifier.isChecking;
  element("again").hidden = !ledger || verifier.isChecking || !element("answer").hidden;
  element("counted").textContent = "";
  progressBar.removeAttribute("value");
}

function takeAbout(about: About): void {
  element("version").textContent = about.version;
  options.offer(about);
  if (!ledger) showActivity(element("answer").hidden ? "Ready." : "");
}

function showProgress({ activity, done, total }: Progress): void {
  const text = `${activity.charAt(0).toUpperCase()}${activity.slice(1)}…`;
  const counted = total > 1 ? `${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "";
  if (!verifier.isChecking) {
    for (const each of document.querySelectorAll(".waiting"))
      each.textContent = `${text} ${counted}`;
    return;
  }
  if (element("activity").textContent !== text) showActivity(text); // it is read aloud
  element("counted").textContent = counted;
  if (counted) progressBar.value = done / total;
}

/** An answer never outlives the file and the options that it was given for. */
function withdraw(activity: string): void {
  verifier.stop();
  element("answer").hidden = true;
  element("hint").textContent = "";
  views.clear();
  showActivity(activity);
}

function takeAnswer(answer: Answer): void {
  withdraw("");
  choices.offer(answer);
  showAnswer(answer, request, remedies);
  views.show(answer);
  showActivity("");
  bringIntoView();
}

function bringIntoView(): void {
  if (document.activeElement?.closest("#choices")) return; // one may be stepping through a list
  element("answer").focus({ preventScroll: true });
  const { top } = element("result").getBoundingClientRect();
  // A phone's first screen has room for the claim's opening only without the form.
  if (matchMedia("(max-width: 40rem)").matches && !element("views").hidden) {
    element("answer").scrollIntoView();
  } else if (top < 0 || top > innerHeight / 3) {
    element("result").scrollIntoView();
  }
}

function check(): void {
  if (!ledger) {
    element("hint").textContent = "Choose a zip or a folder first.";
    element("zip").focus();
    return;
  }
  request = { ...options.values, ledger, inside: choices.inside, scope: choices.scope, patience };
  options.close();
  const files = ledger.files.map(({ file }) => file);
  const refusal = tooLarge([
    ...files,
    ...request.certificates,
    ...request.policy,
    ...request.signers,
  ]);
  if (refusal) {
    takeAnswer(refusal);
    return;
  }
  withdraw("");
  verifier.check(request);
  showActivity("Starting…");
}

function choose(chosen: Ledger | undefined): void {
  ledger = chosen;
  patience = 1;
  choices.clear();
  fill(element("chosen"), chosen ? name(chosen.name) : invitation);
  form.classList.toggle("has-ledger", Boolean(chosen));
  element("zip").value = element("folder").value = ""; // so that the same one can be chosen again
  if (chosen) check();
}

function takeChoice(): void {
  const [zip] = element("zip").files ?? [];
  const folder = [...(element("folder").files ?? [])];
  if (zip) choose(fromZip(zip));
  else if (folder.length) choose(fromFolder(folder));
}

/** A drop that cannot be used changes nothing, so whatever was shown stays. */
function takeDrop(target: Target, files: File[], hasFolder: boolean): void {
  const [file] = files;
  let hint = "";
  if (!file || hasFolder) hint = "For a folder, press “Choose a folder”.";
  else if (target === "certificates" || target === "signers") options.add(target, files);
  else if (files.length > 1) hint = "Drop one file at a time.";
  else if (target === "policy") options.add(target, files);
  else if (target === "pin") options.readPin(file);
  else if (CERTIFICATE.test(file.name)) {
    hint = "That looks like a certificate. To trust it, drop it on “Certificates” below.";
    options.open("certificates");
  } else if (SIGNERS.test(file.name)) {
    hint = "That looks like a list of keys. To trust it, drop it on “Signers” below.";
    options.open("signers");
  } else choose(fromZip(file));
  element("hint").textContent = hint;
  if (hint) element("hint").scrollIntoView({ block: "nearest" });
}

onDrop(takeDrop);
element("drop").onchange = takeChoice;
takeChoice(); // the form shows before this script has loaded
element("again").onclick = check;
element("stop").onclick = () => {
  withdraw("Stopped. Nothing is known about this ledger.");
  element("again").focus();
};
form.onsubmit = (event) => {
  event.preventDefault();
  check();
};
form.onreset = () => {
  options.reset();
  choose(undefined);
  withdraw("Ready.");
};
