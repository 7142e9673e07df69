// A JupyterLab extension: a widget whose kernel is gone says to run its cell.
// No Python is left to say so, and so the page must. There is nothing to build.

(() => {
  const ADVICE = "This widget is not running. Run the cells above it, and then run this cell.";
  // What ipywidgets writes in a widget's place. It can go on "loading" for ever.
  const LOADING = "Loading widget...";
  const NOT_FOUND = "Error displaying widget: model not found";
  const LOADING_MILLISECONDS = 3000;

  const OUTPUT = ".jp-OutputArea-output.lm-Panel";
  const STYLE = `
    .stopped-advice {
      margin: 6px 0; padding: 6px 12px; max-width: 52em;
      border-left: 4px solid rgb(225, 150, 20); background: rgba(225, 150, 20, 0.1);
      color: var(--jp-content-font-color1); font-size: var(--jp-content-font-size1);
    }
    .stopped-widget button { opacity: 0.4; pointer-events: none; }
    /* ipywidgets would put a broken link before each part of the widget. */
    .stopped-widget::before, .stopped-widget .jupyter-widgets::before { display: none; }`;

  const watchedTabs = new WeakSet();
  const loadingSince = new WeakMap();

  function advice() {
    const note = document.createElement("div");
    note.className = "stopped-advice";
    note.textContent = ADVICE;
    return note;
  }

  // The widget stays on the page, so that a conversation can still be read and copied.
  function markAsStopped(widget) {
    if (widget.classList.contains("stopped-widget")) return;
    widget.classList.add("stopped-widget");
    widget.after(advice());
  }

  function watchKernel(tab) {
    function stopWidgets() {
      // A cell that is out of sight is not in the document, so ask the notebook.
      for (const cell of tab.content?.widgets ?? []) {
        cell.node.querySelectorAll(`${OUTPUT} > .jupyter-widgets`).forEach(markAsStopped);
      }
    }

    watchedTabs.add(tab);
    tab.sessionContext.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) stopWidgets();
    });
    tab.sessionContext.kernelChanged.connect((_, { oldValue }) => {
      if (oldValue) stopWidgets();
    });
  }

  function isMissing(output) {
    if (output.childElementCount > 0) return false;
    if (output.textContent !== LOADING) return output.textContent === NOT_FOUND;

    if (!loadingSince.has(output)) loadingSince.set(output, Date.now());
    return Date.now() - loadingSince.get(output) > LOADING_MILLISECONDS;
  }

  function look(app) {
    for (const tab of app.shell.widgets("main")) {
      if (tab.sessionContext && !watchedTabs.has(tab)) watchKernel(tab);
    }
    // If a widget does load later, ipywidgets draws it over the advice.
    for (const output of document.querySelectorAll(OUTPUT)) {
      if (isMissing(output)) output.replaceChildren(advice());
    }
    // These were drawn from the state that a notebook can store, with no kernel behind them.
    document.querySelectorAll(`${OUTPUT} > .jupyter-widgets-disconnected`).forEach(markAsStopped);
  }

  const plugin = {
    id: "stopped-widgets:plugin",
    autoStart: true,
    activate(app) {
      document.head.insertAdjacentHTML("beforeend", `<style>${STYLE}</style>`);
      setInterval(() => look(app), 250);
    },
  };

  // JupyterLab asks each extension's file for its plugins in this way.
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["stopped-widgets"] = { init() {}, get: async () => () => [plugin] };
})();
