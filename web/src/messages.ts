// What passes between the page and its worker. web/python/page makes the replies.

export interface NamedFile {
  path: string;
  file: File;
}

/** A zip, or the files of a folder. Each path starts with `name`. */
export interface Ledger {
  name: string;
  isFolder: boolean;
  files: NamedFile[];
}

/** One cohort, or one later arm of it. */
export interface Scope {
  cohort: string;
  arm: string | null;
}

export interface Options {
  pin: string;
  certificates: File[];
  policy: File[];
  signers: File[];
  require: string[];
  trustPublic: boolean;
}

export interface Request extends Options {
  ledger: Ledger;
  /** Which of several ledgers in it. */
  inside: number | null;
  scope: Scope | null;
  /** Multiplies the work that is allowed. */
  patience: number;
}

export interface Requirement {
  /** As the command line has it. One that ends in = takes a label. */
  name: string;
  title: string;
  meaning: string;
  isRecommended: boolean;
}

export interface About {
  version: string;
  requirements: Requirement[];
  roots: { authority: string; name: string; fingerprint: string }[];
}

export type Field = "pin" | "certificates" | "policy" | "signers" | "requirements";

export interface Confirmation {
  holds: boolean;
  title: string;
  detail: string;
}

export interface LabelledScope {
  scope: Scope;
  cohort: string;
  arm: string | null;
  isContest: boolean;
}

export interface Answer {
  kind: "verified" | "unmet" | "failed" | "pin" | "absent" | "unusable" | "several" | "unknown";
  causes: string[];
  /** The one that the reader should look at. */
  field?: Field;
  /** What to try next, if the allowance of work was spent. */
  patience?: number;
  /** The way to each, unless the chosen thing is itself the ledger. */
  ledgers?: string[][];
  scopes?: LabelledScope[];
  confirmations?: Confirmation[];
  /** What `verify-chain --json` prints. */
  json?: string;
  /** What `report` writes. */
  report?: string;
  cohorts?: [id: string, label: string][];
  /** The cohort to explore first. */
  opening?: string;
}

export interface Progress {
  activity: string;
  done: number;
  total: number;
}

export type Condition = "all" | "right" | "wrong" | "unanswered" | "differ" | "lost" | "won";

/** An arm is known by its place in `Overview.arms`. */
export interface Filter {
  arm: number | null;
  condition: Condition;
  other: number | null;
  search: string;
}

export interface Overview {
  arms: string[];
  hasScores: boolean;
  hasFractions: boolean;
  notes: string[];
}

export interface Mark {
  arm: string;
  result: string;
  tone: "right" | "wrong" | "plain";
}

export interface Line {
  position: number;
  id: string;
  preview: string;
  marks: Mark[];
}

export interface Items {
  total: number;
  matching: number;
  pageSize: number;
  moreArms: number;
  lines: Line[];
}

export type Part = [name: string, text: string];

export interface Reply {
  mark: Mark;
  repeat: number | null;
  parts: Part[];
}

export interface Item {
  fields: Part[];
  key: string[];
  notes: string[];
  replies: Reply[];
  more: number;
}

export interface ListedFile {
  path: string;
  origin: string;
  isSealed: boolean;
}

/** What can be asked about a cohort of a verified ledger, each with its reply. */
export interface Questions {
  overview: [object, Overview];
  items: [{ filter: Filter; start: number }, Items];
  item: [{ position: number; first: number[]; start: number }, Item];
  files: [object, ListedFile[]];
  text: [{ number: number }, { size: number; text: string | null; isCut: boolean }];
  content: [{ number: number }, Blob];
}

/** Asks about one cohort. Rejects with a cause in words. */
export type Ask = <Name extends keyof Questions>(
  name: Name,
  given: Questions[Name][0],
) => Promise<Questions[Name][1]>;

export interface Question {
  id: number;
  name: keyof Questions;
  given: object;
}
export type Outcome = { id: number } & ({ reply: unknown } | { refusal: string });

export type ToWorker = { archive: string } | { request: Request } | { question: Question };
export type FromWorker =
  | { about: About }
  | { progress: Progress }
  | { answer: Answer }
  | { outcome: Outcome }
  | { crash: string };
