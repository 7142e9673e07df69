// The board: it asks the room for its state each second, and has the teacher's buttons.

import { ask, byId } from "./ask.js";
import { draw, nameOf, tokens } from "./drawing.js";

const PAUSE = 700; // milliseconds between one answer and the next question
const PATIENCE = 5000;

let state = null;
let heardAt = null;
let secret = null;
let chosen = null; // the row whose dialog is open
let questions = 0;

function takeSecret() {
  if (!location.hash) return;
  secret = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}

function sayTrouble(error) {
  const isRefused = error.code === "not_the_teacher";
  let message = isRefused ? error.message : "The board has lost the room, and keeps trying.";
  if (heardAt && !isRefused) message += ` This is how it stood at ${heardAt}.`;

  if (byId("trouble").textContent !== message) byId("trouble").textContent = message;
  byId("trouble").hidden = false;
  byId("board").classList.add("stale");
}

async function refresh() {
  const question = ++questions;
  try {
    if (secret) await enter();
    const answer = await ask("GET", "state", { patience: PATIENCE });
    if (question !== questions) return; // A button has asked since.
    state = answer;
  } catch (error) {
    return sayTrouble(error);
  }

  heardAt = new Date().toLocaleTimeString();
  byId("trouble").hidden = true;
  byId("board").classList.remove("stale");
  byId("board").hidden = false;
  draw(state);
}

async function enter() {
  try {
    await ask("POST", "enter", { body: { secret }, patience: PATIENCE });
  } catch (error) {
    if (error.code !== "not_the_teacher") throw error; // Keep it for the next try.
  }
  secret = null;
}

/** Ask the room for a change. The dialog closes, or else says what went wrong. */
async function change(dialog, method, address, body) {
  try {
    await ask(method, address, { body });
  } catch (error) {
    dialog.querySelector(".fault").textContent = error.message;
    return;
  }
  await refresh();
  dialog.close();
}

function open(dialog) {
  dialog.querySelector(".fault").textContent = "";
  dialog.showModal();
}

function remember(checkbox) {
  const key = `coursekit-board:${checkbox.id}`;
  checkbox.checked = localStorage.getItem(key) === "true";
  checkbox.addEventListener("change", () => {
    localStorage.setItem(key, checkbox.checked);
    draw(state);
  });
}

byId("show-link").addEventListener("click", () => {
  byId("qr").src = `qr.svg?${encodeURIComponent(state.link)}`;
  byId("link-dialog").showModal();
});

byId("door").addEventListener("click", async () => {
  await ask("PUT", "door", { body: { is_open: !state.is_open } }).then(refresh, sayTrouble);
});

byId("show-budget").addEventListener("click", () => {
  byId("who-answers").textContent = state.who_answers;
  byId("class-used").textContent = `The class has used ${tokens(state.budget.used_by_class)} tokens.`;
  byId("for-class").value = tokens(state.budget.for_class);
  byId("for-each").value = tokens(state.budget.for_each);
  open(byId("budget-dialog"));
});

byId("budget-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const body = { for_class: byId("for-class").value, for_each: byId("for-each").value };
  change(byId("budget-dialog"), "PUT", "budget", body);
});

byId("rows").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;

  chosen = state.rows.find((row) => row.id === Number(button.value));
  const { used, limits, for_class } = state.budget;
  byId("learner-name").textContent = nameOf(chosen);
  byId("learner-used").textContent =
    `Has used ${tokens(used[chosen.id] ?? 0)} tokens. ` +
    `The class's budget of ${tokens(for_class)} holds too.`;
  byId("own-limit").value = tokens(limits[chosen.id]);
  open(byId("learner-dialog"));
});

byId("learner-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const body = { limit: byId("own-limit").value };
  change(byId("learner-dialog"), "PUT", `learners/${chosen.id}/budget`, body);
});

byId("remove").addEventListener("click", () => {
  const question =
    `Remove ${nameOf(chosen)} from the board and the report? ` +
    "While the door is open, they can join again.";
  if (confirm(question)) change(byId("learner-dialog"), "DELETE", `learners/${chosen.id}`);
});

takeSecret();
addEventListener("hashchange", takeSecret);
remember(byId("hide-names"));
remember(byId("all-lessons"));

while (true) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, PAUSE));
}
