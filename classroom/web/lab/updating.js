// After a new build, refresh the learner's files, and offer to update those with work in them.

// Three ledgers, each with the name and fingerprint of every file that was handed out.
const NEWEST = new URL("handed-out.json", location); // in this build
const LAST_SEEN = ".last-seen.json"; // in the build of the learner's last visit
const LEDGER = `${LESSONS}/.handed-out.json`; // in the versions that the learner has
const MENU_PLUGIN = "@jupyterlab/mainmenu-extension:plugin";
const UPDATE = "Update My Lessons";
const NEWER =
  "These files have a newer version, and your copies have your work in them. An update gives " +
  "you the new ones with your answers, and keeps the old copies. You can also do it later, with " +
  `File ▸ ${UPDATE}.`;

let newest; // what NEWEST holds, once it has come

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
    await saveChanges();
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

async function read(app, path) {
  const { content } = await app.serviceManager.contents.get(path, { content: true, format: "text" });
  return JSON.parse(content);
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
  const tabs = openTabs(app).filter((tab) => tab.context?.path === path);
  if (text === null) {
    tabs.forEach((tab) => tab.dispose());
    return app.serviceManager.contents.delete(path);
  }
  await makeFolder(app, path.slice(0, path.lastIndexOf("/")));
  await write(app, path, text);
  for (const tab of tabs) await tab.context.revert();
}

// The browser keeps each lesson that was opened, and it would hide the one in a new build.
async function catchUp(app) {
  newest = await (await fetch(NEWEST)).json();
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

async function addUpdateCommand(app) {
  const command = "course:update";
  app.commands.addCommand(command, { label: UPDATE, execute: () => updateLessons(app) });
  const menus = await serviceOf(app, MENU_PLUGIN);
  menus.fileMenu.addGroup([{ command }], 0);
}

// When a learner renames or deletes their copy, the site's own file shows in its place.
function noteFreshCopies(app) {
  app.serviceManager.contents.fileChanged.connect(async (_, { type, oldValue }) => {
    const name = oldValue?.path?.replace(`${LESSONS}/`, "");
    if (!["rename", "delete"].includes(type) || !newest[name]) return;
    await write(app, LEDGER, JSON.stringify({ ...(await read(app, LEDGER)), [name]: newest[name] }));
  });
}
