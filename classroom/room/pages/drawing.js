// Draw the room's state. What a learner typed only ever goes in as text.

import { byId } from "./ask.js";

const BRIEF = new Intl.NumberFormat("en", { notation: "compact" });
const BY_NAME = new Intl.Collator(undefined, { numeric: true });

const drawnFrom = new WeakMap(); // by element: the JSON that it shows
const tableRows = new Map(); // by a learner's id
let followed = null;

export const tokens = (count) => count.toLocaleString("en");

export const nameOf = (row) => (byId("hide-names").checked ? `Learner ${row.id}` : row.name);

const counted = (count, one, many) => `${count} ${count === 1 ? one : many}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Fill an element only if its data changed, so that 300 rows cost little to keep up. */
function fill(parent, data, childrenOf) {
  const json = JSON.stringify(data);
  if (drawnFrom.get(parent) === json) return;
  drawnFrom.set(parent, json);
  parent.replaceChildren(...childrenOf(data));
}

function say(id, text) {
  fill(byId(id), text, () => [text]);
}

function duration(minutes) {
  if (minutes < 120) return `${minutes} min`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} hours`;
  return `${Math.floor(minutes / 60 / 24)} days`;
}

export function draw(state) {
  drawHeader(state);
  drawNeeds(state);
  drawHardest(state);
  drawTable(state);
}

function drawHeader({ rows, is_open, budget, link, model }) {
  const here = rows.filter((row) => row.state !== "left");
  const idle = here.filter((row) => row.state === "idle");
  const learners = counted(here.length, "learner", "learners");
  say("count", idle.length ? `${learners}, ${idle.length} idle` : learners);
  say("door", is_open ? "Close the door" : "Door closed: open it");
  say("link", link);
  say("link-news", is_open ? `${learners} so far` : "The door is closed");

  const spent = `${BRIEF.format(budget.used_by_class)} of ${BRIEF.format(budget.for_class)}`;
  const note = model ? "" : ", no live model";
  say("show-budget", budget.for_class ? `Budget: ${spent} used${note}` : "Budget: none");
}

function drawNeeds({ rows, need_help }) {
  const needs = need_help.map((id) => {
    const row = rows.find((each) => each.id === id);
    return { ...row.need, name: nameOf(row), opened: row.cells[row.need.exercise].opened };
  });
  say("need-heading", needs.length ? `Needs help now: ${needs.length}` : "Nobody needs help now");
  fill(byId("need-help"), needs, () => needs.map(needItem));
}

function needItem({ name, exercise, misses, minutes, opened }) {
  const facts = [counted(misses, "try", "tries")];
  if (minutes) facts.push(duration(minutes));
  if (opened) facts.push(opened);
  const detail = element("small", {}, facts.join(", "));
  return element("li", {}, element("bdi", {}, name), ` ${exercise} `, detail);
}

function drawHardest({ hardest, columns }) {
  const [worst, ...others] = hardest;
  if (!worst) {
    say("hardest", "Nothing so far");
    say("next-hardest", "");
    return;
  }

  const lesson = columns.find((each) => each.exercises.includes(worst.exercise));
  const next = others.slice(0, 2).map((each) => `${each.exercise} (${each.people})`);
  const notes = [lesson?.title, next.length && `Then ${next.join(", ")}`];
  say("hardest", `${worst.exercise}: ${counted(worst.people, "person", "people")}`);
  say("next-hardest", notes.filter(Boolean).join("\n"));
}

/** Give the lessons that anyone has begun, so that a projector has room for them. */
function lessonsToShow({ columns, rows }) {
  if (byId("all-lessons").checked) return columns;
  const tried = new Set(rows.flatMap((row) => Object.keys(row.cells)));
  const begun = columns.filter((lesson) => lesson.exercises.some((each) => tried.has(each)));
  return begun.length ? begun : columns.slice(0, 1);
}

