// Runs the package under Pyodide, off the page's thread, so that no ledger can freeze the tab.

import "./confine";
import { unzipSync } from "fflate";
import { loadPyodide, type PyodideAPI } from "pyodide";
// @ts-expect-error: it ships without types
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { fromBase64 } from "./base64";
import type { FromWorker, Request, ToWorker } from "./messages";
import { primitives, ready } from "./primitives";

const LEDGERS = "/ledgers";
const YOURS = "/yours";

const send = (message: FromWorker) => postMessage(message);

function write(python: PyodideAPI, path: string, content: Uint8Array): string {
  python.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
  python.FS.writeFile(path, content, { canOwn: true });
  return path;
}

async function unpack(archive: string): Promise<Record<string, Uint8Array>> {
  const zip = new Blob([fromBase64(archive)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return unzipSync(new Uint8Array(await new Response(zip).arrayBuffer()));
}

async function start(archive: string): Promise<PyodideAPI> {
  const files = await unpack(archive);
  // Pyodide fetches its own parts, and gets them from this file.
  globalThis.fetch = async (url) => {
    const content = files[new URL(String(url)).pathname.slice(1)] as BodyInit;
    return new Response(content, { headers: { "Content-Type": "application/wasm" } });
  };
  const python = await loadPyodide({ indexURL: "embedded:/", createPyodideModule });
  for (const [name, content] of Object.entries(files)) {
    if (name.startsWith("/")) write(python, name, content);
  }
  await ready;
  python.registerJsModule("host", {
    ...primitives,
    progress: (activity: string, done: number, total: number) =>
      send({ progress: { activity, done, total } }),
  });
  Object.assign(globalThis, { python }); // for tests, and for a reader at the console
  send({ about: JSON.parse(python.pyimport("page.check").about()) });
  return python;
}

async function check(python: PyodideAPI, request: Request): Promise<void> {
  const copy = async (path: string, file: File) =>
    write(python, path, new Uint8Array(await file.arrayBuffer()));
  const copyYours = (kind: string, files: File[]) =>
    Promise.all(files.map((file) => copy(`${YOURS}/${kind}/${file.name}`, file)));

  const module = python.pyimport("page.check");
  module.empty(LEDGERS, YOURS);
  const { name, files } = request.ledger;
  for (const [done, { path, file }] of files.entries()) {
    if (done % 100 === 0) send({ progress: { activity: "reading", done, total: files.length } });
    await copy(`${LEDGERS}/${path}`, file);
  }
  const given = {
    ...request,
    ledger: name,
    certificates: await copyYours("certificates", request.certificates),
    policy: await copyYours("policy", request.policy),
  };
  python.FS.chdir(LEDGERS); // so that messages name the file as the reader does
  send({ answer: JSON.parse(module.check(JSON.stringify(given))) });
}

let started: Promise<PyodideAPI>;

self.onmessage = async ({ data }: MessageEvent<ToWorker>) => {
  try {
    if ("archive" in data) {
      started = start(data.archive);
      await started;
    } else {
      await check(await started, data);
    }
  } catch (error) {
    send({ crash: String(error).trim().split("\n").at(-1) ?? "" });
  }
};
