// The list of rows. The address holds what is shown, so that a view can be sent to someone.

const PAGE_SIZE = 25;
const PREVIEW = 400;
const PREVIEW_LINES = 4;
const RANKS = { regressed: 0, split: 0, fixed: 1, different: 2, same: 3, failed: 0, agent_error: 1, evaluator_error: 1, pending: 2, passed: 3 };
const FILTERS = ["q", "change", "status", "error", "tag", "pattern"];
const CONTROLS = [...FILTERS, "order"];

const rows = readData("row-data");
/** Of a leaderboard's runs, the leader. */
const latest = (row) => row.sides.at(facts.sides.length ? 0 : -1);
const rank = (row) => (RANKS[row.change] ?? 0) * 10 + RANKS[latest(row).status] * 2 + (latest(row).score ?? 0);
const worstFirst = rows.toSorted((a, b) => rank(a) - rank(b));
const patternIds = facts.patterns.map((ids) => new Set(ids));
const dialog = byId("detail");

/** For each menu, the choices under which a row is shown. */
const CHOICES = {
  change: (row) => (row.change ? [row.change] : []),
  status: (row) => [latest(row).status],
  error: (row) => latest(row).errors ?? [],
  tag: (row) => row.tags,
  pattern: (row) => patternIds.flatMap((ids, i) => (ids.has(row.id) ? [`${i + 1}`] : [])),
};
const CHOICE_NAMES = {
  change: (value) => say(`page.${value}`),
  status: (value) => say(`status.${value}`),
  pattern: (value) => say("page.pattern_number", { n: value }),
};

let view;
let matching = [];

// Filtering

function searchText(row) {
  const values = (pairs) => pairs.map((pair) => pair[1]);
  const said = row.sides.map((side) => [side.answer, side.why, values(side.verdict ?? [])]);
  return [row.name, row.tags, [row.input, row.truth, row.metadata, row.evidence ?? []].map(values), said].flat(4).join("\n").toLowerCase();
}