function drawTable(state) {
  const { budget } = state;
  const lessons = lessonsToShow(state);
  const hasTokens = budget.for_class > 0 || budget.used_by_class > 0;
  fill(byId("headings"), { lessons, hasTokens }, headings);

  // "Learner 7" sorts by its number, so the order gives no hidden name away.
  const rows = state.rows.toSorted((one, other) => BY_NAME.compare(nameOf(one), nameOf(other)));
  for (const row of rows) {
    if (!tableRows.has(row.id)) tableRows.set(row.id, document.createElement("tr"));
    const data = {
      id: row.id,
      name: nameOf(row),
      now: nowOf(row, state.need_help.includes(row.id)),
      usage: hasTokens && { used: budget.used[row.id] ?? 0, limit: budget.limits[row.id] },
      lessons: lessons.map((lesson) => lesson.exercises.map((each) => row.cells[each] ?? {})),
    };
    fill(tableRows.get(row.id), data, rowCells);
  }

  const ids = rows.map((row) => row.id);
  fill(byId("rows"), ids, () => ids.map((id) => tableRows.get(id)));
  followTheClass(state.rows, lessons);
}

/** Give the number of the lesson that is the furthest for most learners, such as "03". */
function busiestLesson(rows) {
  const people = new Map();
  for (const row of rows) {
    const furthest = Object.keys(row.cells).sort().at(-1)?.slice(0, 2);
    if (furthest) people.set(furthest, (people.get(furthest) ?? 0) + 1);
  }
  const most = Math.max(...people.values());
  return [...people.keys()].find((lesson) => people.get(lesson) === most);
}

/** When the class moves on to a lesson, bring it into sight, if the table is too wide. */
function followTheClass(rows, lessons) {
  const busiest = busiestLesson(rows);
  const view = `${busiest} of ${lessons.length}`;
  if (view === followed) return;
  followed = view;

  const grid = document.querySelector(".grid");
  const headings = [...byId("headings").querySelectorAll("th")];
  const first = headings.find((each) => each.textContent.startsWith(`${busiest}.`));
  if (!first) return;

  // It starts in the middle of what the names leave, or beside them on a phone.
  const names = headings[0].offsetWidth;
  const margin = Math.max(0, (grid.clientWidth - names) / 2 - 2 * first.offsetWidth);
  grid.scrollLeft = first.offsetLeft - names - margin;
}

function nowOf(row, needsHelp) {
  if (row.state === "left") return { kind: "quiet", text: "left" };
  if (needsHelp) return { kind: "needs-help", text: "needs help" };
  if (row.state === "idle") return { kind: "quiet", text: `idle ${duration(row.quiet_minutes)}` };
  return { kind: "", text: "" };
}

function headings({ lessons, hasTokens }) {
  const who = element("div", {}, element("span", { className: "name" }, "Learner"));
  if (hasTokens) who.append(element("span", { className: "usage" }, "Tokens"));

  const row = element("tr", {}, element("th", { scope: "col" }, who));
  for (const { title, exercises } of lessons) {
    for (const [place, exercise] of exercises.entries()) {
      row.append(element("th", { scope: "col", title, className: place ? "" : "first" }, exercise));
    }
  }
  return [row];
}

function rowCells({ id, name, now, usage, lessons }) {
  const button = element("button", { className: "name", value: id, dir: "auto", title: name }, name);
  const who = element("div", {}, button, element("span", { className: now.kind }, now.text));
  if (usage) {
    const text = `${BRIEF.format(usage.used)} / ${BRIEF.format(usage.limit)}`;
    who.append(element("span", { className: "usage" }, text));
  }

  const cells = lessons.flatMap((lesson) => lesson.map(exerciseCell));
  return [element("th", { scope: "row" }, who), ...cells];
}

function exerciseCell({ passed, misses, opened }, place) {
  const cell = element("td", { className: place ? "" : "first" });
  const words = [];
  if (passed) {
    cell.classList.add("passed");
    cell.append("✓");
    words.push("passed");
  } else if (misses) {
    cell.classList.add("stuck");
    cell.append(`✗${misses}`);
    words.push(`stuck after ${counted(misses, "try", "tries")}`);
  }

  if (opened) {
    cell.append(` ${opened[0]}`);
    words.push(`${opened} opened`);
  }
  if (words.length) cell.title = words.join(", ");
  return cell;
}
