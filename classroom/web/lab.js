// What the course adds to JupyterLite's page. It runs before JupyterLite does.

const LESSONS = "my-lessons";
// Three ledgers, each with the name and fingerprint of every file that was handed out.
const NEWEST = new URL("handed-out.json", location); // in this build
const LAST_SEEN = ".last-seen.json"; // in the build of the learner's last visit
const LEDGER = `${LESSONS}/.handed-out.json`; // in the versions that the learner has
const WORKER_PLUGIN = "@jupyterlite/application-extension:service-worker-manager";
const MENU_PLUGIN = "@jupyterlab/mainmenu-extension:plugin";
const UPDATE = "Update My Lessons";
const NEWER =
  "These files have a newer version, and your copies have your work in them. An update gives " +
  "you the new ones with your answers, and keeps the old copies. You can also do it later, with " +
  `File ▸ ${UPDATE}.`;
const NOT_KEPT =
  "This page cannot keep all your work, because it is on plain HTTP or the browser has no " +
  "service worker. The lessons run, and your notebooks are kept. Passed exercises, a key and " +
  "files that your code writes last only in one notebook, until you reload. Your code does not " +
  "see changes to other files. To keep everything, open the course at an https:// address.";

// Ask the server each time, or a cache could answer with the settings and lessons of an old build.
const cachedFetch = window.fetch;
window.fetch = (resource, options) => cachedFetch(resource, { cache: "no-cache", ...options });

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const isNarrow = () => innerWidth < 760;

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

// Call a function of kernel.py on the learner's files, and return what it prints. It has a kernel
// of its own, as the learner's may be busy or stuck.
async function printedBy(app, name) {
  const kernel = await app.serviceManager.kernels.startNew({ name: "python" });
  try {
    await kernel.requestExecute({ code: "import course_kernel" }).done;
    await saveChanges(app);
    const files = JSON.stringify(await filesIn(app.serviceManager.contents, LESSONS));
    const code = `course_kernel.${name}(${JSON.stringify(files)})`;
    const running = kernel.requestExecute({ code });
    let printed = "";
    running.onIOPub = ({ content }) => (printed += content.name === "stdout" ? content.text : "");
    const { content } = await running.done;
    if (content.status !== "ok") throw new Error(content.evalue);
    return printed;
  } finally {
    kernel.shutdown();
  }
}

async function downloadWork(app) {
  const zip = Uint8Array.from(atob(await printedBy(app, "print_zip")), (c) => c.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([zip], { type: "application/zip" }));
  Object.assign(document.createElement("a"), { href, download: `${LESSONS}.zip` }).click();
}

async function read(app, path) {
  const { content } = await app.serviceManager.contents.get(path, { content: true, format: "text" });
  return JSON.parse(content);
}

function write(app, path, text) {
  const file = path.endsWith(".ipynb")
    ? { type: "notebook", format: "json", content: JSON.parse(text) }
    : { type: "file", format: "text", content: text };
  return app.serviceManager.contents.save(path, file);
}

async function makeFolder(app, path) {
  const { contents } = app.serviceManager;
  await contents.get(path, { content: false }).catch(() => contents.save(path, { type: "directory" }));
}

// Have a function of kernel.py work on a copy of the learner's files, and then make its changes
// here. Returns its lines for the learner. The dialog keeps them from typing in the meantime.
async function changeFiles(app, name, news) {
  const notice = showDialog(app, news);
  try {
    const { changes, lines } = JSON.parse(await printedBy(app, name));
    for (const [file, text] of changes) await changeFile(app, `${LESSONS}/${file}`, text);
    return lines;
  } finally {
    notice.close();
  }
}

async function changeFile(app, path, text) {
  const tabs = [...app.shell.widgets("main")].filter((tab) => tab.context?.path === path);
  if (text === null) {
    tabs.forEach((tab) => tab.dispose());
    return app.serviceManager.contents.delete(path);
  }
  await makeFolder(app, path.slice(0, path.lastIndexOf("/")));
  await write(app, path, text);
  for (const tab of tabs) await tab.context.revert();
}

// The browser keeps each lesson that was opened, and it would hide the one in a new build.
async function catchUp(app, newest) {
  const seen = await read(app, LAST_SEEN).catch(() => null);
  if (JSON.stringify(seen) === JSON.stringify(newest)) return;
  if (seen) {
    const news = "The course has changed. Updating your lessons…";
    const outdated = await changeFiles(app, "print_refreshed", news);
    if (outdated.length) {
      const choice = await tell(app, `${NEWER}\n\n${outdated.join("\n")}`, [UPDATE, "Later"]);
      if (choice === UPDATE) await updateLessons(app);
    }
  } else {
    await write(app, LEDGER, JSON.stringify(newest));
  }
  await write(app, LAST_SEEN, JSON.stringify(newest));
}

