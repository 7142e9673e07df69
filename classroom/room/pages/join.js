// The join page. The scripts in the lessons' page read what it stores under KEY.

import { ask, byId } from "./ask.js";

const BASE = new URL("..", location.href);
const KEY = `coursekit-room:${BASE.pathname}`;
const ME = new URL("api/me", BASE);

function storedSeat() {
  try {
    return JSON.parse(localStorage.getItem(KEY));
  } catch {
    return null;
  }
}

function canStore() {
  try {
    localStorage.setItem(`${KEY}:trial`, "");
    localStorage.removeItem(`${KEY}:trial`);
    return true;
  } catch {
    return false;
  }
}

function show(seat) {
  byId("new").hidden = Boolean(seat);
  byId("without").hidden = Boolean(seat);
  byId("known").hidden = !seat;
  byId("namesake").hidden = true;
  if (seat) {
    byId("go-on").textContent = `Go on as ${seat.name}`;
  } else {
    byId("name").focus();
  }
}

/** Give this browser's place in the room, unless the room says that it is void. */
async function currentSeat() {
  const seat = storedSeat();
  if (!seat?.token) return null;

  try {
    const renewed = { ...seat, ...(await ask("GET", ME, { token: seat.token })) };
    localStorage.setItem(KEY, JSON.stringify(renewed));
    return renewed;
  } catch (error) {
    if (error.code !== "not_in_room") return seat;
    localStorage.removeItem(KEY);
    return null;
  }
}

async function join() {
  // They may have joined in another tab since this page was opened.
  const known = await currentSeat();
  if (known) return show(known);
  if (!canStore()) {
    throw new Error("This browser stores nothing for this site. Allow it, and try again.");
  }

  const typed = byId("name").value;
  const seat = await ask("POST", location.pathname, { body: { name: typed } });
  localStorage.setItem(KEY, JSON.stringify(seat));
  show(seat);

  const isNumbered = /\(\d+\)$/.test(seat.name) && seat.name !== typed.trim();
  if (isNumbered) {
    byId("namesake").textContent = `That name is taken, so you are ${seat.name} here.`;
    byId("namesake").hidden = false;
  } else {
    location.assign(byId("go-on").href);
  }
}

async function leave() {
  const token = storedSeat()?.token;
  // Even if the room cannot be told, this browser sends nothing more.
  localStorage.removeItem(KEY);
  await ask("DELETE", ME, { token }).catch(() => {});
  show(null);
  byId("news").textContent = "You have left. Nothing more is sent.";
}

/** Run a button's job, once however often it is pressed, and show what goes wrong. */
async function press(button, job) {
  button.disabled = true;
  byId("news").textContent = "";
  byId("fault").textContent = "";
  try {
    await job();
  } catch (error) {
    byId("fault").textContent = error.message;
  }
  button.disabled = false;
}

byId("new").addEventListener("submit", (event) => {
  event.preventDefault();
  press(byId("new").querySelector("button"), join);
});
byId("leave").addEventListener("click", () => press(byId("leave"), leave));
show(await currentSeat());
