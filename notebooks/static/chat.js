// Lesson 16: send a form without leaving the page, and follow the turn as it goes.
// The server draws everything. This copies the parts marked data-live from its page.

const box = document.querySelector("#question");
const alarm = document.querySelector("#alarm");
const LOST = "The app does not answer. This page will keep trying.";
const PAGE_LIMIT = 10; // seconds
let sending = false; // whether this tab's form is on its way
let formsSent = 0;
let timer;

async function fetchPage(seconds, options = {}) {
  const signal = AbortSignal.timeout(seconds * 1000);
  const response = await fetch("/", { ...options, signal });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function state(page) {
  return page.querySelector("#state")?.dataset;
}

function show(page) {
  if (!state(page)) { // an error page, such as "You are not signed in"
    alarm.textContent = page.querySelector("p")?.textContent ?? "That did not work.";
    return;
  }
  alarm.textContent = "";
  const hasScrolledBack = scrollY < newestPlace() - 100;

  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (part.innerHTML !== fresh.innerHTML) part.replaceChildren(...fresh.childNodes);
  }
  if (!hasScrolledBack && scrollY < newestPlace()) scrollTo(0, newestPlace());
}

// As far down as the page can scroll with the start of its newest card in sight.
function newestPlace() {
  const newest = [...document.querySelectorAll("#messages .card, .call")].at(-1);
  const end = document.documentElement.scrollHeight - innerHeight;
  return newest ? Math.min(newest.offsetTop - 8, end) : 0;
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(refresh, milliseconds);
}

async function refresh() {
  const before = formsSent;
  const page = await fetchPage(PAGE_LIMIT).catch(() => null);
  if (before !== formsSent) return; // A newer page has come meanwhile.
  if (!page) {
    alarm.textContent = LOST;
    return refreshIn(2000);
  }

  // A page from before our form arrived would bring the old buttons back.
  const busy = state(page)?.busy;
  if (busy || !sending) show(page);
  if (busy || sending) refreshIn(300);
}

function showQuestion(text) {
  const card = document.createElement("div");
  card.className = "card user";
  card.textContent = text;
  document.querySelector("#messages").append(card);
}

function putBack(text) {
  if (text) box.value = `${text} ${box.value}`.trim();
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const fields = new URLSearchParams(new FormData(event.target, event.submitter));
  const typed = event.target.contains(box) ? box.value : "";
  if (typed) box.value = "";

  if (fields.get("question")) showQuestion(fields.get("question"));
  for (const button of document.querySelectorAll("button")) button.disabled = true;
  scrollTo(0, newestPlace());

  sending = true;
  refreshIn(100);
  const seconds = Number(state(document).limit) + PAGE_LIMIT;
  const options = { method: "POST", body: fields };
  const page = await fetchPage(seconds, options).catch(() => null);
  sending = false;
  formsSent += 1;
  clearTimeout(timer);

  if (page && state(page)) {
    show(page);
    putBack(page.querySelector("#question").value);
    if (state(document).busy) refreshIn(1500);
    return;
  }

  // The form may not have arrived. Once the app has shown the question, it is saved.
  if (!state(document).busy) putBack(typed);
  await refresh();
  if (page) show(page);
});

// The second half of a double click could land on the next call's Allow.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

scrollTo(0, newestPlace());
if (state(document).busy) refreshIn(300);
