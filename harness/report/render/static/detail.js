// Everything about one row, for one run or for several side by side.

function detailOf(row) {
  // Each side is one of its run's repeats, and knows which of the row's transcripts is its own.
  let next = row.sides.length;
  const choices = row.sides.map((side, i) => (row.repeats?.[i] ?? [null]).map((other) => ({ ...(other ?? side), exchange: other ? next++ : i })));
  const sides = choices.map((repeats, i) => repeats.find((side) => side.exchange === i));
  const [body, standings] = [el("div"), sides.map(() => el("div.why"))];
  const draw = () => {
    standings.forEach((holder, i) => holder.replaceChildren(...standing(sides[i]).flat().filter(Boolean)));
    body.replaceChildren(...partsOf({ ...row, sides }));
  };
  const choose = (i, side) => ((sides[i] = side), draw());
  draw();
  return [perSide(row, (_, i) => [repeatsText(row, i), repeatSwitch(choices[i], sides[i], (side) => choose(i, side)), standings[i]]), body];
}

function partsOf(row) {
  const where = (key, title, content) => row.sides.some((side) => side[key]) && part(title, content());
  const question = [...row.input, ...(row.turns ?? [])];
  return [
    row.pick && part("page.pick.heading", el("p.standing", pickBadge(row), row.pick.note && el("small", row.pick.note)), lines(row.pick.lines)),
    row.labels && part("page.labels.heading", labelTable(row.labels.lines)),
    row.earlier && part("page.case_changes", caseChanges(row)),
    (question.length > 0 || row.images) && part("column.input", lines(question), row.images && pictures(row)),
    where("fields", "page.expected_actual", () => fieldTable(row)),
    row.evidence && part("column.evidence", lines(row.evidence)),
    where("calls", "page.calls", () => toolCalls(row)),
    row.sides.some((side) => side.answer != null) && answers(row),
    where("checks", "heading.checks", () => perSide(row, (side) => side.checks && checkTable(side.checks))),
    where("verdict", "heading.verdict", () => perSide(row, (side) => lines(side.verdict ?? []))),
    where("unreadable", "heading.unreadable", () => perSide(row, (side) => side.unreadable?.map((text) => el("pre", text)))),
    row.truth.length > 0 && part("column.ground_truth", lines(row.truth)),
    row.metadata.length > 0 && part("page.metadata", lines(row.metadata)),
    Object.assign(part("page.transcript", transcript(row)), { id: "transcript" }),
  ].filter(Boolean);
}

const perSide = (row, content) =>
  el("div.columns", row.sides.map((side, i) => el("div", row.sides.length > 1 && el("small", runName(i)), content(side, i))));
const part = (title, ...content) => el("section", el("h3", say(title)), content);
const lines = (pairs) => el("dl.lines", pairs.map(([key, text]) => [el("dt", key), el("dd", text)]));
const pictures = (row) =>
  el("div.pictures", row.images.map((image) => el("figure", thumbnail(image) ?? el("small", say("page.no_thumbnail")), el("figcaption", image[0]))));

const PICK_TONES = { a: "regressed", b: "fixed", split: "warn", unmeasured: "warn" };
const pickBadge = ({ pick }) => pick && badge(PICK_TONES[pick.status] ?? "quiet", say(`page.pick.${pick.status}`));
const LABEL_TONES = { agree: "quiet", disagree: "plain", unjudged: "warn" };
const labelBadge = ({ labels }) => labels && badge(LABEL_TONES[labels.status], say(`page.labels.${labels.status}`));

function repeatsText(row, i) {
  const statuses = row.repeats?.[i].map((other) => (other ?? row.sides[i]).status) ?? [];
  const [passed, failed] = ["passed", "failed"].map((wanted) => statuses.filter((status) => status === wanted).length);
  const [n, rest] = [passed + failed, statuses.length - passed - failed];
  return statuses.length > 1 && n > 0 && el("small", say(rest ? "page.repeats_in_part" : "page.repeats", { passed, n, rest }));
}

function repeatSwitch(repeats, first, choose) {
  const buttons = repeats.map((side, n) => {
    const text = say("page.repeat", { n });
    const onclick = () => {
      buttons.forEach((each, other) => (each.ariaPressed = other === n));
      choose(side);
    };
    const ariaLabel = say("labelled", { label: text, text: say(`status.${side.status}`) });
    return Object.assign(el(`button.${TONES[side.status]}`, text), { type: "button", ariaPressed: side === first, ariaLabel, onclick });
  });
  return repeats.length > 1 && el("div.repeats", buttons);
}

