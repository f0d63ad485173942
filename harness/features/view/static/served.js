// The source of rows for a page that the server gives. embedded.js has the same methods.

const source = (() => {
  const { source: address, pictures, case: caseAddress, caseText } = byId("news").dataset;

  async function ask(what, given) {
    const response = await fetch(`${address}/${what}?${new URLSearchParams(given)}`);
    if (!response.ok) throw new Error(response.statusText);
    return response.json();
  }

  const acrossRuns = el("a.across", caseText);
  byId("close").before(acrossRuns);
  new MutationObserver(() => (acrossRuns.href = `${caseAddress}?${new URLSearchParams({ id: opened.id })}`)).observe(byId("detail-title"), { childList: true });

  // The rows of a run in progress change under the reader, though never the one that is in use.
  addEventListener("refreshed", () => {
    if (!byId("news").matches(".running") || dialog.open || byId("rows").contains(document.activeElement)) return;
    shownFor = null;
    drawList();
  });

  return {
    list: (query) => ask("rows", { query: JSON.stringify(query) }),
    row: (name) => ask("row", { name }),
    transcript: (row) => ask("transcript", { place: row.place }),
    picture: (hash, { isLarge } = {}) => `${pictures}/pictures/${encodeURIComponent(hash)}${isLarge ? "" : "?small"}`,
  };
})();
