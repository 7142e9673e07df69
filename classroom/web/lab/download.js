// "Download my work". It needs neither Python nor the network, since either may be what failed.

const COMPUTERS_KERNEL = { name: "python3", display_name: "Python 3", language: "python" };
const SAVE_WAIT = 10_000; // milliseconds
const SITE_WAIT = 3000;

// Give the reason why a stored file stays out of the zip, if there is one.
function reasonToLeaveOut(path) {
  if (path === LEDGER) return null;
  if (path.endsWith(".env")) return "it may hold a key";
  if (!path.startsWith(`${LESSONS}/`)) return `it is not in the folder ${LESSONS}`;
  if (path.includes("/.")) return "it is hidden";
  if (path.endsWith(".zip")) return "it is a zip";
  return null;
}

function forComputer(file) {
  if (file.format === "json" && file.type === "notebook") {
    file.content.metadata = { ...file.content.metadata, kernelspec: COMPUTERS_KERNEL };
  }
  return bytesOf(file);
}

// Give the zip's files by their paths, and a line for each one that is left out.
async function storedWork(app) {
  const files = {};
  const leftOut = [];
  await (await storageOf(app)).iterate((file, path) => {
    if (file.type === "directory" || path === LAST_SEEN) return;
    const reason = reasonToLeaveOut(path);
    if (reason) leftOut.push(`${path}, since ${reason}.`);
    else files[path] = forComputer(file);
  });
  return { files, leftOut };
}

// Add the course's files that the learner has not changed. Gives how many the site did not send.
async function addUntouched(files) {
  const names = Object.keys(newest ?? {}).filter((name) => !name.startsWith("."));
  const paths = names.map((name) => `${LESSONS}/${name}`).filter((path) => !files[path]);
  const signal = AbortSignal.timeout(SITE_WAIT);
  const add = async (path) => {
    const response = await fetch(new URL(`../files/${path}`, location), { signal });
    if (response.ok) files[path] = new Uint8Array(await response.arrayBuffer());
  };
  await Promise.allSettled(paths.map(add));
  return paths.filter((path) => !files[path]).length;
}

async function downloadWork(app) {
  const saving = saveChanges().then(() => true, console.warn);
  const isSaved = await Promise.race([saving, pause(SAVE_WAIT)]);
  const { files, leftOut } = await storedWork(app);
  if (!isSaved) leftOut.push("Your latest changes, if any, since the browser has not saved them.");

  const missing = await addUntouched(files);
  if (missing) {
    leftOut.push(
      `${missing} of the course's files, since the site did not answer. None has your work in ` +
        "it, and the course on a computer puts them back.",
    );
  }

  const zip = new Blob([fflate.zipSync(files)], { type: "application/zip" });
  element("a", { href: URL.createObjectURL(zip), download: `${LESSONS}.zip` }).click();
  if (leftOut.length) {
    tell(app, `Your work is in ${LESSONS}.zip. It leaves out:\n\n${leftOut.join("\n")}`);
  }
}
