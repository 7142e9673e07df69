// For someone in a room, fetch beforehand what the page would fetch only when it is first needed.
// The room may be away by then. lite.py writes both files.

const SPARE_FILES = new URL("spares.zip", location); // the course's files, and their listings
const SPARE_ADDRESSES = new URL("spares.json", location); // of widgets' scripts and late packages
const FIRST_CELLS_WAIT = 5000; // milliseconds, so that they have the network to themselves
const SPARE_AFTER = 3000;

// By path. They go with the page, so none can outlast a reload and hide a new build.
let spareFiles = {};
let hasSpares = false;

async function bytesFrom(asking) {
  const response = await asking;
  if (!response.ok) throw new Error(`${response.url} did not come`);
  return new Uint8Array(await response.arrayBuffer());
}

async function fetchSpares() {
  spareFiles = fflate.unzipSync(await bytesFrom(askSite(SPARE_FILES)));

  // These are named after their contents, so the browser's cache keeps them.
  const addresses = await (await askSite(SPARE_ADDRESSES)).json();
  for (const address of addresses) {
    await bytesFrom(cachedFetch(new URL(address, LITE), { priority: "low" }));
  }
  hasSpares = true;
}

async function keepSpares() {
  await new Promise(onKernelMessage); // The first is a hello: Python has come.
  await pause(FIRST_CELLS_WAIT);
  while (!hasSpares) {
    if (storedSeat()) await fetchSpares().catch(console.warn);
    await pause(ASK_AGAIN_AFTER);
  }
}

// Give the site's file, or its spare if the site does not send it soon.
async function fileOrSpare(address, options) {
  const path = decodeURIComponent(String(address).slice(LITE.length));
  const spare = spareFiles[path];
  if (!spare) return askSite(address, options);

  if (!isAway) {
    const asking = askSite(address, options).catch(() => null);
    const response = await Promise.race([asking, pause(SPARE_AFTER)]);
    if (response?.ok) return response;
  }
  // As a room sends a type that it does not know. JupyterLite takes the others from the listing.
  return new Response(spare, { headers: { "Content-Type": "application/octet-stream" } });
}
