// With no service worker, a kernel cannot reach the browser's files. So the page sends it the
// learner's files as they change, and stores the checks that it makes.

const PROGRESS = `${LESSONS}/progress.jsonl`;
const otherTabs = new BroadcastChannel(`course-files:${new URL("..", location).pathname}`);
const sharedFiles = new Map(); // by path
let lastKept = Promise.resolve();

async function shareFile(app, path) {
  if (!path.startsWith(`${LESSONS}/`) || path.endsWith(".ipynb")) return;
  const stored = await (await storageOf(app)).getItem(path);
  if (!stored || stored.type === "directory") return sharedFiles.delete(path);

  const file = { path, format: stored.format, content: stored.content };
  sharedFiles.set(path, file);
  tellKernels({ kind: "file", file });
}

// Add the lines that the progress file lacks. It does not queue behind the saving of a notebook.
function keepChecks(app, lines) {
  const keep = async () => {
    const stored = await (await storageOf(app)).getItem(PROGRESS);
    const text = stored ? new TextDecoder().decode(bytesOf(stored)) : "";
    const missing = lines.filter((line) => !text.includes(line));
    if (missing.length) await write(app, PROGRESS, [text, ...missing].join("\n"));
  };
  lastKept = lastKept.then(keep, keep);
  return lastKept;
}

async function shareFiles(app) {
  onKernelMessage(async (message, answer) => {
    if (message.kind === "hello") sharedFiles.forEach((file) => answer({ kind: "file", file }));
    if (message.kind !== "checks") return;
    await keepChecks(app, message.lines);
    // Tabs have no lock here. One that wrote over these lines just now puts them back.
    otherTabs.postMessage({ path: PROGRESS, lines: message.lines });
  });

  otherTabs.onmessage = async ({ data: { path, lines } }) => {
    if (lines) await keepChecks(app, lines);
    await shareFile(app, path);
  };

  app.serviceManager.contents.fileChanged.connect((_, { oldValue, newValue }) => {
    for (const path of [oldValue?.path, newValue?.path].filter(Boolean)) {
      shareFile(app, path);
      otherTabs.postMessage({ path });
    }
  });

  for (const path of await (await storageOf(app)).keys()) await shareFile(app, path);
}
