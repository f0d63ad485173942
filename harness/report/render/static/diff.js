// Two texts, with the words that only one of them has marked.

const MOST_EDITS = 3000;
const MOST_EDITS_IN_LIST = 800;
const CONTEXT = 40;
// Chinese and Japanese go by the character, as an edit moves the bounds of their words.
const PIECES = /\s+|[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]\p{M}*|[^\s\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+/gu;
const FENCED = /^( *(`{3,}|~{3,})[^\n`]*\n)([^]*?)(\n *\2)/gm;
const JSON_TOKENS = /"(?:[^"\\]|\\.)*"|[{}[\]:,]|[^\s"{}[\]:,]+/g;

/** JSON, bare or in a fence, with a member a line, and keys in order if asked. Anything else as it stands. */
function laidOut(text, { sorted = false } = {}) {
  const tidy = (json) => {
    if (!/^\s*[{[]/.test(json)) return json;
    try {
      JSON.parse(json);
      // Values are copied as spelt: parsing would round a long number and drop a repeated key.
      return layOut(json.match(JSON_TOKENS).reverse(), "\n", sorted);
    } catch {
      return json;
    }
  };
  return tidy(text).replace(FENCED, (_, opening, fence, inside, closing) => opening + tidy(inside) + closing);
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

let segmenter;

/** Words, signs and whole emoji. A segmenter is slow, so it gets only the pieces that may hold several. */
function wordsOf(text) {
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  const cut = (piece) => Array.from(segmenter.segment(piece), (each) => each.segment);
  return (text.match(PIECES) ?? []).flatMap((piece) => (/^(.|\w+|\s+)$/.test(piece) ? piece : cut(piece)));
}

/** Runs of [a's text, b's text], which are by turns equal and not. The first and the last are equal, and may be empty. */
function differences(a, b, mostEdits = MOST_EDITS) {
  if (a === b) return [[a, b]];
  const numbers = new Map();
  const words = [a, b].map(wordsOf);
  const [x, y] = words.map((side) => Int32Array.from(side, (word) => numbers.get(word) ?? numbers.set(word, numbers.size).size - 1));
  const runs = [["", ""]];
  let [i, j] = [0, 0];
  for (const [nextI, nextJ, length] of commonRuns(x, y, mostEdits)) {
    const edit = [words[0].slice(i, nextI).join(""), words[1].slice(j, nextJ).join("")];
    const same = words[0].slice(nextI, nextI + length).join("");
    [i, j] = [nextI + length, nextJ + length];
    if (!edit[0] && !edit[1]) runs.push(runs.pop().map((text) => text + same));
    // Words changed in a row are one mark, with the spaces between them.
    else if (runs.length > 1 && /^ *$/.test(runs.at(-1)[0])) {
      const [before, gap] = runs.splice(-2);
      runs.push(edit.map((text, side) => before[side] + gap[side] + text), [same, same]);
    } else runs.push(edit, [same, same]);
  }
  return runs;
}

/** [place in x, place in y, length] of what the two share, in order, and last of their common end. */
function commonRuns(x, y, mostEdits) {
  let [n, m] = [x.length, y.length];
  while (n && m && x[n - 1] === y[m - 1]) n--, m--;
  const found = [];
  for (let i = 0, j = 0; i < n && j < m; ) {
    const path = shortestEdit(x.subarray(i, n), y.subarray(j, m), mostEdits);
    found.push(...path.filter((run) => run[2]).map(([atX, atY, length]) => [i + atX, j + atY, length]));
    const [atX, atY, length] = path.at(-1);
    [i, j] = [i + atX + length, j + atY + length];
    // Short of their end, these are different texts, and a longer search would find only chance matches.
    if (atX + atY + 2 * length < 4 * mostEdits) break;
  }
  return [...found, [n, m, x.length - n]];
}

/** Myers's search, whose cost grows with the edits and not with the text. After too many it gives the path that got furthest. */
function shortestEdit(x, y, mostEdits) {
  // reached[d][k] is the furthest place in x after d edits, of which k dropped a word of x. -1 is off the edge.
  const reached = [];
  const byDropping = (before, k) => (k > 0 && before[k - 1] >= 0 && before[k - 1] < x.length ? before[k - 1] + 1 : -1);
  const byAdding = (before, d, k) => (k < d && before[k] + d - 2 * k <= y.length ? before[k] : -1);
  const start = (before, d, k) => (d ? Math.max(byDropping(before, k), byAdding(before, d, k)) : 0);
  let [furthest, bestD, bestK] = [-1, 0, 0];
  for (let d = 0; d <= mostEdits && furthest < x.length + y.length; d++) {
    const [before, now] = [reached.at(-1), (reached[d] = new Int32Array(d + 1))];
    for (let k = 0; k <= d; k++) {
      let i = start(before, d, k);
      let j = i + d - 2 * k;
      while (i >= 0 && i < x.length && j < y.length && x[i] === y[j]) i++, j++;
      now[k] = i;
      if (i >= 0 && i + j > furthest) [furthest, bestD, bestK] = [i + j, d, k];
    }
  }
  const path = [];
  for (let d = bestD, k = bestK; d >= 0; d--) {
    const i = start(reached[d - 1], d, k);
    path.push([i, i + d - 2 * k, reached[d][k] - i]);
    if (d && byDropping(reached[d - 1], k) === i) k--;
  }
  return path.reverse();
}

/** The nodes of each side's text. Several are each held against the first. One alone has nothing to be marked against. */
function marked(texts, mostEdits = MOST_EDITS, kept = (runs) => runs) {
  if (texts.length > 2) return texts.map((text) => marked([texts[0], text], mostEdits, kept)[1]);
  if (texts.length === 1 || texts.some((text) => text == null)) return texts.map((text) => kept([[text ?? ""]])[0]);
  const runs = kept(differences(...texts, mostEdits));
  return ["del", "ins"].map((tag, side) => runs.flatMap((run, n) => (!run[side] ? [] : n % 2 ? el(tag, run[side]) : run[side])));
}

/** As `marked`, for a cell of the list: the first few differences, and the words around them. */
function excerpts(texts) {
  const start = (text, most) => (text.length > most ? `${text.slice(0, most).replace(/[\ud800-\udbff]$/, "")}…` : text);
  const end = (text) => text.slice(-CONTEXT).replace(/^[\udc00-\udfff]|^\w+ /, "");
  const around = (text, n) => (text.length <= 2 * CONTEXT ? text : `${n ? start(text, CONTEXT) : "…"}${end(text)}`);
  return marked(texts, MOST_EDITS_IN_LIST, (runs) =>
    runs.slice(0, 21).map((run, n) => run.map((text) => (n % 2 || n === runs.length - 1 ? start(text, 10 * CONTEXT) : around(text, n)))),
  );
}

/** In a prompt's diff, the lines that replace others are held against them. */
function markPrompts(root) {
  for (const first of root.querySelectorAll(".diff > del:not(del + del)")) {
    const lines = { DEL: [], INS: [] };
    let line = first;
    for (const tag of ["DEL", "INS"]) for (; line?.tagName === tag; line = line.nextElementSibling) lines[tag].push(line);
    if (!lines.INS.length) continue;
    const sides = Object.values(lines);
    const runs = differences(...sides.map((side) => side.map((each) => each.textContent.slice(1)).join("\n")));
    sides.forEach((side, i) => {
      for (const each of side) each.replaceChildren(each.textContent[0]), each.classList.add("edited");
      let at = 0;
      runs.forEach((run, n) => run[i].split("\n").forEach((text, isNext) => side[isNext ? ++at : at].append(n % 2 && text ? el("mark", text) : text)));
    });
  }
}

markPrompts(document);
