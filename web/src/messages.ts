// What passes between the page and its worker. web/python/page/check.py makes the replies.

export interface NamedFile {
  path: string;
  file: File;
}

/** A zip, or the files of a folder. Each path starts with `name`. */
export interface Ledger {
  name: string;
  files: NamedFile[];
}

export interface Request {
  ledger: Ledger;
  pin: string;
  certificates: File[];
  policy: File[];
  require: string;
  trustPublic: boolean;
}

export interface About {
  version: string;
  requirements: string[];
  roots: { authority: string; name: string; fingerprint: string }[];
}

export interface Answer {
  /** As the command line's exit codes: 0, 1, 2 and 3. */
  status: "verified" | "failed" | "unusable" | "unknown";
  causes: string[];
  /** What `verify-chain --json` prints. */
  json?: string;
  /** What `report` writes. */
  report?: string;
}

export interface Progress {
  activity: string;
  done: number;
  total: number;
}

export type ToWorker = { archive: string } | Request;
export type FromWorker =
  { about: About } | { progress: Progress } | { answer: Answer } | { crash: string };
