import { freezeButton, grantButton, resetButton, unfreezeButton } from "./actions.js";
import { may, read, readCatalog } from "./api.js";
import { badge, el, empty, word } from "./dom.js";
import { historyPanel } from "./history.js";
import { balanceTiles, expiringCard, holdsCard, itemsCard, limitsCard, pityCard } from "./holdings.js";
import { currentAddress } from "./links.js";
import { trendPanel } from "./trend.js";

/** Without the right to read the balance, it isn't known whether the account is frozen. */
function header(account, balance, catalog) {
  return el(
    "div",
    { class: "title" },
    el(
      "div",
      null,
      el("p", { class: "kind" }, "Player"),
      el(
        "h1",
        null,
        word(account),
        " ",
        balance?.frozen && badge(balance.frozen_all ? "frozen, also for grants and rewards" : "frozen", "bad"),
        Object.keys(balance?.debts ?? {}).length !== 0 && badge("in debt", "warn"),
        balance?.version === 0 && badge("has never had anything"),
      ),
    ),
    el(
      "div",
      { class: "buttons" },
      grantButton(account, catalog, balance),
      !balance?.frozen_all && freezeButton(account, balance?.frozen ?? false),
      (!balance || balance.frozen) && unfreezeButton(account),
      resetButton(account, catalog),
    ),
  );
}

function usualAsset(balance, catalog) {
  const held = Object.entries(balance?.balances ?? {}).filter(([asset]) => !catalog.assets[asset]?.regen);
  return (
    Object.keys(balance?.debts ?? {})[0] ?? held.sort(([, a], [, b]) => b - a)[0]?.[0] ?? Object.keys(catalog.assets)[0]
  );
}

export async function playerView({ account }) {
  const [balance, { catalog }] = await Promise.all([may("balance") ? read(account, "balance") : null, readCatalog()]);
  const hasPanels = may("history") && catalog.version !== 0;
  const panels = hasPanels ? [trendPanel(catalog, usualAsset(balance, catalog)), historyPanel(catalog)] : [];
  const follow = () => panels.forEach((panel) => panel.show(currentAddress().fields));
  follow();
  return el(
    "div",
    { class: "player", onfollow: follow },
    header(account, balance, catalog),
    balance && balanceTiles(balance, catalog),
    el(
      "div",
      { class: "columns" },
      el(
        "div",
        null,
        panels.map((panel) => panel.node),
        !may("history") && empty("Your token can't read histories."),
      ),
      el(
        "aside",
        null,
        balance && expiringCard(balance),
        holdsCard(account),
        itemsCard(account),
        limitsCard(account, catalog),
        pityCard(account, catalog),
      ),
    ),
  );
}
