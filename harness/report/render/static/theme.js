// Light or dark. It follows the system until the reader chooses, and the browser keeps that choice.

{
  const root = document.documentElement;
  const withStorage = (use) => {
    try {
      use(localStorage);
    } catch {
      // A browser may deny a file its storage. The page's entry in the history still outlives a reload.
    }
  };
  let kept = history.state?.theme;
  withStorage((storage) => (kept = storage.getItem("harness-theme")));
  if (kept) root.dataset.theme = kept;

  byId("theme").onclick = () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const theme = (root.dataset.theme = isDark ? "light" : "dark");
    history.replaceState({ ...history.state, theme }, "");
    withStorage((storage) => storage.setItem("harness-theme", theme));
  };
}
