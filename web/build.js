// Builds the reviewer's page as one file: node build.js WHEELS_FOLDER OUTPUT
// Nothing here reads the clock or the machine, so the same sources give the same bytes.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { gzipSync, unzipSync, zipSync } from "fflate";
import { loadPyodide } from "pyodide";

/** @typedef {[name: string, content: Uint8Array]} Member */

const WEB = fileURLToPath(new URL(".", import.meta.url));
const ROOT = join(WEB, "..");
const MODULES = join(WEB, "node_modules");
const LIBRARY = "/lib/python314.zip/";
const SITE = "/lib/python3.14/site-packages/";
// As `package-dir` in pyproject.toml lays them out.
const FOLDERS = {
  idkmesh: "idkmesh_ledger",
  ledger: "idkmesh_ledger/ledger",
  schemas: "idkmesh_ledger/schemas",
  store: "idkmesh_ledger/store",
  "web/python/page": "page",
};
const STRAY = /(^|\/)(\.|__pycache__\/)|~$/;
const NEVER_IMPORTED =
  /^numpy\/(f2py|fft|polynomial|random|testing)\/|\/(tests|include)\/|_(tests|simd)\.|\.(pyi|pxd|a)$/;
const LICENCE = /\.dist-info\/(.*\/)?(LICEN[CS]E|COPYING)[^/]*$/;

/** @param {string} folder @param {string} prefix @returns {Member[]} */
function filesOf(folder, prefix) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => name.replaceAll(sep, "/"))
    .filter((name) => !STRAY.test(name) && statSync(join(folder, name)).isFile())
    .sort()
    .map((name) => [prefix + name, readFileSync(join(folder, name))]);
}

/** @param {Member[]} members */
const stored = (members) =>
  zipSync(Object.fromEntries(members), { level: 0, mtime: new Date(2000, 0, 1) });

/** @param {Member[]} packages @returns {Promise<Member[]>} by the path of each source */
async function bytecode(packages) {
  const python = await loadPyodide({ env: { PYTHONHASHSEED: "0" } });
  python.registerJsModule("host", { blake3OfHex: null });
  python.unpackArchive(stored(packages), "zip", { extractDir: SITE });
  const source = readFileSync(join(WEB, "python/precompile.py"), "utf8");
  return Object.entries(python.runPython(`${source}\nbytecode()`).toJs());
}

/** Pyodide's own files, and every other under its path in Pyodide. @param {Member[]} wheels */
async function archive(wheels) {
  const own = Object.entries(FOLDERS).flatMap(([from, to]) => filesOf(join(ROOT, from), `${to}/`));
  const packages = [...wheels.filter(([name]) => !NEVER_IMPORTED.test(name)), ...own];
  const pyodide = (/** @type {string} */ name) => readFileSync(join(MODULES, "pyodide", name));
  /** @type {Map<string, Uint8Array>} */
  const library = new Map(Object.entries(unzipSync(pyodide("python_stdlib.zip"))));
  /** @type {Member[]} */
  const members = packages.map(([name, content]) => [SITE + name, content]);
  for (const [path, code] of await bytecode(packages)) {
    const inLibrary = path.replace(LIBRARY, "");
    if (library.delete(inLibrary)) library.set(`${inLibrary}c`, code);
    else members.push([path.replace(/([^/]+)\.py$/, "__pycache__/$1.cpython-314.pyc"), code]);
  }
  members.push(["python_stdlib.zip", stored([...library])]);
  for (const name of ["pyodide.asm.wasm", "pyodide-lock.json"]) members.push([name, pyodide(name)]);
  return gzipSync(stored(members), { mtime: 0 });
}

/** @param {string} entry */
function bundle(entry) {
  const { outputFiles } = buildSync({
    absWorkingDir: WEB,
    entryPoints: [entry],
    bundle: true,
    write: false,
    target: "es2023",
    external: ["node:*", "ws"], // Pyodide imports these only under Node.js
    define: { "import.meta.url": '"embedded:/"' },
    logLevel: "error",
  });
  return outputFiles.map((file) => file.text).join("");
}

/** The licences of what the page carries, which most of them ask for. @param {Member[]} wheels */
function notices(wheels) {
  /** @type {Record<string, {version: string, license: string, dev?: boolean}>} */
  const locked = JSON.parse(readFileSync(join(WEB, "package-lock.json"), "utf8")).packages;
  const fromNpm = Object.entries(locked)
    .filter(([folder, { dev }]) => folder && !dev)
    .map(([folder, { version, license }]) => {
      const file = join(WEB, folder, "LICENSE");
      const text = statSync(file, { throwIfNoEntry: false }) ? readFileSync(file, "utf8") : "";
      return `${folder.replace("node_modules/", "")} ${version} (${license})\n\n${text}`;
    });
  const fromWheels = wheels
    .filter(([name]) => LICENCE.test(name))
    .map(([name, content]) => `${name}\n\n${Buffer.from(content)}`);
  return [...fromNpm, ...fromWheels].join("\n\n").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}

/** @param {string} text */
const hashSource = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const [wheelFolder, output] = process.argv.slice(2);
if (!wheelFolder || !output) throw new Error("usage: node build.js WHEELS_FOLDER OUTPUT");

const wheels = filesOf(wheelFolder, "")
  .flatMap(([, wheel]) => Object.entries(unzipSync(wheel)))
  .filter(([name]) => !name.endsWith("/"));
const script = bundle("src/main.ts");
const style = [
  join(ROOT, "idkmesh/reports/colours.css"),
  join(ROOT, "idkmesh/reports/page.css"),
  join(WEB, "verifier.css"),
  join(WEB, "explorer.css"),
]
  .map((path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n"))
  .join("\n");
/** @type {Record<string, string>} */
const parts = {
  policy: [
    "default-src 'none'",
    `script-src ${hashSource(script)} 'wasm-unsafe-eval'`,
    `style-src ${hashSource(style)}`,
    "worker-src blob:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; "),
  style,
  script,
  notices: notices(wheels),
  worker: Buffer.from(bundle("src/worker.ts")).toString("base64"),
  archive: Buffer.from(await archive(wheels)).toString("base64"),
};
const template = readFileSync(join(WEB, "template.html"), "utf8");
const page = template.replace(/{{(\w+)}}/g, (_, name) => parts[name] ?? "");
writeFileSync(output, page);
console.log(`${createHash("sha256").update(page).digest("hex")}  ${output}`);
