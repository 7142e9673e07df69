// Start what the other scripts define.

const FILES = new URL("files/", LITE).href;
const LISTINGS = new URL("api/contents/", LITE).href;
const NOT_SENT =
  "This file comes from the course's site or your teacher's room, which does not answer just " +
  "now. Open it again when that is back, and do not reload the page until then.";

// JupyterLite gives or saves the browser's own copy of a file only once the site has answered,
// and a teacher's laptop that has gone to sleep never does.
window.fetch = async (resource, options) => {
  if (String(resource).startsWith(LISTINGS)) return fileOrSpare(resource, options);
  if (!String(resource).startsWith(FILES)) return askSite(resource, options);

  const noFile = new Response(null, { status: 503 });
  const path = decodeURIComponent(String(resource).slice(FILES.length));
  const storage = window.jupyterapp && (await storageOf(jupyterapp));
  if (await storage?.getItem(path)) return noFile;
  return fileOrSpare(resource, options).catch(() => noFile);
};

// If the site fails to send one of its files, JupyterLite says that the file does not exist.
function explainUnsentFiles(app) {
  const { contents } = app.serviceManager;
  const get = contents.get.bind(contents);
  contents.get = (path, options) =>
    get(path, options).catch((error) => {
      const isOnTheSite = newest?.[path.replace(`${LESSONS}/`, "")];
      if (!isOnTheSite) throw error;

      // Its tab is about to close, and would offer to save an empty lesson under that name.
      for (const { context } of openTabs(app)) {
        if (context?.path === path && !context.isReady) context.model.dirty = false;
      }
      sendNow(); // so that the Room button says "away" too
      throw new Error(NOT_SENT);
    });
}

async function start(app) {
  if (navigator.serviceWorker) holdKernels(app);
  keepInTouch(app);
  keepSpares();
  retryKernels(app);
  watchOpenFiles(app);
  explainStop(app);
  explainUnsentFiles(app);
  letMenusHearTaps();

  await app.restored;
  if (!navigator.serviceWorker) doWithoutWorker(app);
  keepFileListAway(app);
  keepOneLessonOpen(app);
  keepSaving();
  navigator.storage?.persist(); // or a browser that is short of space may clear the work
  try {
    await catchUp(app);
    noteFreshCopies(app);
  } catch (error) {
    tell(app, `Your lessons could not be updated. Reload the page to try again. (${error})`);
  }
  await addUpdateCommand(app);
  addButtons(app);
}

// JupyterLite sets this name just before it starts, and so before any lesson opens.
Object.defineProperty(window, "jupyterapp", {
  configurable: true,
  set(app) {
    Object.defineProperty(window, "jupyterapp", { value: app, writable: true });
    start(app);
  },
});

// A forced reload bypasses the service worker, through which the kernel reaches the files.
if (navigator.serviceWorker && !navigator.serviceWorker.controller) {
  navigator.serviceWorker.getRegistration().then((found) => {
    if (found?.active && found.scope === new URL("..", location).href) location.reload();
  });
}
