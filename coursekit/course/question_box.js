// The page's half of question_box.py. It works while the kernel is busy.

const FORM = `
  <div class="question-queue" role="status"></div>
  <form data-lm-suppress-shortcuts="true">
    <input placeholder="Ask your own question" aria-label="Your question"
      autocomplete="off" enterkeyhint="send">
    <button class="jupyter-button">Ask</button>
  </form>`;

function queuedCard(text) {
  const card = document.createElement("div");
  card.innerHTML = `<b class="queued">Queued</b><b class="not-asked">Not asked</b><div></div>`;
  card.lastChild.textContent = text;
  return card;
}

// Keep the newest part of the chat on the screen, until the reader goes somewhere else.
function keepInSight(chat, input, signal) {
  let isFollowing = false;

  function scroll() {
    if (!isFollowing) return;
    chat.lastElementChild.scrollIntoView({ block: "nearest" });
    if (input.value && document.activeElement === input) return; // They are typing.

    // If that much does not fit, the start of the newest card matters most.
    const cards = chat.querySelectorAll(".chat-card > .widget-html-content > *");
    const newest = cards[cards.length - 1];
    if (!newest) return;
    const page = chat.closest(".jp-WindowedPanel-outer");
    const top = page?.getBoundingClientRect().top ?? 0;
    if (newest.getBoundingClientRect().top < top) newest.scrollIntoView({ block: "start" });
  }

  function follow() {
    isFollowing = true;
    scroll();
  }

  function letGo(event) {
    const isUsingTheBox = event.target === input && event.type !== "wheel";
    if (!isUsingTheBox) isFollowing = false;
  }

  for (const kind of ["wheel", "pointerdown", "keydown"]) {
    document.addEventListener(kind, letGo, { capture: true, passive: true, signal });
  }
  chat.addEventListener("submit", follow, { signal });
  chat.addEventListener("click", (event) => event.target.closest("button") && follow(), { signal });

  // A card can change without changing the chat's size, and the other way round.
  const onResize = new ResizeObserver(scroll);
  const onChange = new MutationObserver(scroll);
  onResize.observe(chat);
  onChange.observe(chat, { childList: true, subtree: true });
  signal.addEventListener("abort", () => {
    onResize.disconnect();
    onChange.disconnect();
  });
}

function render({ model, el, signal }) {
  el.classList.add("question-box");
  el.innerHTML = FORM;
  const input = el.querySelector("input");
  const unheard = new Map(); // the questions that wait for the kernel, by their ids

  function queued() {
    return [...model.get("queue"), ...unheard.values()];
  }

  function drawQueue() {
    el.querySelector(".question-queue").replaceChildren(...queued().map(queuedCard));
  }

  function send(event) {
    event.preventDefault();
    const text = input.value.trim();
    if (!text || el.closest(".stopped-widget")) return;

    const id = Math.random().toString(36); // The same box can be shown in two places.
    model.send({ id, text, is_queued: model.get("is_busy") || queued().length > 0 });
    unheard.set(id, text);
    input.value = "";
    drawQueue();
  }

  // JupyterLab keeps Enter from submitting a form in a cell.
  function sendOnEnter(event) {
    // In Japanese or Chinese, Enter may only end a word. Safari says so with 229.
    if (event.key !== "Enter" || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    input.form.requestSubmit();
  }

  input.addEventListener("keydown", sendOnEnter);
  input.form.addEventListener("submit", send);
  model.on("change:queue", drawQueue);
  model.on("msg:custom", ({ heard }) => {
    unheard.delete(heard);
    drawQueue();
  });
  drawQueue();

  // The box is put into its chat only after it is drawn, and it has a size only then.
  const onShown = new ResizeObserver(() => {
    const chat = el.closest(".course-chat");
    if (!chat) return;
    onShown.disconnect();
    keepInSight(chat, input, signal);
  });
  onShown.observe(el);
}

export default { render };
