// Messages between the page and its kernels. The other end is in kernel.py.
//
// They take the same way as the cells that run, and so keep their order: a kernel has the answer
// to its hello before it gets its first cell.

const kernels = new Set(); // the worker of each kernel that has said hello
const listeners = []; // each is called with a kernel's message, and a function that answers it

const onKernelMessage = (listener) => listeners.push(listener);
const post = (worker, message) => worker.postMessage({ course: JSON.stringify(message) });
const tellKernels = (message) => kernels.forEach((worker) => post(worker, message));

window.Worker = class extends Worker {
  constructor(...options) {
    super(...options);
    this.addEventListener("message", ({ data }) => {
      if (typeof data?.course !== "string") return;
      kernels.add(this);
      const message = JSON.parse(data.course);
      for (const listener of listeners) listener(message, (answer) => post(this, answer));
    });
  }

  terminate() {
    kernels.delete(this);
    super.terminate();
  }
};
