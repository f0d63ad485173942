// The list of rows, a page at a time, and the one that is open. All of them come from `source`.

const PAGE_SIZE = 25;
const dialog = byId("detail");

let shown = { rows: [], matching: 0 };
let shownFor;
let opened;
let opener;

const pageCount = () => Math.max(1, Math.ceil(shown.matching / PAGE_SIZE));
const pageNumber = () => Math.max(parseInt(view.get("page")) || 1, 1);

async function drawList() {
  const menus = shownMenus();
  const asked = { ...query(), start: (pageNumber() - 1) * PAGE_SIZE, size: PAGE_SIZE };
  const key = JSON.stringify(asked);
  if (key === shownFor) return;
  shownFor = key;
  byId("list").ariaBusy = true;
  const answer = await source.list(asked).catch(() => null);
  if (key !== shownFor) return;
  byId("list").ariaBusy = false;
  if (!answer) {
    shownFor = null;
    byId("list").tBodies[0].replaceChildren();
    return byId("count").replaceChildren(say("page.unreachable"));
  }
  shown = answer;
  if (pageNumber() > pageCount()) {
    view.set("page", pageCount());
    return drawList();
  }
  byId("list").tBodies[0].replaceChildren(...shown.rows.map(tableRow));
  byId("no-match").hidden = shown.matching > 0 || !facts.total;
  menus.forEach((filter, i) => drawMenu(filter, shown.menus[i]));
  drawCount(shown, choose);
  drawPager();
}

function choose(changes, options) {
  step({ ...changes, page: null }, options);
  return drawList();
}

/** Makes the page show what the address says. */
async function show({ from } = {}) {
  for (const name of ["q", "order"]) byId(name).value = view.get(name) ?? "";
  byId("enlarged").close();
  await drawList();
  const name = view.get("row");
  const row = name && (shown.rows.find((each) => each.name === name) ?? (await source.row(name).catch(() => null)));
  if (name !== view.get("row")) return;
  opener = from;
  row ? drawRow(row) : dialog.close();
}

// The pager

function drawPager() {
  Object.assign(byId("page"), { value: pageNumber(), max: pageCount() });
  byId("pages").textContent = say("page.of_pages", { n: pageCount() });
  byId("previous").ariaDisabled = pageNumber() === 1;
  byId("next").ariaDisabled = pageNumber() === pageCount();
  byId("pager").hidden = pageCount() === 1;
}

async function turnTo(wanted, options) {
  const page = Math.min(Math.max(wanted, 1), pageCount());
  if (page === pageNumber()) return drawPager();
  step({ page: page > 1 && page }, options);
  await drawList();
  if (dialog.open) return;
  byId("rows").scrollIntoView();
  byId("list").querySelector(".open")?.focus({ preventScroll: true });
}

byId("previous").onclick = () => turnTo(pageNumber() - 1);
byId("next").onclick = () => turnTo(pageNumber() + 1);
byId("page").onchange = () => turnTo(parseInt(byId("page").value) || pageNumber());

// One row

const lineOf = (row) => byId("list").querySelector(`[data-place="${row.place}"]`);

function open(row, { atTranscript = false } = {}) {
  opener = null;
  step({ row: row.name }, { run: "row" });
  drawRow(row);
  if (!atTranscript) return;
  // The transcript comes later than the rest, and until then there is too little to scroll.
  const scroll = () => byId("transcript").scrollIntoView();
  new MutationObserver(scroll).observe(byId("transcript"), { childList: true, subtree: true });
  scroll();
}

function drawRow(row) {
  opened = row;
  byId("detail-title").replaceChildren(say("row_title", { id: row.name }), " ", ...(row.change ? [changeBadge(row)] : tagChips(row)));
  byId("detail-body").replaceChildren(...detailOf(row));
  byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!opener) {
    lineOf(row)?.setAttribute("aria-current", "true");
    lineOf(row)?.scrollIntoView({ block: "nearest" });
  }
  if (!dialog.open) dialog.showModal();
  byId("detail-body").focus();
  byId("detail-body").scrollTop = 0;
}

async function openNeighbour(by) {
  let index = shown.rows.findIndex((row) => row.place === opened.place);
  if (index < 0) return;
  if (!shown.rows[(index += by)]) {
    const page = pageNumber() + by;
    if (page < 1 || page > pageCount()) return;
    await turnTo(page, { run: "row" });
    index = by > 0 ? 0 : -1;
  }
  open(shown.rows.at(index));
}

dialog.onclose = () => {
  if (dialog.open) return;
  if (view.has("row")) step({ row: null });
  (opener ?? lineOf(opened)?.querySelector(".open"))?.focus();
};
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey && isPlainClick(event) && !event.target.matches("input, select, textarea")) openNeighbour(by);
};
byId("close").onclick = () => dialog.close();

// Controls

byId("q").oninput = () => choose({ q: byId("q").value }, { run: "q" });
byId("q").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  byId("list").querySelector(".open")?.focus();
};
byId("order").onchange = () => choose({ order: byId("order").value });
byId("clear").onclick = () => {
  choose(Object.fromEntries(["q", ...FILTERS.map((filter) => filter.name)].map((name) => [name, null])));
  byId("q").value = "";
  byId("q").focus();
};
addEventListener("keydown", (event) => {
  if (event.key !== "/" || dialog.open || event.target.matches("input, textarea")) return;
  event.preventDefault();
  byId("q").focus();
});

makeMenus(choose, drawList);
byId("list").tHead.append(el("tr", COLUMNS.map(([label]) => el("th", label))));
document.body.classList.toggle("many", facts.sides.length > 3);
const leftOut = facts.total - (source.listed ?? facts.total);
Object.assign(byId("left-out"), { hidden: !leftOut, textContent: say("page.left_out", { n: leftOut }) });
followAddress(show);
