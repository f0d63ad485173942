// The menus above the list, and the line that says what it holds. Python decides what each filter matches.

const FILTERS = facts.filters.map((filter) => ({ ...filter, labels: new Map(filter.labels) }));
const MENUS = FILTERS.filter((filter) => filter.menu);

const chosenFilters = () => FILTERS.filter((filter) => view.get(filter.name));
const pairOf = (filter) => filter && [filter.name, view.get(filter.name)];
const labelOf = (filter, value) => filter.labels.get(value) ?? value;
const countedFilter = () => chosenFilters().find((filter) => filter.counts !== "rows");

/** What the source is asked, but for which page. */
function query() {
  const counted = countedFilter();
  return {
    chosen: chosenFilters().map(pairOf),
    q: view.get("q") ?? "",
    order: view.get("order") ?? "",
    ranked: pairOf(chosenFilters().find((filter) => filter.isRanked)),
    counted: counted && { pair: pairOf(counted), isOnceACase: counted.counts === "n" },
    menus: shownMenus().map((filter) => [filter.name, filter.find.value]),
  };
}

const shownMenus = () => MENUS.filter((filter) => filter.menu === "main" || byId("more").open);

function makeMenus(choose, redraw) {
  for (const filter of MENUS) {
    filter.select = Object.assign(el("select"), { id: filter.name, onchange: () => choose({ [filter.name]: filter.select.value }) });
    const hint = say("page.find", { name: filter.title });
    filter.find = Object.assign(el("input.find"), { type: "search", placeholder: hint, ariaLabel: hint, hidden: true, oninput: redraw });
    const menu = el("div", Object.assign(el("label", filter.title), { htmlFor: filter.name }), filter.select, filter.find);
    filter.menu === "main" ? byId("order").parentElement.before(menu) : byId("more-filters").append(menu);
  }
  byId("more").hidden = MENUS.every((filter) => filter.menu === "main");
  byId("more").ontoggle = redraw;
}

/** Each count is of the rows that the choice would leave, with the other filters as they are. */
function drawMenu(filter, { values, more }) {
  const chosen = view.get(filter.name) ?? "";
  const order = [...filter.labels.keys()];
  const counts = new Map(values.toSorted((a, b) => order.indexOf(a[0]) - order.indexOf(b[0])));
  if (chosen && !counts.has(chosen)) counts.set(chosen, more || filter.find.value ? null : 0);
  const options = [...counts].map(([value, n]) => new Option(labelOf(filter, value) + (n === null ? "" : ` (${n.toLocaleString("en")})`), value));
  if (more) options.push(Object.assign(new Option(say("page.more_choices", { n: more })), { disabled: true }));
  filter.select.replaceChildren(new Option(say("page.any"), ""), ...options);
  filter.select.value = chosen;
  if (more) filter.find.hidden = false;
}

function drawCount({ matching, cases, items }, choose) {
  const unit = countedFilter()?.counts;
  const counts = [
    el("b.rows", facts.total ? say("page.matching", { shown: matching, total: source.listed ?? facts.total }) : say("page.no_rows")),
    facts.hasRepeats && el("span.cases", say("page.in_cases", { n: cases })),
    unit && items !== matching && el("span.items", say(`page.counted_${unit}`, { n: items })),
  ];
  byId("count").replaceChildren(...counts.filter(Boolean).flatMap((count, i) => (i ? [" · ", count] : [count])));

  const chips = chosenFilters().map((filter) => {
    const text = say("labelled", { label: filter.title, text: labelOf(filter, view.get(filter.name)) });
    const remove = () => (choose({ [filter.name]: null }), byId("rows").focus({ preventScroll: true }));
    return Object.assign(button(".chip", text, remove), { title: say("page.remove") });
  });
  byId("chosen").replaceChildren(...chips);
  byId("clear").hidden = !chips.length && !view.get("q");
}
