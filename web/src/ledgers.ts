// From what the reader chose to the files of one ledger.

import type { Answer, Ledger } from "./messages";

// The files are copied into the tab's memory.
const MAX_MEBIBYTES = 512;
const MAX_FILES = 100_000;
const FOLDER = "idkmesh.ledger";

export function fromZip(file: File): Ledger {
  return { name: file.name, files: [{ path: file.name, file }] };
}

/** A project's folder means the ledger in it, as on the command line. */
export function fromFolder(chosen: File[]): Ledger {
  const files = chosen.map((file) => ({ path: file.webkitRelativePath, file }));
  const top = files[0]?.path.split("/")[0] ?? "";
  const inner = files.filter(({ path }) => path.startsWith(`${top}/${FOLDER}/`));
  const isLedger = files.some(({ path }) => path === `${top}/checkpoint`);
  return inner.length && !isLedger
    ? { name: `${top}/${FOLDER}`, files: inner }
    : { name: top, files };
}

export function tooLarge(files: File[]): Answer | undefined {
  const mebibytes = Math.ceil(files.reduce((sum, file) => sum + file.size, 0) / 2 ** 20);
  if (mebibytes <= MAX_MEBIBYTES && files.length <= MAX_FILES) return undefined;
  const size = (mebibytes: number, files: number) =>
    `${mebibytes.toLocaleString("en")} MiB in ${files.toLocaleString("en")} file${files > 1 ? "s" : ""}`;
  const cause =
    `That is ${size(mebibytes, files.length)}, and this page takes at most ` +
    `${size(MAX_MEBIBYTES, MAX_FILES)}. \`idkmesh-ledger verify-chain\` takes more.`;
  return { status: "unknown", causes: [cause] };
}
