// Run compile.py with the browser's own Python: node compile.mjs SCRATCH

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const scratch = process.argv[2];
const { loadPyodide } = await import(pathToFileURL(join(scratch, "package", "pyodide.mjs")));
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/scratch", scratch);
try {
  pyodide.runPython(readFileSync(new URL("compile.py", import.meta.url), "utf8"));
} catch (error) {
  console.error(error.message); // left to itself, Node would print all of Pyodide's source
  process.exitCode = 1;
}
