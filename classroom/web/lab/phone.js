// The course's buttons, and what else a phone needs. lab.css has the layout.

// A narrow window, or a phone on its side. lab.css asks the same.
const SMALL_SCREEN = matchMedia("(max-width: 760px), (pointer: coarse) and (max-height: 500px)");
const isPhone = () => SMALL_SCREEN.matches && matchMedia("(pointer: coarse)").matches;

let wantsFileList = false;

function addButtons(app) {
  const run = (command) => app.commands.execute(command);
  const bar = document.body.appendChild(element("nav", { className: "course-bar" }));
  const add = (textContent, onclick) => bar.appendChild(element("button", { textContent, onclick }));
  bar.onmousedown = (event) => event.preventDefault(); // The lesson keeps the focus.

  add("Run", () => run("notebook:run-cell-and-select-next"));
  add("Run to here", () => {
    run("notebook:run-all-above");
    run("notebook:run-cell");
  });
  add("Stop", () => run("notebook:interrupt-kernel"));
  add("Files", () => toggleFileList(app));
  add("Update lessons", () => updateLessons(app));

  bar.append(roomButton);

  const label = "Download my work";
  const download = add(label, async () => {
    Object.assign(download, { disabled: true, textContent: "Packing…" });
    await downloadWork(app).catch((error) => tell(app, `The zip could not be made. (${error})`));
    Object.assign(download, { disabled: false, textContent: label });
  });
  download.className = "course-download";
}

function toggleFileList(app) {
  wantsFileList = app.shell.leftCollapsed;
  if (wantsFileList) app.shell.activateById("filebrowser");
  else app.shell.collapseLeft();
}

// JupyterLite shows the file list each time that it opens a file, and it would cover the lesson.
function keepFileListAway(app) {
  const hide = () => {
    if (SMALL_SCREEN.matches && !wantsFileList && !app.shell.leftCollapsed) app.shell.collapseLeft();
  };
  const backToLesson = () => {
    wantsFileList = false;
    hide();
  };
  app.shell.layoutModified.connect(hide);
  SMALL_SCREEN.addEventListener("change", backToLesson);
  app.commands.commandExecuted.connect((_, { id }) => {
    if (id === "filebrowser:toggle-main") wantsFileList = !wantsFileList;
  });

  // A double tap would zoom, so one tap opens a file.
  document.addEventListener("click", (event) => {
    const item = event.target.closest(".jp-DirListing-item");
    if (!item || !isPhone() || event.target.matches("input")) return;
    app.commands.execute("filebrowser:open");
    if (item.dataset.isdir !== "true") backToLesson();
  });
  app.shell.currentChanged.connect(backToLesson);
  hide();
}

// Each lesson has a Python of its own, and a phone has not the memory for many.
function keepOneLessonOpen(app) {
  const closeOthers = async () => {
    const current = app.shell.currentWidget;
    if (!current?.sessionContext || !isPhone()) return;
    await saveChanges();
    if (current !== app.shell.currentWidget) return;

    for (const tab of openTabs(app)) {
      if (!tab.sessionContext || tab.context === current.context) continue;
      await tab.sessionContext.shutdown();
      tab.dispose();
    }
  };
  app.shell.currentChanged.connect(closeOthers);
  closeOthers();
}

// A menu runs the item that the pointer last moved over, and a still finger never moves.
function letMenusHearTaps() {
  const moveThere = (event) => {
    if (event.pointerType === "mouse") return;
    event.target.closest(".lm-Menu")?.dispatchEvent(new PointerEvent("pointermove", event));
  };
  document.addEventListener("pointerup", moveThere, { capture: true });

  // The menu has gone by now, so the tap's click would land on what was under it.
  const noClick = (event) => event.cancelable && event.preventDefault();
  document.addEventListener("touchstart", ({ target }) => {
    if (target.closest(".lm-Menu")) target.addEventListener("touchend", noClick, { once: true });
  });
}
