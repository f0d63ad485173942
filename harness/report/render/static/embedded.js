// The source of rows for a page that carries them. A server's page has another with the same methods.

const source = (() => {
  const MOST_CHOICES = 200;
  const rows = readData("row-data");
  const worstFirst = rows.toSorted((a, b) => a.rank - b.rank);
  const steps = new Map(readData("index-data").map(([name, values]) => [name, new Map(values)]));
  const searchTexts = new Map();
  let transcripts, pictures;

  const transcriptOf = (row) => (transcripts ??= new Map(readData("transcript-data"))).get(row.place);

  /** By place, how often the row is counted. */
  function timesOf([name, value]) {
    const times = new Map();
    let place = 0;
    for (const step of steps.get(name)?.get(value) ?? []) times.set((place += step), (times.get(place) ?? 0) + 1);
    return times;
  }

  function textsOf(value) {
    if (value === null || typeof value !== "object") return typeof value === "string" ? [value] : [];
    return Object.entries(value).flatMap(([key, inner]) => (facts.unsearched.includes(key) ? [] : textsOf(inner)));
  }

  /** records.py has the same rule. */
  function searchText(row) {
    if (!searchTexts.has(row)) {
      const said = (transcriptOf(row) ?? []).flat().map((message) => message[2]);
      searchTexts.set(row, folded([...textsOf(row), ...said].join("\n")));
    }
    return searchTexts.get(row);
  }

  function found(q, order, ranked) {
    let ordered = order === "dataset" ? rows : worstFirst;
    if (ranked && order !== "dataset") {
      const ranks = new Map([...timesOf(ranked).keys()].map((place, i) => [place, i]));
      ordered = ordered.toSorted((a, b) => (ranks.get(a.place) ?? 0) - (ranks.get(b.place) ?? 0));
    }
    const sought = folded(q).trim();
    if (!sought) return ordered;
    const terms = sought.split(/\s+/);
    const holding = ordered.filter((row) => terms.every((term) => searchText(row).includes(term)));
    const isExact = (row) => folded(row.id) === sought || folded(row.name) === sought;
    return [...holding.filter(isExact), ...holding.filter((row) => !isExact(row))];
  }

  function choices(name, among, find) {
    const places = new Set(among.map((row) => row.place));
    const counted = [...steps.get(name).keys()]
      .filter((value) => folded(value).includes(folded(find).trim()))
      .map((value) => [value, [...timesOf([name, value]).keys()].filter((place) => places.has(place)).length])
      .filter(([, n]) => n > 0)
      .sort((a, b) => b[1] - a[1]);
    return { values: counted.slice(0, MOST_CHOICES), more: Math.max(counted.length - MOST_CHOICES, 0) };
  }

  function itemsIn(matching, { pair, isOnceACase }) {
    const [times, sums] = [timesOf(pair), new Map()];
    for (const row of matching) {
      const key = isOnceACase ? row.id : row.place;
      sums.set(key, Math.max(sums.get(key) ?? 0, times.get(row.place)));
    }
    return [...sums.values()].reduce((a, b) => a + b, 0);
  }

  return {
    async list({ chosen, q, order, ranked, counted, start, size, menus }) {
      const candidates = found(q, order, ranked);
      const held = chosen.map((pair) => [pair[0], timesOf(pair)]);
      const without = (name) => candidates.filter((row) => held.every(([other, times]) => other === name || times.has(row.place)));
      const matching = without(null);
      return {
        rows: matching.slice(start, start + size),
        matching: matching.length,
        cases: new Set(matching.map((row) => row.id)).size,
        items: counted && itemsIn(matching, counted),
        menus: menus.map(([name, find]) => choices(name, without(name), find)),
      };
    },
    row: async (name) => rows.find((row) => row.name === name) ?? worstFirst.find((row) => row.id === name),
    transcript: async (row) => transcriptOf(row),
    picture: (hash) => (pictures ??= new Map(readData("image-data"))).get(hash),
    /** Fewer than the run has, if the page is full. */
    listed: rows.length,
  };
})();
