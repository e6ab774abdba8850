// Runs the package under Pyodide, off the page's thread, so that no ledger can freeze the tab.

import "./confine";
import { unzipSync } from "fflate";
import { loadPyodide, type PyodideAPI } from "pyodide";
// @ts-expect-error: it ships without types
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { fromBase64 } from "./base64";
import type { Answer, FromWorker, Outcome, Question, Request, ToWorker } from "./messages";
import { primitives, ready } from "./primitives";

const CALLS = "page.calls";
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
  python.pyimport("page.stand_ins").install();
  Object.assign(globalThis, { python }); // for tests, and for a reader at the console
  send({ about: JSON.parse(python.pyimport(CALLS).about()) });
  return python;
}

async function check(python: PyodideAPI, request: Request): Promise<Answer> {
  const copy = async (path: string, file: File) =>
    write(python, path, new Uint8Array(await file.arrayBuffer()));
  // Each in a folder of its own, since two may have one name.
  const copyYours = (kind: string, files: File[]) =>
    Promise.all(files.map((file, at) => copy(`${YOURS}/${kind}/${at}/${file.name}`, file)));

  const calls = python.pyimport(CALLS);
  calls.forget(LEDGERS, YOURS);
  const { name, isFolder, files } = request.ledger;
  if (isFolder) python.FS.mkdirTree(`${LEDGERS}/${name}`);
  for (const [done, { path, file }] of files.entries()) {
    if (done % 100 === 0) send({ progress: { activity: "reading", done, total: files.length } });
    await copy(`${LEDGERS}/${path}`, file);
  }
  const given = {
    ...request,
    ledger: `${LEDGERS}/${name}`,
    certificates: await copyYours("certificates", request.certificates),
    policy: await copyYours("policy", request.policy),
    signers: await copyYours("signers", request.signers),
  };
  return JSON.parse(calls.check(JSON.stringify(given)));
}

/** After the answer, and in steps, so that a question or a new check does not wait for all of it. */
async function prepare(python: PyodideAPI): Promise<void> {
  const calls = python.pyimport(CALLS);
  try {
    do await new Promise((resolve) => setTimeout(resolve));
    while (calls.prepare());
  } catch {
    // The verdict does not rest on the explorer, which will meet this fault again and show it.
  }
}

function respond(python: PyodideAPI, { id, name, given }: Question): Outcome {
  const calls = python.pyimport(CALLS);
  try {
    if (name !== "content") return { id, ...JSON.parse(calls.ask(name, JSON.stringify(given))) };
    const content = calls.content(JSON.stringify(given));
    const reply = new Blob([content.toJs()]);
    content.destroy();
    return { id, reply };
  } catch (error) {
    return { id, refusal: `This could not be read: ${causeOf(error)}` };
  }
}

/** Of a traceback, the last line. */
const causeOf = (error: unknown) => String(error).trim().split("\n").at(-1) ?? "";

let started: Promise<PyodideAPI>;

self.onmessage = async ({ data }: MessageEvent<ToWorker>) => {
  try {
    if ("archive" in data) {
      started = start(data.archive);
      await started;
    } else if ("request" in data) {
      send({ answer: await check(await started, data.request) });
      await prepare(await started);
    } else {
      send({ outcome: respond(await started, data.question) });
    }
  } catch (error) {
    send({ crash: causeOf(error) });
  }
};
