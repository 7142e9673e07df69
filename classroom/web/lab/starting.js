// A kernel whose files do not arrive never starts, and never says so. So say it, and try again.

const SPECS_PLUGIN = "@jupyterlite/services-extension:kernel-specs";
const START_TRIES = 3; // After the first, each waits until the site answers.
const SLOW_START = 10_000; // milliseconds
const PYTHON_WAITS =
  "Python comes from the course's site or your teacher's room, which does not answer just now. " +
  "It starts by itself when that is back, and then runs the cells that wait. What you type is " +
  "saved. Do not reload the page until then.";
const PYTHON_FAILED =
  "Python could not start, though the site answers. It may have a new version. Reload the page. " +
  "Your work is saved.";

function siteAnswers() {
  return askSite(NEWEST, { signal: AbortSignal.timeout(ROOM_WAIT) }).then(
    (response) => response.ok,
    () => false,
  );
}

// Resolves to whether one of JupyterLite's kernels has started.
function hasStarted(kernel) {
  return new Promise((resolve) => {
    kernel._worker.addEventListener("error", () => resolve(false));
    kernel.ready.then(
      () => resolve(true),
      () => resolve(false),
    );
  });
}

// What JupyterLite takes for one kernel, while we try several. Cells wait for its `ready`.
class PatientKernel {
  constructor(app, first, create) {
    this.app = app;
    this.kernel = first;
    this.id = first.id;
    this.name = first.name;
    this.location = first.location;
    this.isDisposed = false;
    this.disposed = new first.disposed.constructor(this); // a Lumino signal
    this.isStarting = true;
    this.ready = this.start(create).finally(() => this.stopWaiting());
    this.watchSlowStart();
  }

  async start(create) {
    for (let tries = 1; !(await hasStarted(this.kernel)); tries++) {
      this.kernel.dispose();
      await this.waitForSite();
      if (this.isDisposed) throw new Error("The kernel was shut down");
      if (tries === START_TRIES) {
        tell(this.app, PYTHON_FAILED);
        throw new Error(PYTHON_FAILED);
      }
      this.kernel = await create();
    }
  }

  // A laptop that sleeps refuses nothing, so a kernel may neither start nor fail for minutes.
  async watchSlowStart() {
    while (this.isStarting) {
      await pause(SLOW_START);
      await this.waitForSite();
    }
  }

  async waitForSite() {
    while (this.isStarting && !(await siteAnswers())) {
      this.explain();
      await pause(RETRY_AFTER);
    }
  }

  stopWaiting() {
    this.isStarting = false;
    this.notice?.close();
  }

  explain() {
    if (this.notice || !this.isStarting) return;
    this.notice = showDialog(this.app, PYTHON_WAITS);
    choiceIn(this.notice, ["Go on"]);
    sendNow(); // so that the Room button says "away" too
  }

  handleMessage(message) {
    return this.kernel.handleMessage(message);
  }

  dispose() {
    if (this.isDisposed) return;
    this.isDisposed = true;
    this.stopWaiting();
    this.kernel.dispose();
    this.disposed.emit();
  }
}

async function retryKernels(app) {
  const { factories } = await serviceOf(app, SPECS_PLUGIN);
  const get = factories.get.bind(factories);
  factories.get = (name) => {
    const factory = get(name);
    if (!factory) return factory;
    return async (options) => new PatientKernel(app, await factory(options), () => factory(options));
  };
}