async function updateLessons(app) {
  try {
    const lines = await changeFiles(app, "print_updated", "Updating your lessons…");
    await tell(app, lines.join("\n\n"));
  } catch (error) {
    await tell(app, `The update stopped, and nothing is lost. Try File ▸ ${UPDATE} again. (${error})`);
  }
}

function serviceOf(app, pluginId) {
  const plugin = app.info.availablePlugins.find(({ id }) => id === pluginId);
  return app.resolveRequiredService(plugin.provides);
}

async function addUpdateCommand(app) {
  const command = "course:update";
  app.commands.addCommand(command, { label: UPDATE, execute: () => updateLessons(app) });
  const menus = await serviceOf(app, MENU_PLUGIN);
  menus.fileMenu.addGroup([{ command }], 0);
}

// When a learner renames or deletes their copy, the site's own file shows in its place.
function noteFreshCopies(app, newest) {
  app.serviceManager.contents.fileChanged.connect(async (_, { type, oldValue }) => {
    const name = oldValue?.path?.replace(`${LESSONS}/`, "");
    if (!["rename", "delete"].includes(type) || !newest[name]) return;
    await write(app, LEDGER, JSON.stringify({ ...(await read(app, LEDGER)), [name]: newest[name] }));
  });
}

function addDownloadButton(app) {
  const label = "Download my work";
  const button = Object.assign(document.createElement("button"), { textContent: label });
  button.className = "jp-mod-styled jp-mod-accept";
  button.style = "position: fixed; z-index: 9; right: 4px; height: 24px; line-height: 1";
  button.style[isNarrow() ? "bottom" : "top"] = "2px"; // on a phone the menus fill the top
  button.onclick = async () => {
    Object.assign(button, { disabled: true, textContent: "Packing…" });
    await downloadWork(app).catch((error) => alert(`The zip could not be made: ${error}`));
    Object.assign(button, { disabled: false, textContent: label });
  };
  document.body.append(button);
}

// On a phone it would cover the lesson. JupyterLite shows it while it opens the link's file.
async function hideFileList(app) {
  const tab = app.shell.currentWidget;
  await Promise.all([tab?.revealed, tab?.sessionContext?.ready]);
  if (tab?.context && isNarrow()) app.shell.collapseLeft();
}

function showDialog(app, text) {
  const dialog = Object.assign(document.createElement("dialog"), { textContent: text });
  dialog.style = "max-width: 32em; font: 1rem/1.5 sans-serif; white-space: pre-line";
  dialog.setAttribute("closedby", "none");
  dialog.onclose = () => {
    dialog.remove();
    // A lesson that opens behind the dialog cannot take the focus, and the menus need it there.
    [...app.shell.widgets("main")].find((tab) => tab.isVisible)?.activate();
  };
  document.body.appendChild(dialog).showModal();
  return dialog;
}

// Resolves to the label of the button that was pressed.
function tell(app, text, labels = ["Go on"]) {
  const dialog = showDialog(app, `${text}\n\n`);
  const buttons = labels.map((label) => `<button value="${label}">${label}</button>`);
  dialog.insertAdjacentHTML("beforeend", `<form method="dialog">${buttons.join(" ")}</form>`);
  dialog.querySelector("button").focus({ preventScroll: true });
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue)));
}

// A kernel that starts before the service worker cannot reach the files, and would keep nothing.
function holdKernels(app) {
  const { sessions } = app.serviceManager;
  const startNew = sessions.startNew.bind(sessions);
  sessions.startNew = async (...options) => {
    const worker = await serviceOf(app, WORKER_PLUGIN);
    await worker.ready.then(
      () => navigator.serviceWorker.ready,
      () => tell(app, NOT_KEPT), // the browser refused it
    );
    return startNew(...options);
  };
}

// JupyterLite sets this name just before it starts, and so before any lesson opens.
Object.defineProperty(window, "jupyterapp", {
  configurable: true,
  set(app) {
    Object.defineProperty(window, "jupyterapp", { value: app, writable: true });
    if (navigator.serviceWorker) holdKernels(app);
  },
});

// A forced reload bypasses the service worker, through which the kernel reaches the files.
if (navigator.serviceWorker && !navigator.serviceWorker.controller) {
  navigator.serviceWorker.getRegistration().then((found) => {
    if (found?.active && found.scope === new URL("..", location).href) location.reload();
  });
}

startedApp().then(async (app) => {
  hideFileList(app);
  app.shell.currentChanged.connect(() => hideFileList(app));
  navigator.storage?.persist(); // or a browser that is short of space may clear the work
  try {
    const newest = await (await fetch(NEWEST)).json();
    await catchUp(app, newest);
    noteFreshCopies(app, newest);
  } catch (error) {
    tell(app, `Your lessons could not be updated. Reload the page to try again. (${error})`);
  }
  keepSaving(app);
  await addUpdateCommand(app);
  addDownloadButton(app);
  if (!navigator.serviceWorker) tell(app, NOT_KEPT);
});