function matchingRows() {
  const chosen = Object.keys(CHOICES).filter((name) => view.get(name));
  const terms = (view.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return (view.get("order") === "dataset" ? rows : worstFirst).filter(
    (row) =>
      chosen.every((name) => CHOICES[name](row).includes(view.get(name))) &&
      terms.every((term) => (row.text ??= searchText(row)).includes(term)),
  );
}

function fillMenu(name) {
  const counts = new Map();
  for (const row of rows) for (const value of CHOICES[name](row)) counts.set(value, (counts.get(value) ?? 0) + 1);
  const order = name === "pattern" ? (a, b) => a[0] - b[0] : (a, b) => b[1] - a[1];
  for (const [value, n] of [...counts].sort(order).slice(0, 500)) {
    byId(name).add(new Option(`${CHOICE_NAMES[name]?.(value) ?? value} (${n.toLocaleString("en")})`, value));
  }
  byId(name).parentElement.hidden = !counts.size;
}

// The table

const clamped = (...content) => el("div.clamp", content);
const preview = (text) => text?.slice(0, PREVIEW);
const keyed = (key, value) => el("div", key && el("span.name", key), value);
const keyedLines = (pairs) => pairs.length > 0 && clamped(pairs.slice(0, PREVIEW_LINES).map(([key, text]) => keyed(key, preview(text))));

/** Those that differ come first, since only a few fit. */
function firstFields(side) {
  const fields = (side.fields ?? []).toSorted((a, b) => (b[3] === false) - (a[3] === false));
  return fields.slice(0, PREVIEW_LINES).map(([name, expected, actual, agrees]) => [name, preview(expected), preview(actual), agrees]);
}

function inputCell(row) {
  const images = row.images && el("div.pictures", row.images.slice(0, PREVIEW_LINES).map(thumbnail));
  return [images, keyedLines(row.input), row.tags.length > 0 && el("div", tagChips(row))];
}

function expectedCell(row) {
  const fields = firstFields(latest(row));
  const evidence = latest(row).status === "failed" && row.evidence?.map(([, text]) => text).join("\n");
  return [
    keyedLines(fields.length ? fields.map(([name, expected]) => [name, expected ?? "–"]) : row.truth),
    evidence && el("small.clamp", say("page.evidence", { text: preview(evidence) })),
  ];
}

function actualCell(row) {
  const fields = firstFields(latest(row));
  return clamped(fields.length ? fields.map((field) => keyed(field[0], actualValue(field))) : preview(latest(row).answer));
}

function whyCell(side) {
  if (!side.why) return null;
  return [el("div", side.errors.map((code) => codeChip(side, code))), clamped(preview(side.why.map(([, text]) => text).join("\n")))];
}

function sideCell(row, i) {
  const side = row.sides[i];
  const runs = marked(row.sides.map((each) => each.answer?.slice(0, PREVIEW * 5)))[i];
  // A long, equal opening would push the first difference out of sight.
  if (runs.length > 1 && runs[0]?.length > 100) runs[0] = `…${runs[0].slice(-60)}`;
  const why = side.why && el("small.clamp", preview(side.why[0][1]));
  return [el("div.standing", statusBadge(side), scoreText(side)), repeatsText(row, i), clamped(runs), why];
}

function nameCell(row) {
  return [
    el("div.standing", button(".open", row.name.slice(0, 80), () => open(row)), row.change ? changeBadge(row) : statusBadge(latest(row))),
    !row.change && scoreText(latest(row)),
    row.hasTranscript && button(".to-transcript", say("page.transcript"), () => open(row, { atTranscript: true })),
  ];
}

const hasTruth = rows.some((row) => row.truth.length || row.evidence || latest(row).fields);
const COLUMNS = [
  [say("column.id"), nameCell],
  [say("column.input"), inputCell],
  ...(hasTruth ? [[say("column.expected"), expectedCell]] : []),
  ...(rows[0]?.change
    ? rows[0].sides.map((_, i) => [runName(i), (row) => sideCell(row, i)])
    : [[say("column.actual"), actualCell], [say("column.why"), (row) => whyCell(latest(row))]]),
];

function tableRow(row) {
  const cells = COLUMNS.map(([label, content]) => {
    const cell = el("td", content(row));
    cell.dataset.label = label;
    return cell;
  });
  const line = el("tr", cells);
  line.dataset.place = row.place;
  line.onclick = (event) => event.target.closest("button") || String(getSelection()) || open(row);
  return line;
}

const pageCount = () => Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
const pageNumber = () => Math.min(Math.max(parseInt(view.get("page")) || 1, 1), pageCount());

function drawList() {
  matching = matchingRows();
  const page = pageNumber();
  byId("list").tBodies[0].replaceChildren(...matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(tableRow));
  byId("count").textContent = say("page.matching", { shown: matching.length, total: rows.length });
  byId("page").textContent = say("share", { part: page, whole: pageCount() });
  byId("previous").ariaDisabled = page === 1;
  byId("next").ariaDisabled = page === pageCount();
  byId("pager").hidden = pageCount() === 1;
  byId("no-match").hidden = matching.length > 0;
  byId("clear").hidden = !FILTERS.some((name) => view.get(name));
}

// The address

function remember(changes) {
  for (const [name, value] of Object.entries(changes)) value ? view.set(name, value) : view.delete(name);
  history.replaceState(null, "", `#${view}`);
}

function readAddress() {
  view = new URLSearchParams(location.hash.slice(1));
  for (const name of CONTROLS) byId(name).value = view.get(name) ?? "";
  drawList();
  if ([...CONTROLS, "page", "row"].some((name) => view.get(name))) jumpTo(byId("rows"));
  const row = view.has("row") && rows.find((each) => each.name === view.get("row"));
  row ? open(row) : dialog.close();
}

function jumpTo(section) {
  section.scrollIntoView();
  section.focus({ preventScroll: true });
}

// One row

let opened;
let opener;

function open(row, { atTranscript = false, from } = {}) {
  opened = row;
  opener = from;
  remember({ row: row.name });
  byId("detail-title").replaceChildren(say("row_title", { id: row.name }), " ", ...(row.change ? [changeBadge(row)] : tagChips(row)));
  byId("detail-body").replaceChildren(...detailOf(row));
  if (!dialog.open) dialog.showModal();
  byId("detail-body").focus();
  byId("detail-body").scrollTop = 0;
  if (atTranscript) byId("transcript").scrollIntoView();
}

dialog.onclose = () => {
  if (dialog.open) return;
  remember({ row: null });
  (opener ?? document.querySelector(`[data-place="${opened.place}"] .open`))?.focus();
};
dialog.onclick = (event) => event.target === dialog && dialog.close();
dialog.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const place = matching.indexOf(opened) + step;
  if (!matching[place] || event.altKey || event.metaKey || event.shiftKey) return;
  turnTo(Math.floor(place / PAGE_SIZE) + 1);
  open(matching[place]);
};
byId("close").onclick = () => dialog.close();

// Controls

function turnTo(page) {
  if (page === pageNumber() || page < 1 || page > pageCount()) return;
  remember({ page: page > 1 && page });
  drawList();
  byId("rows").scrollIntoView();
}

for (const name of CONTROLS) {
  byId(name).oninput = () => {
    remember({ [name]: byId(name).value, page: null });
    drawList();
  };
}
byId("previous").onclick = () => turnTo(pageNumber() - 1);
byId("next").onclick = () => turnTo(pageNumber() + 1);
byId("clear").onclick = () => {
  remember(Object.fromEntries([...FILTERS, "page"].map((name) => [name, null])));
  readAddress();
  byId("q").focus();
};
for (const link of document.querySelectorAll("a[data-jump]")) {
  link.onclick = (event) => {
    event.preventDefault();
    jumpTo(byId(link.hash.slice(1)));
  };
}
for (const link of document.querySelectorAll("a[data-filter]")) link.onclick = () => jumpTo(byId("rows"));
for (const cited of document.querySelectorAll("[data-case]")) {
  const row = worstFirst.find((each) => each.id === cited.dataset.case);
  cited.disabled = !row;
  cited.onclick = () => open(row, { from: cited });
}
addEventListener("hashchange", readAddress);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || dialog.open || event.target === byId("q")) return;
  event.preventDefault();
  byId("q").focus();
});

Object.keys(CHOICES).forEach(fillMenu);
byId("list").tHead.append(el("tr", COLUMNS.map(([label]) => el("th", label))));
document.body.classList.toggle("many", facts.sides.length > 3);
byId("left-out").textContent = say("page.left_out", { n: facts.total - rows.length });
byId("left-out").hidden = facts.total === rows.length;
readAddress();
