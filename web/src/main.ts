// The form, and what it shows. Every word about a claim comes from the package's own report.

import { fromFolder, fromZip, tooLarge } from "./ledgers";
import type { About, Answer, Ledger, Progress } from "./messages";
import { Verifier } from "./verifier";

const HEADLINES: Record<Answer["status"], [title: string, gloss: string]> = {
  verified: [
    "The ledger is intact. Its claim follows.",
    "Every signature, file and rule was checked here. The author's scripts were not run again. " +
      "You are the maker of the report below: it trusts only what you chose above.",
  ],
  failed: [
    "Verification failed",
    "No claim can be read. If this is the file that you were sent, ask its author about the cause.",
  ],
  unusable: ["Nothing was checked", "Correct this, and check again."],
  unknown: ["Could not tell", "This is neither a pass nor a failure."],
};
const UNMET: [string, string] = [
  "A requirement of yours is not met",
  "The ledger is intact, and its claim follows. The author's scripts were not run again.",
];

function element<Type extends HTMLElement = HTMLInputElement>(id: string): Type {
  return document.getElementById(id) as Type;
}
const filesOf = (id: string) => [...(element(id).files ?? [])];

const form = element<HTMLFormElement>("request");
const progressBar = element<HTMLProgressElement>("progress");
const download = element<HTMLAnchorElement>("download");
const invitation = element("chosen").textContent;
const verifier = new Verifier(element("worker").textContent, element("archive").textContent, {
  about: showAbout,
  progress: showProgress,
  answer: showAnswer,
});
let ledger: Ledger | undefined;

function showList(id: string, texts: string[]): void {
  const item = (textContent: string) =>
    Object.assign(document.createElement("li"), { textContent });
  element(id).replaceChildren(...texts.map(item));
}

function showActivity(text: string): void {
  element("activity").textContent = text;
  element("stop").hidden = progressBar.hidden = !verifier.busy;
  progressBar.removeAttribute("value");
}

function showAbout({ version, requirements, roots }: About): void {
  element("version").textContent = version;
  element("requirements").textContent = `${requirements.join(", ")}.`;
  element("authorities").textContent = `: ${roots.map((root) => root.authority).join(", ")}`;
  showList(
    "roots",
    roots.map((root) => `${root.authority}, ${root.name}: ${root.fingerprint}`),
  );
  if (!verifier.busy) showActivity(element("answer").hidden ? "Ready." : "");
}

function showProgress({ activity, done, total }: Progress): void {
  const text = `${ledger?.name}: ${activity}…`;
  if (element("activity").textContent !== text) showActivity(text); // it is read aloud
  if (done && total) progressBar.value = done / total;
}

/** An answer never outlives the file and the options that it was given for. */
function withdraw(activity: string): void {
  verifier.stop();
  element("answer").hidden = true;
  element("claim").replaceChildren();
  URL.revokeObjectURL(download.href);
  showActivity(activity);
}

function showAnswer({ status, causes, json, report }: Answer): void {
  withdraw("");
  const [title, gloss] = status === "failed" && report ? UNMET : HEADLINES[status];
  element("answer-title").textContent = title;
  element("answer-gloss").textContent = gloss;
  showList("causes", causes);
  download.hidden = !json;
  if (json) download.href = URL.createObjectURL(new Blob([json], { type: "application/json" }));
  // The report escapes a ledger's text, and this page's policy runs no script but its own.
  const body = report?.slice(report.indexOf("<body")) ?? "";
  const parsed = new DOMParser().parseFromString(body, "text/html");
  element("claim").replaceChildren(...parsed.querySelectorAll("main > *, body > footer"));
  const answer = element("answer");
  answer.dataset.status = status;
  answer.hidden = false;
  answer.focus();
}

function refuse(cause: string): void {
  choose(undefined);
  showAnswer({ status: "unusable", causes: [cause] });
}

function check(): void {
  if (!ledger) {
    refuse("Choose a zip or a folder first.");
    return;
  }
  const [certificates, policy] = [filesOf("certificates"), filesOf("policy")];
  const refusal = tooLarge([...ledger.files.map(({ file }) => file), ...certificates, ...policy]);
  if (refusal) {
    showAnswer(refusal);
    return;
  }
  withdraw("");
  const [pin, require] = [element("pin").value, element("require").value];
  const trustPublic = element("public").checked;
  verifier.check({ ledger, pin, certificates, policy, require, trustPublic });
  showActivity(`${ledger.name}: starting…`);
}

function choose(chosen: Ledger | undefined): void {
  ledger = chosen;
  element("chosen").textContent = chosen?.name ?? invitation;
  element("zip").value = element("folder").value = ""; // so that the same one can be chosen again
  if (chosen) check();
}

function takeChoice(): void {
  const [[zip], folder] = [filesOf("zip"), filesOf("folder")];
  if (zip) choose(fromZip(zip));
  else if (folder.length) choose(fromFolder(folder));
}

element("drop").onchange = takeChoice;
takeChoice(); // the form shows before this script has loaded
element("options").oninput = () => {
  if (ledger) withdraw("Press “Check with these” to apply your change.");
};
element("public").onchange = () => ledger && check();
element("stop").onclick = () => withdraw("Stopped. Nothing is known about this ledger.");
form.onsubmit = (event) => {
  event.preventDefault();
  check();
};
form.onreset = () => {
  choose(undefined);
  withdraw("Ready.");
};

// A drop counts anywhere, since the browser would otherwise leave the page for the file.
document.ondragover = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  element("drop").classList.add("over");
};
document.ondragleave = () => element("drop").classList.remove("over");
document.ondrop = (event) => {
  element("drop").classList.remove("over");
  const [file, ...more] = event.dataTransfer?.files ?? [];
  if (!file) return;
  event.preventDefault();
  if (more.length || event.dataTransfer?.items[0]?.webkitGetAsEntry()?.isDirectory) {
    refuse("Drop one zip. For a folder, press “Choose a folder”.");
  } else {
    choose(fromZip(file));
  }
};
