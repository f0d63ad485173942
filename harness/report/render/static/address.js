// The address holds what is shown, so that a view can be sent to someone, and Back undoes a step.

let view = new URLSearchParams(location.hash.slice(1));

/** Steps of one `run`, such as the letters of a search, are undone together. */
function step(changes, { run } = {}) {
  const before = `${view}`;
  for (const [name, value] of Object.entries({ at: null, ...changes })) value ? view.set(name, value) : view.delete(name);
  if (`${view}` === before) return;
  const goesOn = run && history.state?.run === run;
  try {
    history[goesOn ? "replaceState" : "pushState"]({ run, theme: document.documentElement.dataset.theme }, "", `#${view}`);
  } catch {
    // A browser refuses steps that come as fast as a held key makes them. The next one catches up.
  }
}

function jumpTo(section) {
  section?.scrollIntoView();
  section?.focus({ preventScroll: true });
}

const isPlainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey);

/** Calls `show` now, and whenever a link, Back or Forward has changed the view. */
function followAddress(show) {
  const links = [...document.querySelectorAll("a[data-filter]")];

  async function arrive() {
    view = new URLSearchParams(location.hash.slice(1));
    const { state } = history;
    if (!state) history.replaceState({}, "");
    await show();
    // The browser itself scrolls back to where the reader has been.
    if (view.has("row")) return;
    if (state) links[state.left]?.focus({ preventScroll: true });
    else if (view.size) jumpTo(byId(view.get("at") ?? "rows"));
  }

  links.forEach((link, left) => {
    link.onclick = async (event) => {
      if (!isPlainClick(event)) return;
      event.preventDefault();
      const wanted = Object.fromEntries(new URLSearchParams(link.getAttribute("href").slice(1)));
      const others = wanted.row ? [] : [...view.keys()].map((name) => [name, null]);
      history.replaceState({ ...history.state, left, run: null }, "");
      step({ ...Object.fromEntries(others), ...wanted });
      await show({ from: link });
      if (!wanted.row) jumpTo(byId("rows"));
    };
  });
  for (const link of document.querySelectorAll("a[data-jump]")) {
    link.onclick = (event) => {
      event.preventDefault();
      step({ at: link.hash.slice(1) });
      jumpTo(byId(link.hash.slice(1)));
    };
  }
  addEventListener("popstate", arrive);
  arrive();
}
