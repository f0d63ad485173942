// Two answers, with what only one of them has marked.

const MOST_DIFF_CELLS = 4e6;
const WORDS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|\d+(?:\.\d+)?|[\p{sc=Latin}\p{sc=Cyrillic}_]+|\s+|[^]/gu;
const LINES = /[^\n]*\n|[^\n]+/g;
const JSON_TOKENS = /"(?:[^"\\]|\\.)*"|[{}[\]:,]|[^\s"{}[\]:,]+/g;

/** JSON with a member a line, and keys in order if asked. Anything else as it stands. */
function laidOut(text, { sorted = false } = {}) {
  if (!/^\s*[{[]/.test(text)) return text;
  try {
    JSON.parse(text);
    // Values are copied as spelt: parsing would round a long number and drop a repeated key.
    return layOut(text.match(JSON_TOKENS).reverse(), "\n", sorted);
  } catch {
    return text;
  }
}

function layOut(tokens, indent, sorted) {
  const first = tokens.pop();
  if (first !== "{" && first !== "[") return first;
  const inner = indent.length < 40 ? `${indent}  ` : indent;
  const members = [];
  while (!["}", "]"].includes(tokens.at(-1))) {
    const key = first === "{" ? `${tokens.pop()}${tokens.pop()} ` : "";
    members.push(key + layOut(tokens, inner, sorted));
    if (tokens.at(-1) === ",") tokens.pop();
  }
  if (sorted && first === "{") members.sort();
  return first + (members.length ? inner + members.join(`,${inner}`) + indent : "") + tokens.pop();
}

/** Runs of [a's text, b's text]. The two are equal where the answers agree. */
function differences(a, b) {
  for (const pattern of [WORDS, LINES]) {
    const [left, right] = [a, b].map((text) => text.match(pattern) ?? []);
    let head = 0;
    while (head < left.length && left[head] === right[head]) head++;
    let tail = 0;
    while (head + tail < Math.min(left.length, right.length) && left.at(-1 - tail) === right.at(-1 - tail)) tail++;
    const [x, y] = [left, right].map((tokens) => tokens.slice(head, tokens.length - tail));
    if (x.length * y.length > MOST_DIFF_CELLS) continue;
    const [start, end] = [left.slice(0, head).join(""), left.slice(left.length - tail).join("")];
    return [[start, start], ...aligned(x, y), [end, end]];
  }
  return [[a, b]];
}

/** By the longest common subsequence. */
function aligned(x, y) {
  const width = y.length + 1;
  const common = new Uint16Array((x.length + 1) * width);
  for (let i = x.length - 1; i >= 0; i--) {
    for (let j = y.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = x[i] === y[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const runs = [];
  for (let i = 0, j = 0, wasSame = null; i < x.length || j < y.length; ) {
    const isSame = x[i] === y[j];
    if (isSame !== wasSame) runs.push(["", ""]);
    wasSame = isSame;
    const isLeft = j === y.length || (i < x.length && common[(i + 1) * width + j] >= common[i * width + j + 1]);
    if (isSame || isLeft) runs.at(-1)[0] += x[i++];
    if (isSame || !isLeft) runs.at(-1)[1] += y[j++];
  }
  return runs;
}

/** The nodes of each side's answer. One run's answer has nothing to be marked against. */
function marked(texts) {
  if (texts.length === 1 || texts.includes(undefined)) return texts.map((text) => [text]);
  if (texts.length > 2) return texts.map((text) => marked([texts[0], text])[1]);
  const runs = differences(...texts);
  return ["del", "ins"].map((tag, side) =>
    runs.filter((run) => run[side]).map((run) => (run[0] === run[1] ? run[side] : el(tag, run[side]))),
  );
}
