// One line of the list of rows.

const PREVIEW = 400;
const PREVIEW_LINES = 4;

/** Of a leaderboard's runs, the leader. */
const latest = (row) => row.sides.at(facts.sides.length ? 0 : -1);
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
  return [images, keyedLines([...row.input, ...(row.turns ?? [])]), row.tags.length > 0 && el("div", tagChips(row))];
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
  const { answer, calls } = latest(row);
  return [
    clamped(fields.length ? fields.map((field) => keyed(field[0], actualValue(field))) : preview(answer)),
    calls && el("small.clamp.calls", preview(calls)),
  ];
}

function whyCell(side) {
  if (!side.why) return null;
  return [el("div", side.errors.map((code) => codeChip(side, code))), clamped(preview(side.why.map(([, text]) => text).join("\n")))];
}

const excerptsByRow = new WeakMap();

function sideCell(row, i) {
  const side = row.sides[i];
  const said = ({ answer, calls }) => (calls ? `${calls}\n${answer}` : answer);
  if (!excerptsByRow.has(row)) excerptsByRow.set(row, excerpts(row.sides.map(said)));
  const why = side.why && el("small.clamp", preview(side.why[0][1]));
  return [el("div.standing", statusBadge(side), scoreText(side)), repeatsText(row, i), clamped(excerptsByRow.get(row)[i]), why];
}

function nameCell(row) {
  return [
    el("div.standing", button(".open", row.name.slice(0, 80), () => open(row)), row.change ? changeBadge(row) : statusBadge(latest(row))),
    !row.change && scoreText(latest(row)),
    row.pick && row.pick.status !== "identical" && el("div", pickBadge(row)),
    row.labels && el("div", labelBadge(row)),
    row.hasTranscript && button(".to-transcript", say("page.transcript"), () => open(row, { atTranscript: true })),
  ];
}

const COLUMNS = [
  [say("column.id"), nameCell],
  [say("column.input"), inputCell],
  ...(facts.hasTruth ? [[say("column.expected"), expectedCell]] : []),
  ...(facts.sideCount > 1
    ? Array.from({ length: facts.sideCount }, (_, i) => [runName(i), (row) => sideCell(row, i)])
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
