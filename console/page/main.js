// Signs an agent in, and shows the view that the address names.
import { hasToken, may, readCatalog, renewSession, session, signIn, signOut } from "./api.js";
import { catalogView } from "./catalog.js";
import { el, empty, field, fill, loadInto, problem, visible, word } from "./dom.js";
import { economyView } from "./economy.js";
import { itemView } from "./item.js";
import { address, currentAddress } from "./links.js";
import { knowsNames } from "./names.js";
import { clearPassing } from "./notices.js";
import { resume, stopSending } from "./outbox.js";
import { keepPlaces, returnToPlace } from "./place.js";
import { playerView } from "./player.js";
import { receiptView } from "./receipt.js";
import { homeView, searchView } from "./search.js";
import { transactionView } from "./transaction.js";

/** Each with the fields that it can't do without. */
const VIEWS = new Map([
  ["", [homeView]],
  ["find", [searchView, "q"]],
  ["player", [playerView, "account"]],
  ["catalog", [catalogView]],
  ["economy", [economyView]],
  ["transaction", [transactionView, "account", "id"]],
  ["receipt", [receiptView, "source"]],
  ["item", [itemView, "id"]],
]);

const [main, query, find, menu] = ["view", "query", "find", "menu"].map((id) => document.getElementById(id));
let shown = null;

function load() {
  const { view, fields } = (shown = currentAddress());
  const [show, ...needed] = VIEWS.get(view) ?? [];
  const isKnown = show && needed.every((name) => fields[name]);
  document.title = visible([fields[needed.at(-1)] ?? view, "Bursar"].filter(Boolean).join(" · "));
  loadInto(main, async () => {
    // The token's rights may have changed.
    await renewSession();
    document.getElementById("economy").hidden = !may("economy");
    // The other views read the catalog themselves, or name nothing of it.
    if (["transaction", "receipt", "item"].includes(view) && !knowsNames()) await readCatalog();
    return isKnown ? show(fields) : empty("There is no such page.");
  });
}

function navigate() {
  if (!session) return;
  document.querySelector("dialog")?.close();
  const { view, fields } = currentAddress();
  const player = main.querySelector(".player");
  // A filter or a page of the same player leaves the rest, and the focus, where they are.
  if (player && view === "player" && fields.account === shown.fields.account) {
    player.dispatchEvent(new Event("follow"));
  } else {
    clearPassing();
    fill(main);
    (view === "" ? query : main).focus();
    scrollTo(0, 0);
    load();
  }
  returnToPlace();
}

function enter() {
  fill(document.getElementById("agent"), word(session.name ?? "full access"));
  find.hidden = menu.hidden = false;
  fill(main);
  navigate();
  resume();
}

function askForToken(why) {
  find.hidden = menu.hidden = true;
  document.title = "Bursar";
  document.querySelector("dialog")?.close();
  fill(document.getElementById("notices"));
  fill(document.getElementById("agent"));
  query.value = "";
  shown = null;
  stopSending();
  // It has no name, so no submission of the form could put it in a URL.
  const token = el("input", { type: "password", required: true, autocomplete: "off" });
  const complaint = el("div", null, why ? problem(new Error(why)) : null);
  function submit(event) {
    event.preventDefault();
    signIn(token.value.trim()).then(enter, (failure) => fill(complaint, problem(failure)));
  }
  const form = el(
    "form",
    { class: "card sign-in", onsubmit: submit },
    el("h1", null, "Support console"),
    field("Token", token, "It is kept in this tab only."),
    complaint,
    el("button", { class: "primary" }, "Sign in"),
  );
  fill(main, form);
  // So that no view which is still loading takes its place.
  loadInto(main, async () => form);
  setTimeout(() => token.focus());
}

find.addEventListener("submit", (event) => {
  event.preventDefault();
  const wanted = address("find", { q: query.value.trim() });
  if (query.value.trim() === "") return;
  if (location.hash === wanted) navigate();
  else location.hash = wanted;
});
document.getElementById("sign-out").addEventListener("click", () => {
  signOut();
  // The next agent starts at the home page.
  history.replaceState(null, "", "#/");
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || !session || event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  query.focus();
  query.select();
});
addEventListener("hashchange", navigate);
addEventListener("settled", () => session && load());
addEventListener("signed-out", (event) => askForToken(event.detail));

keepPlaces();
if (hasToken()) {
  loadInto(main, () =>
    renewSession().then(enter, (failure) => {
      if (failure.code !== 401) throw failure;
      signOut("Your token no longer works.");
    }),
  );
} else {
  askForToken();
}
