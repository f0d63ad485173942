// What every screen does: keep its live parts fresh, and let runs be chosen.

const byId = (id) => document.getElementById(id);

/** The element takes what is in `fresh`, and the focus stays on the link that had it. */
function renew(element, fresh) {
  if (!fresh || element.innerHTML === fresh.innerHTML) return;
  const links = () => [...element.querySelectorAll("a")];
  const address = links().find((link) => link === document.activeElement)?.href;
  element.replaceChildren(...fresh.childNodes);
  links().find((link) => link.href === address)?.focus({ preventScroll: true });
}

/** Where a reload would take the reader's place or choice, it is left to them. */
function reload(live) {
  const isInUse = document.querySelector("dialog[open], input:checked, input:focus") || /[#&]page=/.test(location.hash);
  if (!isInUse) return location.reload();
  if (!live.dataset.ready) return false;
  const button = Object.assign(document.createElement("button"), { className: "link", textContent: live.dataset.ready });
  button.onclick = () => location.reload();
  live.replaceChildren(button);
  live.classList.add("ready");
}

/** `data-live` is the seconds between looks. When `data-reload` changes, more than this element has. */
async function follow(live) {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 1000 * live.dataset.live));
    if (document.hidden) continue;
    const response = await fetch(location.pathname + location.search).catch(() => null);
    const isReached = Boolean(response) && response.status !== 403;
    byId("unreached").hidden = isReached;
    if (!isReached) continue;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById(live.id);
    if ((!fresh || fresh.dataset.reload !== live.dataset.reload) && reload(live) !== false) return;
    if (!fresh) continue;
    live.dataset.live = fresh.dataset.live;
    for (const id of [live.id, live.dataset.with].filter(Boolean)) renew(byId(id), page.getElementById(id));
    dispatchEvent(new Event("refreshed"));
  }
}
document.querySelectorAll("[data-live]").forEach(follow);

const choose = byId("choose");
if (choose?.querySelector("button")) {
  choose.onchange = () => (choose.querySelector("button").disabled = choose.querySelectorAll(":checked").length < 2);
  addEventListener("pageshow", choose.onchange);
}
