import { freezeButton, grantButton, resetButton, unfreezeButton } from "./actions.js";
import { may, readCatalog } from "./api.js";
import { badge, card, el, empty, loadInto, loading, pageTitle, word } from "./dom.js";
import { historyPanel } from "./history.js";
import { bagsCard, balanceTiles, boxesCard, expiringCard, holdsCard, itemsCard, pityCard } from "./holdings.js";
import { readHoldings } from "./lapses.js";
import { currentAddress } from "./links.js";
import { closedNote, downloadButton, mergeButton } from "./moves.js";
import { canBuyCard, limitsCard } from "./shop.js";
import { readStaffWrites, staffLine } from "./staff.js";
import { trendPanel } from "./trend.js";

/** Without the right to read the balance, it isn't known whether the account is frozen. */
function header(account, balance, catalog) {
  return pageTitle(
    "Player",
    [
      word(account),
      " ",
      balance?.frozen && badge(balance.frozen_all ? "frozen, also for grants and rewards" : "frozen", "bad"),
      Object.keys(balance?.debts ?? {}).length !== 0 && badge("in debt", "warn"),
      balance?.closed && badge("closed", "bad"),
      balance?.version === 0 && badge("has never had anything"),
    ],
    el(
      "div",
      { class: "buttons" },
      !balance?.closed && [
        grantButton(account, catalog),
        !balance?.frozen_all && freezeButton(account, balance?.frozen ?? false),
        (!balance || balance.frozen) && unfreezeButton(account),
        resetButton(account, catalog),
        mergeButton(account),
      ],
      downloadButton(account),
    ),
  );
}

function usualAsset(balance, catalog) {
  const held = Object.entries(balance?.balances ?? {}).filter(([asset]) => !catalog.assets[asset]?.regen);
  return (
    Object.keys(balance?.debts ?? {})[0] ?? held.sort(([, a], [, b]) => b - a)[0]?.[0] ?? Object.keys(catalog.assets)[0]
  );
}

function staffCard(account) {
  return loading(async () => {
    const writes = await readStaffWrites(account);
    return writes.length !== 0 && card("Staff lately", writes.map(staffLine));
  });
}

export async function playerView({ account }) {
  const { catalog } = await readCatalog();
  const first = readHoldings(account, catalog);
  const { balance } = await first;
  const hasPanels = may("history") && catalog.version !== 0;
  const panels = hasPanels ? [trendPanel(catalog, usualAsset(balance, catalog)), historyPanel(catalog)] : [];
  const tiles = el("section", { class: "balances", "aria-label": "Balances" });
  // The tiles are read anew with each filter, so that the totals add up to them.
  function follow(holdings) {
    const { fields } = currentAddress();
    if (balance) loadInto(tiles, async () => balanceTiles(await holdings, catalog, fields.chart ?? fields.asset));
    for (const panel of panels) panel.show(fields, holdings);
  }
  follow(first);
  return el(
    "div",
    { class: "player", onfollow: () => follow(readHoldings(account, catalog)) },
    header(account, balance, catalog),
    balance?.closed ? closedNote(balance) : balance && tiles,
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
        may("history") && staffCard(account),
        balance?.closed
          ? holdsCard(account)
          : [
              canBuyCard(account, catalog),
              limitsCard(account, catalog),
              balance && bagsCard(balance, catalog),
              balance && expiringCard(balance, catalog),
              holdsCard(account),
              itemsCard(account, catalog),
              boxesCard(account, catalog),
              pityCard(account, catalog),
            ],
      ),
    ),
  );
}
