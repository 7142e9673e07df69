// What the other scripts share. lite.py joins them all into one, which runs before JupyterLite.

const LESSONS = "my-lessons";
const LITE = new URL("..", location).href;

// Ask the server each time, or a cache could answer with the settings and lessons of an old build.
const cachedFetch = window.fetch;
const askSite = (resource, options) => cachedFetch(resource, { cache: "no-cache", ...options });

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const openTabs = (app) => [...app.shell.widgets("main")];

function serviceOf(app, pluginId) {
  const plugin = app.info.availablePlugins.find(({ id }) => id === pluginId);
  return app.resolveRequiredService(plugin.provides);
}

// The files that this browser keeps. JupyterLite's own `get` asks the site for each one too.
function storageOf(app) {
  return app.serviceManager.contents._defaultDrive.storage;
}

function write(app, path, text) {
  const file = path.endsWith(".ipynb")
    ? { type: "notebook", format: "json", content: JSON.parse(text) }
    : { type: "file", format: "text", content: text };
  return app.serviceManager.contents.save(path, file);
}

// Give a stored file's bytes. JupyterLite keeps it in one of three formats.
function bytesOf({ format, content }) {
  if (format === "base64") return Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0));
  const text = format === "json" ? JSON.stringify(content, null, 1) : content;
  return new TextEncoder().encode(text);
}

function showDialog(app, text) {
  const dialog = element("dialog", { className: "course-dialog", textContent: text });
  dialog.setAttribute("closedby", "none");
  dialog.onclose = () => {
    dialog.remove();
    // A lesson that opens behind the dialog cannot take the focus, and the menus need it there.
    openTabs(app)
      .find((tab) => tab.isVisible)
      ?.activate();
  };
  document.body.appendChild(dialog).showModal();
  return dialog;
}

// Add buttons to a dialog. Resolves to the label of the one that was pressed.
function choiceIn(dialog, labels) {
  const form = dialog.appendChild(element("form", { method: "dialog" }));
  form.append(...labels.map((label) => element("button", { value: label, textContent: label })));
  form.firstChild.focus({ preventScroll: true });
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue));
  });
}

function tell(app, text, labels = ["Go on"]) {
  return choiceIn(showDialog(app, text), labels);
}
