// The server draws each screen. This adds the keys, and sends each form until the server has taken it.

const main = document.getElementById("main");
const state = document.getElementById("state");
const [stateText, again] = state.children;
const MILLISECONDS_TO_RETRY = 1000;

/** Requests go one at a time, in order, so that an undo never overtakes its label. */
let waiting = [];

function tell(key, problem = "") {
  state.className = key;
  stateText.textContent = `${state.dataset[key] ?? ""} ${problem}`.trim();
  again.hidden = key !== "failed";
}

function request(job) {
  if (waiting.push(job) === 1) work();
}

async function work() {
  while (waiting.length) {
    const job = waiting[0];
    if (job.body) tell("saving");
    const { response, text } = await answerTo(job);
    waiting.shift();
    if (!response.ok) {
      // A later form holds all that this one did, but a step to another row would hide the failure.
      waiting = waiting.filter((later) => later.body);
      again.onclick = () => request(job);
      tell("failed", text.slice(0, 2000));
      continue;
    }
    tell(job.isSaving ? "saved" : "");
    if (job.shows && !waiting.length) show(response.url, text, job);
  }
}

/** A save may be sent twice: the server may have died after keeping it. */
async function answerTo({ url, body }) {
  for (;;) {
    try {
      const response = await fetch(url, { method: body ? "POST" : "GET", body });
      if (response.status !== 403) return { response, text: await response.text() };
      tell("token");
    } catch {
      tell("away");
    }
    await new Promise((resume) => setTimeout(resume, MILLISECONDS_TO_RETRY));
  }
}

const rowOf = (root) => root.querySelector("[data-row]")?.dataset.row;

function show(url, text, { body }) {
  const page = new DOMParser().parseFromString(text, "text/html");
  if (page.querySelector("[data-live]")) return location.assign(url); // only a loaded page keeps itself fresh
  const isSameRow = rowOf(page) && rowOf(page) === rowOf(main);
  if (isSameRow) {
    // The row is left alone, so that the reader keeps their place in it.
    for (const part of [".bench", ".asking"]) main.querySelector(part).replaceWith(page.querySelector(part));
  } else {
    main.replaceChildren(...page.getElementById("main").childNodes);
    document.querySelector(".tabs")?.replaceWith(page.querySelector(".tabs"));
    document.title = page.title;
    scrollTo(0, 0);
  }
  history[url === location.href || (isSameRow && body) ? "replaceState" : "pushState"](null, "", url);
  if (!focusQuestion({ preventScroll: !isSameRow })) main.focus({ preventScroll: true });
  if (isSameRow) [...main.querySelectorAll(".verdict, .reason")].pop()?.scrollIntoView({ block: "nearest" });
}

const openQuestions = () => [...main.querySelectorAll(".ask")].filter((ask) => !ask.querySelector("input").value);

function focusQuestion(options) {
  const [ask] = openQuestions();
  const field = ask?.matches(".typed") ? ask.querySelector("input") : ask;
  field?.focus(options);
  return Boolean(field);
}

function send(form, submitter, shows = true) {
  const body = new URLSearchParams(new FormData(form, submitter));
  request({ url: form.action, body, shows, isSaving: form.matches(".asking") });
}

/** The next screen comes only with the row's last answer, since that shows the verdict. */
function answered(ask) {
  const form = ask.closest("form");
  const isLast = !focusQuestion();
  // A checklist's label is its share, so there is none to save before its last item.
  if (!openQuestions().some((other) => ask.closest(".items")?.contains(other))) send(form, null, isLast);
  else if (state.className === "saved") tell("");
  form.querySelector("[value=undo]").hidden = false;
}

const isLeaving = () => waiting.some((job) => job.shows);

main.addEventListener("click", (event) => {
  const choice = event.target.closest(".ask button");
  const link = event.target.closest("a[data-stay]");
  if (choice && !isLeaving()) {
    const ask = choice.closest(".ask");
    ask.querySelector("input").value = choice.value;
    for (const each of ask.querySelectorAll("button")) each.setAttribute("aria-pressed", each === choice);
    answered(ask);
  } else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    if (!isLeaving()) request({ url: link.href, shows: true });
  }
});

main.addEventListener("change", ({ target }) => {
  if (target.closest(".typed") && target.value.trim() && !isLeaving()) answered(target.closest(".typed"));
});

main.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  if (!isLeaving() || event.submitter?.value === "undo") send(event.target, event.submitter);
});

addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Enter" && target.closest(".typed")) {
    event.preventDefault(); // it would press the form's first button
    return target.blur();
  }
  if (target.matches("input, textarea, select") || (event.key === "Enter" && target.matches("a, button, summary"))) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const ask = target.closest(".ask") ?? openQuestions()[0];
  const control =
    [...(ask?.querySelectorAll("button") ?? [])].find((each) => each.dataset.keys.split(" ").includes(key)) ??
    [...main.querySelectorAll("[data-key]:not([hidden])")].find((each) => each.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  // A key that is held down must not label rows that nobody has read.
  if (!event.repeat) control.click();
});

addEventListener("popstate", () => location.hash || location.reload());
addEventListener("beforeunload", (event) => {
  if (waiting.some((job) => job.body)) event.preventDefault();
});
focusQuestion({ preventScroll: true });
