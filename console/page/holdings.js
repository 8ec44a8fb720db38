// What a player has now.
import { may, read } from "./api.js";
import { badge, card, el, joined, line, loading, word } from "./dom.js";
import { goods, moment, percent, units } from "./format.js";
import { address, itemLink, playerLink, transactionLink } from "./links.js";
import { allOf, searchableList } from "./lists.js";
import { assetName, nameAndId } from "./names.js";

const FIRST_TILES = 12;

function meter(value, max, label) {
  return el("progress", { value, max, "aria-label": label });
}

function fullAt(next, lacking, { every, amount }) {
  const full = new Date(Date.parse(next) + (Math.ceil(lacking / amount) - 1) * every * 1000).toJSON();
  return full && el("small", null, "full ", moment(full));
}

/** `chosen` is the asset or the pool that the page is about, if any. */
export function balanceTiles({ balance, onHold }, catalog, chosen) {
  const { account, balances, debts, next_regen: nextRegen } = balance;
  const tile = (asset) => {
    const [held, regen] = [balances[asset] ?? 0, catalog.assets[asset]?.regen];
    return el(
      "a",
      { class: debts[asset] ? "tile owing" : "tile", href: address("player", { account, asset }) },
      assetName(asset, "name"),
      el("strong", null, units(held), regen && el("small", null, ` / ${units(regen.up_to)}`)),
      regen && meter(held, regen.up_to, asset),
      nextRegen[asset] && el("small", null, "rises ", moment(nextRegen[asset])),
      nextRegen[asset] && regen && fullAt(nextRegen[asset], regen.up_to - held + (debts[asset] ?? 0), regen),
      onHold[asset] && el("small", null, `+ ${units(onHold[asset])} on hold`),
      debts[asset] && el("small", { class: "loss" }, `owes ${units(debts[asset])}`),
    );
  };
  const [wanted, pooled] = [catalog.pools[chosen] ?? [chosen], Object.values(catalog.pools).flat()];
  const rank = (asset) => {
    const { paid, regen } = catalog.assets[asset] ?? {};
    return [wanted.includes(asset), debts[asset], paid, pooled.includes(asset), regen, onHold[asset], true].findIndex(
      Boolean,
    );
  };
  const assets = [...new Set([balances, debts, onHold, nextRegen].flatMap(Object.keys))];
  return searchableList({
    name: "balances",
    first: FIRST_TILES,
    read: allOf(assets.sort((a, b) => rank(a) - rank(b) || (balances[b] ?? 0) - (balances[a] ?? 0))),
    textOf: (asset) => nameAndId("assets", asset),
    show: (rows) => el("div", { class: "tiles" }, rows.map(tile)),
    ifNone: "This player holds nothing.",
  });
}

export function expiringCard({ expiring }) {
  const lots = Object.entries(expiring).flatMap(([asset, list]) => list.map((lot) => ({ asset, ...lot })));
  return card(
    "Expiring",
    searchableList({
      name: "what expires",
      read: allOf(lots.sort((a, b) => Date.parse(a.at) - Date.parse(b.at))),
      textOf: ({ asset }) => asset,
      show: (rows) => rows.map(({ asset, amount, at }) => line([units(amount), " ", assetName(asset)], moment(at))),
      ifNone: "Nothing is due to lapse.",
    }),
  );
}

export function itemsCard(account, catalog) {
  if (!may("items")) return null;
  const show = (item) =>
    line(
      [assetName(item.asset), " ", item.bound && badge("bound")],
      itemLink(item.id),
      item.data ? word(item.data, "clipped") : null,
    );
  async function newest({ after, limit, scope }) {
    const { items, next } = await read(account, "items", { after, limit, asset: scope, newest_first: true });
    return { rows: items, next };
  }
  return card(
    "Items",
    searchableList({
      name: "items",
      read: newest,
      scopeOf: (query) => (catalog.assets[query.trim()]?.unique ? query.trim() : undefined),
      textOf: ({ asset, id, data }) => `${asset} ${id} ${data}`,
      show: (rows) => rows.map(show),
      ifNone: "No items.",
    }),
  );
}

export function holdsCard(account) {
  if (!may("holds")) return null;
  const show = (hold) => {
    const contents = [goods(hold.assets), ...hold.items.map((item) => [assetName(item.asset)])];
    const lapsed = Object.entries(hold.lapsed ?? {}).map(([asset, lots]) => [
      `${units(lots.reduce((total, { amount }) => total + amount, 0))} lapsed `,
      assetName(asset),
    ]);
    return line(
      [
        joined([...contents, ...lapsed].filter((part) => part.length !== 0)),
        hold.account === account ? hold.to && [" for ", playerLink(hold.to)] : [" from ", playerLink(hold.account)],
      ],
      hold.until ? ["until ", moment(hold.until)] : "no end",
      [hold.reason ? [word(hold.reason), " · "] : null, transactionLink(hold.account, hold.transaction)],
    );
  };
  async function oldest({ after, limit }) {
    const { holds, next } = await read(account, "holds", { after, limit });
    return { rows: holds, next };
  }
  return card(
    "Holds",
    searchableList({
      name: "holds",
      read: oldest,
      textOf: ({ account, to, reason, transaction, assets, items }) =>
        [
          account,
          to,
          reason,
          transaction,
          ...Object.keys(assets),
          ...items.flatMap(({ asset, id }) => [asset, id]),
        ].join(" "),
      show: (rows) => rows.map(show),
      ifNone: "No open holds.",
    }),
  );
}

export function pityCard(account, catalog) {
  const tables = Object.entries(catalog.tables ?? {}).filter(([, { pity }]) => pity);
  if (!may("odds") || tables.length === 0) return null;
  const show = ([table, { pity: rules }]) =>
    loading(async () => {
      const { odds, pity } = await read(account, "odds", { table });
      return rules.map(({ entry, counter, hard }) =>
        line([word(table), " › ", word(entry)], `${units(pity[counter] ?? 0)} of ${units(hard)}`, [
          meter(pity[counter] ?? 0, hard, counter),
          `next draw: ${percent(odds[entry])}`,
        ]),
      );
    });
  return card(
    "Pity",
    searchableList({ name: "tables", read: allOf(tables), textOf: ([table]) => table, show: (rows) => rows.map(show) }),
  );
}
