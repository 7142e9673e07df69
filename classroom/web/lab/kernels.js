// Make up for what a kernel in a browser cannot do.

const WORKER_PLUGIN = "@jupyterlite/application-extension:service-worker-manager";
const NOT_KEPT =
  "This page cannot keep all your work, because it is on plain HTTP or the browser has no " +
  "service worker. The lessons run, and your notebooks are kept. Passed exercises, a key and " +
  "files that your code writes last only in one notebook, until you reload. Your code does not " +
  "see changes to other files. To keep everything, open the course at an https:// address.";
const STOP_COMMANDS = ["notebook:interrupt-kernel", "kernelmenu:interrupt"];
const RESTART = "Restart Python";
const CANNOT_STOP =
  "A browser can stop a running cell only by restarting Python. What you typed stays. " +
  "Afterwards, run the lesson's cells again from the top.";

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
