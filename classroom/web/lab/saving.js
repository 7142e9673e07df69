// Save each open file as it changes, and keep it in step with the browser's other tabs.
//
// Only what a person types counts. If that changed elsewhere, this tab takes it. If it changed
// here too, this tab's version is saved, and the other is kept under a new name.

const savers = new Map(); // for each open file's context
let lastSave = Promise.resolve();

// One save at a time, in all tabs. On plain HTTP there are no locks, and so only in this tab.
function inTurn(save) {
  const locked = () => navigator.locks?.request("course-save", save) ?? save();
  lastSave = lastSave.then(locked, locked);
  return lastSave;
}

const typedInCells = (sources) => JSON.stringify(sources.filter(Boolean));

function typedInModel(model) {
  if (!model.cells) return model.toString().replaceAll(/\r\n?/g, "\n");
  return typedInCells([...model.cells].map((cell) => cell.sharedModel.source));
}

function typedInFile(file, model) {
  const text = new TextDecoder().decode(bytesOf(file));
  if (!model.cells) return text.replaceAll(/\r\n?/g, "\n");
  return typedInCells(JSON.parse(text).cells.map((cell) => [cell.source].flat().join("")));
}

class Saver {
  constructor(app, context) {
    this.app = app;
    this.context = context;
    this.overwrite = context.save.bind(context);
    this.load = context.revert.bind(context);
    this.agreed = typedInModel(context.model); // what this tab and the storage last both had
    this.seen = context.contentsModel.last_modified;

    // JupyterLab's own Save and Reload come this way too.
    context.save = () => inTurn(() => this.save());
    context.revert = () => inTurn(() => this.take());
  }

  async stored() {
    return (await storageOf(this.app)).getItem(this.context.path);
  }

  async take() {
    await this.load();
    this.agreed = typedInModel(this.context.model);
    this.seen = this.context.contentsModel.last_modified;
  }

  async save() {
    const { model } = this.context;
    const file = await this.stored();
    if (this.context.isDisposed) return;

    const ours = typedInModel(model);
    if (file && file.last_modified !== this.seen) {
      const theirs = typedInFile(file, model);
      if (theirs !== this.agreed && theirs !== ours) {
        if (ours === this.agreed) return this.take();
        await keepOtherVersion(this.app, file);
      }
      this.agreed = theirs;
      this.seen = file.last_modified;
    }
    if (!model.dirty && ours === this.agreed) return;

    await this.overwrite();
    const saved = await this.stored();
    this.agreed = typedInFile(saved, model);
    this.seen = saved.last_modified;
  }
}

async function keepOtherVersion(app, file) {
  const taken = await (await storageOf(app)).keys();
  const numbered = (number) => file.path.replace(/(\.[^./]*)?$/, `.other-tab-${number}$1`);
  let number = 1;
  while (taken.includes(numbered(number))) number++;

  const { type, format, content } = file;
  const copy = await app.serviceManager.contents.save(numbered(number), { type, format, content });
  tell(
    app,
    `${file.name} was changed here and in another tab at the same time. Both are saved. ` +
      `The other tab's version is ${copy.name}.`,
  );
}

function watchOpenFiles(app) {
  const createNew = (_tab, context) => {
    context.ready.then(() => {
      if (!savers.has(context)) savers.set(context, new Saver(app, context));
    });
    context.disposed.connect(() => savers.delete(context));
    return { isDisposed: false, dispose() {} };
  };
  for (const kind of ["Notebook", "Editor"]) app.docRegistry.addWidgetExtension(kind, { createNew });
}

function saveChanges() {
  return Promise.all([...savers.keys()].map((context) => context.save()));
}

async function keepSaving() {
  const save = () => saveChanges().catch(console.warn);
  // A tab that is out of sight may get no time at all.
  document.addEventListener("visibilitychange", save);
  while (true) {
    await pause(1000);
    await save();
  }
}
