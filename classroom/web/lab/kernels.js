// Make up for what a kernel in a browser cannot do.

const WORKER_PLUGIN = "@jupyterlite/application-extension:service-worker-manager";
const NOT_KEPT =
  "Your notebooks, your edits to other files and your passed exercises are kept in this browser. " +
  "A key of your own, and files that your code writes, last only in one notebook until it " +
  "restarts. That is because this page is on plain HTTP, or the browser has no service worker.";
const STOP_COMMANDS = ["notebook:interrupt-kernel", "kernelmenu:interrupt"];
const RESTART = "Restart Python";
const CANNOT_STOP =
  "A browser can stop a running cell only by restarting Python. What you typed stays. " +
  "Afterwards, run the lesson's cells again from the top.";

let hasNoWorker = false;

// The page then carries files to and from the kernels itself.
async function doWithoutWorker(app) {
  if (hasNoWorker) return;
  hasNoWorker = true;
  await shareFiles(app);
  // Someone who has just joined a class finds this under the Room button instead.
  if (!storedSeat()) tell(app, NOT_KEPT);
}

// A kernel that starts before the service worker cannot reach the files, and would keep nothing.
function holdKernels(app) {
  const { sessions } = app.serviceManager;
  const startNew = sessions.startNew.bind(sessions);
  sessions.startNew = async (...options) => {
    const worker = await serviceOf(app, WORKER_PLUGIN);
    await worker.ready.then(
      () => navigator.serviceWorker.ready,
      () => doWithoutWorker(app), // the browser refused it
    );
    return startNew(...options);
  };
}

// JupyterLite's Stop only cancels the cells that wait.
async function offerRestart(app) {
  const session = app.shell.currentWidget?.sessionContext;
  const kernel = session?.session?.kernel;
  if (kernel?.status !== "busy" || document.querySelector(".course-dialog")) return;

  const dialog = showDialog(app, CANNOT_STOP);
  const closeWhenDone = () => kernel.status === "idle" && dialog.close();
  kernel.statusChanged.connect(closeWhenDone);
  const choice = await choiceIn(dialog, [RESTART, "Keep waiting"]);
  kernel.statusChanged.disconnect(closeWhenDone);
  if (choice === RESTART) await session.restartKernel();
}

function explainStop(app) {
  app.commands.commandExecuted.connect((_, { id }) => {
    if (STOP_COMMANDS.includes(id)) offerRestart(app);
  });
}
