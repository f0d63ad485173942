// Everything about one row, for one run or for several side by side.

function detailOf(row) {
  const isPair = row.sides.length > 1;
  const perSide = (content) =>
    el("div.columns", row.sides.map((side, i) => el("div", isPair && el("small", runName(i)), content(side, i))));
  const where = (key, title, content) => row.sides.some((side) => side[key]) && part(title, content());
  return [
    perSide((side, i) => [standing(side), repeatsText(row, i)]),
    (row.input.length > 0 || row.images) && part("column.input", lines(row.input), row.images && pictures(row)),
    where("fields", "page.expected_actual", () => fieldTable(row)),
    row.evidence && part("column.evidence", lines(row.evidence)),
    row.sides.some((side) => side.answer != null) && answers(row, perSide),
    where("checks", "heading.checks", () => perSide((side) => side.checks && checkTable(side.checks))),
    where("verdict", "heading.verdict", () => perSide((side) => lines(side.verdict ?? []))),
    where("unreadable", "heading.unreadable", () => perSide((side) => side.unreadable?.map((text) => el("pre", text)))),
    row.truth.length > 0 && part("column.ground_truth", lines(row.truth)),
    row.metadata.length > 0 && part("page.metadata", lines(row.metadata)),
    Object.assign(part("page.transcript", transcript(row, perSide)), { id: "transcript" }),
  ].filter(Boolean);
}

const part = (title, ...content) => el("section", el("h3", say(title)), content);
const lines = (pairs) => el("dl.lines", pairs.map(([key, text]) => [el("dt", key), el("dd", text)]));
const pictures = (row) =>
  el("div.pictures", row.images.map((image) => el("figure", thumbnail(image) ?? el("small", say("page.no_thumbnail")), el("figcaption", image[0]))));

function standing(side) {
  return [
    el("p.standing", statusBadge(side), scoreText(side), side.latency && el("small", side.latency)),
    side.why?.map(([code, text]) => el("p", codeChip(side, code), " ", text)),
    side.scoring && el("p.remark", side.scoring),
  ];
}

function fieldTable(row) {
  const bySide = row.sides.map((side) => new Map(side.fields?.map((field) => [field[0], field])));
  const expected = new Map(row.sides.flatMap((side) => side.fields ?? []));
  const actualNames = bySide.length > 1 ? bySide.map((_, i) => runName(i)) : [say("column.actual")];
  const header = [say("column.field"), say("column.expected"), ...actualNames].map((name) => el("th", name));
  const body = [...expected].map(([name, value]) =>
    el("tr", el("th", name), el("td", value ?? "–"), bySide.map((fields) => el("td", fields.has(name) && actualValue(fields.get(name))))),
  );
  return el("table", el("thead", el("tr", header)), el("tbody", body));
}

function checkTable(checks) {
  const body = checks.map(([name, value, passed, hits]) =>
    el("tr", el("th", name), el("td", passed === null ? value : badge(passed ? "good" : "bad", value), hits && el("small", hits))),
  );
  return el("table", el("tbody", body));
}

function answers(row, perSide) {
  const given = row.sides.map((side) => side.answer);
  const tidy = given.map((text) => text && laidOut(text, { sorted: given.length > 1 }));
  const holder = el("div");
  let isTidy = false;
  const toggle = button("", "", () => {
    isTidy = !isTidy;
    const texts = isTidy ? tidy : given;
    const nodes = marked(texts);
    toggle.textContent = say(isTidy ? "page.as_given" : "page.laid_out");
    holder.replaceChildren(perSide((_, i) => texts[i] != null && el("pre.answer", texts[i] ? nodes[i] : say("page.empty"))));
  });
  toggle.onclick();
  toggle.hidden = tidy.every((text, i) => text === given[i]);
  return el("section", el("h3", say("column.answer"), toggle), holder);
}

function transcript(row, perSide) {
  if (!row.hasTranscript) return el("p.remark", say("page.no_transcript"));
  const holder = el("div");
  const message = ([role, title, text]) => el(`div.said.${role}`, el("small", title), el("pre", text));
  const draw = (exchanges) =>
    holder.append(exchanges ? perSide((_, i) => exchanges[i].map(message)) : el("p.remark", say("page.transcript_left_out", { id: row.id })));
  source.transcript(row).then(draw, () => holder.append(el("p.note", say("page.unreachable"))));
  return holder;
}
