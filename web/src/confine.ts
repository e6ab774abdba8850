// Imported before Pyodide, which refuses a worker that can import scripts. A module worker cannot
// either, but Chromium starts none from a page on disk.
Object.assign(globalThis, { importScripts: undefined });
