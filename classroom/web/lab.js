// What the course adds to JupyterLite's page. It runs before JupyterLite does.

const LESSONS = "my-lessons";
const NOT_KEPT =
  "This page cannot keep all your work, because it is on plain HTTP or the browser has no " +
  "service worker. The lessons run, and your notebooks are kept. Passed exercises, a key and " +
  "files that your code writes last only in one notebook, until you reload. Your code does not " +
  "see changes to other files. To keep everything, open the course at an https:// address.";

// Ask the server each time, or a cache could answer with the settings and lessons of an old build.
const cachedFetch = window.fetch;
window.fetch = (resource, options) => cachedFetch(resource, { cache: "no-cache", ...options });

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function startedApp() {
  while (!window.jupyterapp) await pause(100);
  await window.jupyterapp.restored;
  return window.jupyterapp;
}

async function saveChanges(app) {
  for (const { context } of [...app.shell.widgets("main")]) {
    if (context?.isReady && context.model.dirty) await context.save();
  }
}

// One save at a time. On a slow device JupyterLab's own autosave overlaps itself, and then asks
// whether to overwrite a file that "has changed on disk".
async function keepSaving(app) {
  while (true) {
    await pause(1000);
    await saveChanges(app).catch(console.warn);
  }
}

async function filesIn(contents, path) {
  const entry = await contents.get(path, { content: true });
  if (entry.type !== "directory") return [entry];
  const inside = await Promise.all(entry.content.map((child) => filesIn(contents, child.path)));
  return inside.flat();
}

// In a kernel of its own, as the learner's may be busy or stuck.
async function printedBy(app, code) {
  const kernel = await app.serviceManager.kernels.startNew({ name: "python" });
  try {
    let printed = "";
    await kernel.info;
    const running = kernel.requestExecute({ code });
    running.onIOPub = ({ content }) => (printed += content.name === "stdout" ? content.text : "");
    const { content } = await running.done;
    if (content.status !== "ok") throw new Error(content.evalue);
    return printed;
  } finally {
    kernel.shutdown();
  }
}

async function downloadWork(app) {
  await saveChanges(app);
  const files = JSON.stringify(await filesIn(app.serviceManager.contents, LESSONS));
  const code = `import course_kernel; course_kernel.print_zip(${JSON.stringify(files)})`;
  const zip = Uint8Array.from(atob(await printedBy(app, code)), (byte) => byte.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([zip], { type: "application/zip" }));
  Object.assign(document.createElement("a"), { href, download: `${LESSONS}.zip` }).click();
}

function addDownloadButton(app) {
  const label = "Download my work";
  const button = Object.assign(document.createElement("button"), { textContent: label });
  button.className = "jp-mod-styled jp-mod-accept";
  button.style = "position: fixed; z-index: 9; top: 2px; right: 4px; height: 24px; line-height: 1";
  button.onclick = async () => {
    Object.assign(button, { disabled: true, textContent: "Packing…" });
    await downloadWork(app).catch((error) => alert(`The zip could not be made: ${error}`));
    Object.assign(button, { disabled: false, textContent: label });
  };
  document.body.append(button);
}

function warnThatWorkIsNotKept(app) {
  const dialog = document.createElement("dialog");
  dialog.style = "max-width: 32em; font: 1rem/1.5 sans-serif";
  dialog.innerHTML = `<p>${NOT_KEPT}</p><form method="dialog"><button>Go on</button></form>`;
  document.body.append(dialog);
  // A lesson that opens behind the dialog cannot take the focus, and the menus need it there.
  dialog.onclose = () => [...app.shell.widgets("main")].find((tab) => tab.isVisible)?.activate();
  dialog.showModal();
}

// A forced reload bypasses the service worker, through which the kernel reaches the files.
if (navigator.serviceWorker && !navigator.serviceWorker.controller) {
  navigator.serviceWorker.getRegistration().then((found) => {
    if (found?.active && found.scope === new URL("..", location).href) location.reload();
  });
}

startedApp().then((app) => {
  keepSaving(app);
  addDownloadButton(app);
  if (!navigator.serviceWorker) warnThatWorkIsNotKept(app);
  navigator.storage?.persist(); // or a browser that is short of space may clear the work
});
