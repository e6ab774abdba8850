// Which ledger of several, and which cohort or later arm of it. A check finds what there is.

import { element, isolated, setOptions } from "./dom";
import type { Answer, LabelledScope, Scope } from "./messages";

export class Choices {
  readonly #inside = element<HTMLSelectElement>("inside");
  readonly #scope = element<HTMLSelectElement>("scope");
  #scopes: LabelledScope[] = [];

  constructor(changed: () => void) {
    this.#scope.onchange = changed;
    this.#inside.onchange = () => {
      this.#offerScopes([]);
      changed();
    };
  }

  get inside(): number | null {
    return this.#inside.value ? Number(this.#inside.value) : null;
  }

  get scope(): Scope | null {
    return (this.#scope.value && this.#scopes[Number(this.#scope.value)]?.scope) || null;
  }

  /** What is offered stays until another file is chosen, so a failed check loses no choice. */
  offer({ ledgers, scopes }: Answer): void {
    if (ledgers && !this.#inside.length) this.#offerLedgers(ledgers);
    if (scopes && !this.#scopes.length) this.#offerScopes(scopes);
  }

  clear(): void {
    this.#offerLedgers([]);
    this.#offerScopes([]);
  }

  #offerLedgers(ways: string[][]): void {
    const labels = ways.map((way) => way.map(isolated).join(" › "));
    offer(this.#inside, "Choose…", labels);
    this.#inside.options[0]?.toggleAttribute("hidden", true);
  }

  #offerScopes(scopes: LabelledScope[]): void {
    const isOneCohort = scopes.filter(({ arm }) => arm === null).length === 1;
    this.#scopes = isOneCohort && scopes.length > 1 ? scopes.slice(1) : scopes;
    const labels = this.#scopes.map(({ cohort, arm, isContest }) => {
      if (arm === null) return `Cohort ${isolated(cohort)}`;
      const kind = isContest ? "Submission" : "Later arm";
      return `${kind} ${isolated(arm)}${isOneCohort ? "" : ` of ${isolated(cohort)}`}`;
    });
    const whole = scopes[0]?.isContest ? "The whole contest" : "The frozen arms";
    offer(this.#scope, isOneCohort ? whole : "Every cohort", labels, scopes.length > 1);
  }
}

function offer(
  select: HTMLSelectElement,
  first: string,
  labels: string[],
  isChoice = labels.length > 1,
): void {
  const options = labels.map((label, at): [string, string] => [String(at), label]);
  setOptions(select, isChoice ? [["", first], ...options] : []);
  (select.parentElement as HTMLElement).hidden = !isChoice;
}
