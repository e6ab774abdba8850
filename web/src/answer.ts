// The box at the top of a result. Every word about the claim itself comes from the package.

import { button, element, fill, make, name, save, sentence } from "./dom";
import type { Answer, Confirmation, Field, Request } from "./messages";

/** As the command line's exit codes: 0, 1, 2 and 3. */
type Status = "verified" | "failed" | "unusable" | "unknown";

export interface Remedies {
  checkAgain(): void;
  checkWithoutPin(): void;
  checkWith(patience: number): void;
  edit(field: Field): void;
}

const INTACT = "Every signature, file and rule holds. Scripts were not run again.";
const PUBLIC = "any timestamp service below the public roots";
const HEADLINES: Record<Answer["kind"], [Status, title: string, gloss: string]> = {
  verified: ["verified", "The ledger is intact", INTACT],
  unmet: ["failed", "A requirement of yours is not met", `The ledger is intact. ${INTACT}`],
  failed: [
    "failed",
    "Verification failed",
    "No claim can be read. If this is the file that you were sent, ask its author about the cause.",
  ],
  pin: [
    "failed",
    "Your pin does not match this ledger",
    "No claim is shown under it. Make sure that it is exact, and that it is for this claim.",
  ],
  absent: ["failed", "No claim was found", "Choose the zip that the author exported."],
  unusable: ["unusable", "Nothing was checked", "Correct this, and check again."],
  several: ["unusable", "This holds several claims", "Choose one of them above."],
  unknown: ["unknown", "Could not tell", "This is neither a pass nor a failure."],
};

export function showAnswer(answer: Answer, request: Request | undefined, remedies: Remedies): void {
  const [status, title, gloss] = HEADLINES[answer.kind];
  const box = element("answer");
  Object.assign(box.dataset, { status, kind: answer.kind });
  element("answer-title").textContent = title;
  element("answer-gloss").textContent = gloss;
  fill(element("causes"), ...answer.causes.map((cause) => make("li", {}, ...sentence(cause))));
  fill(element("confirmations"), ...(answer.confirmations ?? []).map(confirmation));
  fill(element("checked"), ...(request && answer.json ? whatWasChecked(answer, request) : []));

  const { field, json, patience } = answer;
  element("record").hidden = !json;
  element("download").onclick = () => save(json ?? "", "verification.json");
  fill(
    element("remedies"),
    field && button(`Change the ${field}`, () => remedies.edit(field)),
    field === "pin" && button("Check without the pin", remedies.checkWithoutPin),
    patience
      ? button("Allow ten times as much", () => remedies.checkWith(patience))
      : answer.kind === "unknown" && button("Check again", remedies.checkAgain),
  );
  box.hidden = false;
}

function confirmation({ holds, title, detail }: Confirmation): HTMLElement {
  const sign = make("span", { ariaHidden: "true" }, holds ? "✓" : "✗");
  const words = make("span", {}, make("b", {}, ...sentence(`${title}.`)), " ", ...sentence(detail));
  return make("li", { className: holds ? "holds" : "lacks" }, sign, words);
}

/** The file and the trust that the answer rests on, which a printed page must say too. */
function whatWasChecked(answer: Answer, request: Request): (Node | string)[] {
  const way = [request.ledger.name, ...(answer.ledgers?.[request.inside ?? 0] ?? [])];
  const files = [...request.certificates, ...request.policy, ...request.signers];
  const own = files.map((file) => name(file.name));
  const trusted = request.trustPublic ? [PUBLIC, ...own] : own;
  const joined = (parts: (Node | string)[], between: string) =>
    parts.flatMap((part, at) => (at ? [between, part] : [part]));
  return [
    "Checked ",
    ...joined(way.map(name), " › "),
    request.pin.trim() ? " with your pin, trusting " : " with no pin, trusting ",
    ...(trusted.length ? joined(trusted, ", ") : ["no timestamp authority"]),
    ".",
  ];
}
