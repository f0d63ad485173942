// Users' text reaches the page only as text nodes, through `el`.

const byId = (id) => document.getElementById(id);
const readData = (id) => JSON.parse(byId(id).textContent);
const facts = readData("facts");

const TONES = {
  passed: "good", failed: "bad", agent_error: "warn", evaluator_error: "unjudged", pending: "quiet",
  fixed: "fixed", regressed: "regressed", split: "warn", different: "plain", same: "quiet",
  improved: "fixed", unmeasured: "warn", changed: "warn", only_a: "warn", only_b: "warn",
};

/** `el("td.figure", child, [more])`. Children that are null or false are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

/** As `Words` does it: `{n:row|rows}` is the first word where n is 1. */
function say(key, given = {}) {
  return facts.words[key].replace(/\{(\w+):?([^}]*)\}/g, (_, name, forms) =>
    forms.includes("|") ? forms.split("|")[given[name] === 1 ? 0 : 1] : given[name].toLocaleString("en"),
  );
}

function button(selector, text, action) {
  return Object.assign(el(`button.link${selector}`, text), { type: "button", onclick: action });
}

const badge = (tone, text) => el(`span.badge.${tone}`, text);
const statusBadge = (side) => badge(TONES[side.status], say(`status.${side.status}`));
const changeBadge = (row) => badge(TONES[row.change], say(`page.${row.change}`));
const tagChips = (row) => row.tags.map((tag) => el("span.tag", tag));
const codeChip = (side, code) => el(`span.code.${TONES[side.status]}`, facts.words[`page.code.${code}`] ?? code);
const runName = (index) => facts.sides[index] ?? say(index ? "page.run_b" : "page.run_a");
const scoreText = ({ score, status }) =>
  score != null && el("small", score === 1 && status === "failed" ? say("page.score_apart") : `${say("column.score")} ${shortOfOne(score)}`);
/** Only a full score reads as 1. */
const shortOfOne = (score) => (score < 1 ? Math.min(+score.toFixed(2), 0.99) : score);

/** Null where the page had no room for the image, or it could not be read. */
function thumbnail([name, hash]) {
  const src = source.picture(hash);
  if (!src) return null;
  const enlarge = () => {
    const large = Object.assign(el("img"), { src: source.picture(hash, { isLarge: true }), alt: name });
    byId("enlarged").firstChild.replaceChildren(large, el("figcaption", name));
    byId("enlarged").showModal();
  };
  return Object.assign(button(".picture", Object.assign(el("img"), { src, alt: name }), enlarge), { title: say("page.enlarge") });
}
byId("enlarged").onclick = () => byId("enlarged").close();

function actualValue([, , actual, agrees]) {
  return el(agrees === false ? "span.wrong" : "span", actual ?? say("absent"));
}

/** Case and width make no difference to a search. */
const folded = (text) => text.normalize("NFKC").toLowerCase();
