// A view loads after the browser has given up on restoring its place, so Back needs some help.

export function wasOpen(transaction) {
  return history.state?.open.includes(transaction) ?? false;
}

export function listAsLeft(name) {
  return history.state?.lists?.[name];
}

export function rememberPlace() {
  const open = [...document.querySelectorAll(".transaction[open]")].map((row) => row.dataset.id);
  const shown = [...document.querySelectorAll("main [data-list]")];
  const lists = Object.fromEntries(shown.map(({ dataset }) => [dataset.list, JSON.parse(dataset.state)]));
  history.replaceState({ open, lists, top: scrollY }, "");
}

export function keepPlaces() {
  history.scrollRestoration = "manual";
  for (const leaving of ["click", "submit", "change"]) addEventListener(leaving, rememberPlace, { capture: true });
}

/** Once all of the view has loaded. */
export function returnToPlace() {
  const { state } = history;
  const { hash } = location;
  (function whenLoaded() {
    if (!state || location.hash !== hash) return;
    if (document.querySelector("[aria-busy]")) requestAnimationFrame(whenLoaded);
    else scrollTo(0, state.top);
  })();
}
