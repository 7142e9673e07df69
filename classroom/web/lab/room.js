// A teacher's room: the seat that its join page stored, the events that wait for it, and its button.
//
// Each event has a key of its own in localStorage, so tabs need no lock. Two of them may send the
// same one, and the room counts it once.

const SITE = new URL("../..", location);
const ROOM_ADDRESS = SITE.href.slice(0, -1);
const SEAT = `coursekit-room:${SITE.pathname}`;
const WAITING = `${SEAT} event `; // and then the event
const EVENTS_AT_ONCE = 200;
const NEVER_AGAIN = [400, 413]; // The room would always refuse these events.
const ROOM_WAIT = 10_000; // milliseconds
const RETRY_AFTER = 3000;
const ASK_AGAIN_AFTER = 20_000;

const WHAT_IS_SENT =
  "For each check, hint and solution, the room gets only the exercise's number, the outcome and " +
  "the time, and never your code. Requests to the room's model pass through your teacher's computer.";
const AWAY =
  "The room does not answer just now. Go on: it gets your checks when it is back. Until then, do " +
  "not reload this page.";
const RUN_AGAIN = "In each notebook, run again from the cell with connect().";
const REMOVED = "You are no longer in your teacher's room, so nothing more is sent. Your work stays.";
const LEFT = "You have left the room, and nothing more is sent. Your work stays.";
const NOT_TOLD = "The room did not answer, so it does not know that.";
const TO_RECORDINGS = "Go back to the recordings";
const TO_MODEL = "Use the room's model";
const LEAVE = "Leave the room";

const roomButton = element("button", { className: "course-room", hidden: true });
let isAway = false;
let sendNow = () => {};

function storedSeat() {
  try {
    const { token, name, model, answerer = "room" } = JSON.parse(localStorage.getItem(SEAT));
    return token ? { address: ROOM_ADDRESS, token, name, model, answerer } : null;
  } catch {
    return null; // There is none, or this browser stores nothing.
  }
}

// Change the seat, or give it up with null. Gives false if the token is no longer this browser's.
function changeSeat(token, changes) {
  const seat = storedSeat();
  if (seat?.token !== token) return false;
  if (changes) localStorage.setItem(SEAT, JSON.stringify({ ...seat, ...changes }));
  else localStorage.removeItem(SEAT);
  showSeat();
  return true;
}

function showSeat() {
  const seat = storedSeat();
  roomButton.hidden = !seat;
  roomButton.textContent = isAway ? "Room: away" : "Room: joined";
  roomButton.classList.toggle("is-away", isAway);
  tellKernels({ kind: "seat", seat, address: ROOM_ADDRESS });
}

// Give the keys of this seat's events, oldest first. Those of an earlier seat are dropped.
function waitingEvents(seat) {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(WAITING));
  const isOurs = (key) => localStorage.getItem(key) === seat?.token;
  keys.filter((key) => !isOurs(key)).forEach((key) => localStorage.removeItem(key));
  return keys.filter(isOurs).sort();
}

function askRoom(method, path, seat, body) {
  return fetch(new URL(path, SITE), {
    method,
    headers: { Authorization: `Bearer ${seat.token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(ROOM_WAIT),
  });
}

function noteRemoval(app, token) {
  if (changeSeat(token, null)) tell(app, `${REMOVED} ${RUN_AGAIN}`);
}

// Send the oldest events, or none, and take the room's news. Throws if they must be sent again.
async function sendOldest(app, seat) {
  const keys = waitingEvents(seat).slice(0, EVENTS_AT_ONCE);
  const events = keys.map((key) => JSON.parse(key.slice(WAITING.length)));
  const response = await askRoom("POST", "api/events", seat, { events });
  const { name, model, error } = await response.json();

  if (error?.code === "not_in_room") return noteRemoval(app, seat.token);
  if (response.ok && name) changeSeat(seat.token, { name, model });
  else if (!error || !NEVER_AGAIN.includes(response.status)) throw new Error("Not stored");
  keys.forEach((key) => localStorage.removeItem(key));
}

async function keepSending(app) {
  while (true) {
    const seat = storedSeat();
    isAway = Boolean(seat) && (await sendOldest(app, seat).then(() => false, () => true));
    showSeat();

    if (isAway) {
      await pause(RETRY_AFTER);
    } else if (!waitingEvents(storedSeat()).length) {
      await Promise.race([pause(ASK_AGAIN_AFTER), new Promise((wake) => (sendNow = wake))]);
    }
  }
}

async function leaveRoom(app, seat) {
  changeSeat(seat.token, null);
  sendNow(); // which drops what waits
  const isKnown = await askRoom("DELETE", "api/me", seat).then(
    (response) => response.ok || response.status === 401,
    () => false,
  );
  tell(app, [LEFT, isKnown ? "" : NOT_TOLD, RUN_AGAIN].filter(Boolean).join(" "));
}

async function showRoom(app) {
  const seat = storedSeat();
  if (!seat) return showSeat();

  const lines = [`You are in your teacher's room as ${seat.name}.`, WHAT_IS_SENT];
  if (isAway) lines.push(AWAY);
  if (hasNoWorker) lines.push(NOT_KEPT);
  const labels = ["Go on", LEAVE];
  if (seat.model && seat.answerer !== "recordings") labels.splice(1, 0, TO_RECORDINGS);
  if (seat.model && seat.answerer !== "room") labels.splice(1, 0, TO_MODEL);

  const choice = await tell(app, lines.join("\n\n"), labels);
  if (choice === LEAVE) return leaveRoom(app, seat);

  const answerer = { [TO_RECORDINGS]: "recordings", [TO_MODEL]: "room" }[choice];
  if (answerer && changeSeat(seat.token, { answerer })) {
    tell(app, `You are still in the room. ${RUN_AGAIN}`);
  }
}

function hearKernel(app, { kind, token, event, changes }) {
  if (kind === "hello") showSeat();

  if (kind === "event" && token === storedSeat()?.token) {
    const { at, exercise, outcome } = event; // The time comes first, so that the keys sort by it.
    localStorage.setItem(WAITING + JSON.stringify({ at, exercise, outcome }), token);
    sendNow();
  }

  if (kind === "seat") {
    changeSeat(token ?? undefined, changes);
    showSeat(); // The kernel's copy may have been an old one.
  }
}

function keepInTouch(app) {
  roomButton.onclick = () => showRoom(app);
  onKernelMessage((message) => hearKernel(app, message));
  // The join page, or the course in another tab.
  addEventListener("storage", ({ key }) => [SEAT, null].includes(key) && showSeat());
  keepSending(app);
}
