// The kernel loads Pyodide through this, so that these settings hold from its very first import.

import * as real from "./pyodide.mjs";

const SETTINGS = `
import gc, sys
sys.path.append(sys.path.pop(0))  # the learner's folder goes last: each look there is a request
gc.set_threshold(50_000)  # imports make many objects, and little garbage

import late_imports
late_imports.install(${JSON.stringify(new URL(".", import.meta.url))})
`;

// If its program does not arrive, Pyodide only logs that, and waits for ever. See lab/starting.js.
const instantiate = WebAssembly.instantiateStreaming;
WebAssembly.instantiateStreaming = (...options) =>
  instantiate(...options).catch((error) => {
    reportError(error);
    throw error;
  });

export async function loadPyodide(options) {
  const pyodide = await real.loadPyodide(options);
  pyodide.runPython(SETTINGS, { globals: pyodide.toPy({}) });
  return pyodide;
}