function standing(side) {
  const fault = facts.words[`page.fault.${side.status}`];
  return [
    el("p.standing", statusBadge(side), scoreText(side), side.latency && el("small", side.latency)),
    fault && el(`p.fault.${TONES[side.status]}`, fault),
    side.why?.map(([code, text]) => el("p", codeChip(side, code), " ", text)),
    side.scoring && el("p.remark", side.scoring),
  ];
}

const headed = (names, body) => el("table", el("thead", el("tr", names.map((name) => el("th", name)))), el("tbody", body));

function fieldTable(row) {
  const bySide = row.sides.map((side) => new Map(side.fields?.map((field) => [field[0], field])));
  const expected = new Map(row.sides.flatMap((side) => side.fields ?? []));
  const actualNames = bySide.length > 1 ? bySide.map((_, i) => runName(i)) : [say("column.actual")];
  const body = [...expected].map(([name, value]) =>
    el("tr", el("th", name), el("td", value ?? "–"), bySide.map((fields) => el("td", fields.has(name) && actualValue(fields.get(name))))),
  );
  return headed([say("column.field"), say("column.expected"), ...actualNames], body);
}

function checkTable(checks) {
  const body = checks.map(([name, value, passed, hits]) =>
    el("tr", el("th", name), el("td", passed === null ? value : badge(passed ? "good" : "bad", value), hits && el("small", hits))),
  );
  return el("table", el("tbody", body));
}

function labelTable(labels) {
  const body = labels.map(({ name, people, who, evaluator, agrees }) =>
    el("tr", el("th", name), el("td", people, who && el("small", who)), el("td", el(agrees === false ? "span.wrong" : "span", evaluator))),
  );
  return headed([say("column.check"), say("page.labels.people"), say("page.labels.evaluator")], body);
}

/** Of a case that is not the same in the two runs. */
function caseChanges(row) {
  const spelt = (version) => {
    const images = version.images?.map(([name, hash]) => [name, hash.slice(0, 8)]);
    const parts = { "column.input": [version.input, version.turns ?? [], images ?? []].flat(), "column.ground_truth": version.truth };
    const line = ([label, text]) => (label ? say("labelled", { label, text }) : text);
    return Object.entries(parts).flatMap(([title, pairs]) => (pairs.length ? [say(title), ...pairs.map(line)].join("\n  ") : [])).join("\n");
  };
  const nodes = marked([row.earlier, row].map(spelt));
  return perSide(row, (_, i) => el("pre", nodes[i]));
}

function toolCalls(row) {
  const nodes = marked(row.sides.map((side) => side.calls));
  return perSide(row, (side, i) => side.calls && el("pre", nodes[i]));
}

function answers(row) {
  const given = row.sides.map((side) => side.answer);
  const tidy = given.map((text) => text && laidOut(text, { sorted: given.length > 1 }));
  const holder = el("div");
  let isTidy = false;
  const toggle = button("", "", () => {
    isTidy = !isTidy;
    const texts = isTidy ? tidy : given;
    const nodes = marked(texts);
    toggle.textContent = say(isTidy ? "page.as_given" : "page.laid_out");
    holder.replaceChildren(perSide(row, (_, i) => texts[i] != null && el("pre.answer", texts[i] ? nodes[i] : say("page.empty"))));
  });
  toggle.onclick();
  toggle.hidden = tidy.every((text, i) => text === given[i]);
  return el("section", el("h3", say("column.answer"), toggle), holder);
}

function transcript(row) {
  if (!row.hasTranscript) return el("p.remark", say("page.no_transcript"));
  const holder = el("div");
  const message = ([role, title, text]) => el(`div.said.${role}`, el("small", title), el("pre", text));
  const draw = (exchanges) =>
    holder.append(exchanges ? perSide(row, (side) => exchanges[side.exchange].map(message)) : el("p.remark", say("page.transcript_left_out", { id: row.id })));
  source.transcript(row).then(draw, () => holder.append(el("p.note", say("page.unreachable"))));
  return holder;
}
