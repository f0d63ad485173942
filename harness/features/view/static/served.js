// The source of rows for a page that the server gives. embedded.js has the same methods.

const source = (() => {
  const { source: address, pictures } = byId("news").dataset;

  async function ask(what, given) {
    const response = await fetch(`${address}/${what}?${new URLSearchParams(given)}`);
    if (!response.ok) throw new Error(response.statusText);
    return response.json();
  }

  byId("q").maxLength = 400;

  const links = [...byId("of-case").content.children];
  byId("close").before(...links);
  new MutationObserver(() => {
    for (const link of links) {
      link.search = new URLSearchParams({ [link.dataset.key]: opened.id });
      link.hidden = "needsTruth" in link.dataset && !opened.truth.length;
    }
  }).observe(byId("detail-title"), { childList: true });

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
