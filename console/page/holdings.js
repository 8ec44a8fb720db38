// What a player has now.
import { resetButton } from "./actions.js";
import { may, read } from "./api.js";
import { badge, card, el, joined, line, loading, word } from "./dom.js";
import { counted, goods, moment, percent, rentedUntil, units } from "./format.js";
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

/** How far an asset regenerates for a player with these balances. */
function upToOf({ regen, max = Number.MAX_SAFE_INTEGER }, balances) {
  const added = regen.plus ? (balances[regen.plus] ?? 0) : 0;
  return Math.max(regen.up_to, Math.min(regen.up_to + added, max));
}

function raisedBy(plus, base, total) {
  return total > base && [`${units(base)} + ${units(total - base)} from `, assetName(plus)];
}

/** `chosen` is the asset or the pool that the page is about, if any. */
export function balanceTiles({ balance, onHold }, catalog, chosen) {
  const { account, balances, debts, next_regen: nextRegen } = balance;
  const tile = (asset) => {
    const [held, regen] = [balances[asset] ?? 0, catalog.assets[asset]?.regen];
    const upTo = regen && upToOf(catalog.assets[asset], balances);
    const raised = regen && raisedBy(regen.plus, regen.up_to, upTo);
    return el(
      "a",
      { class: debts[asset] ? "tile owing" : "tile", href: address("player", { account, asset }) },
      assetName(asset, "name"),
      el("strong", null, units(held), regen && el("small", null, ` / ${units(upTo)}`)),
      regen && meter(held, upTo, asset),
      raised && el("small", null, raised),
      nextRegen[asset] && el("small", null, "rises ", moment(nextRegen[asset])),
      nextRegen[asset] && regen && fullAt(nextRegen[asset], upTo - held + (debts[asset] ?? 0), regen),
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

export function expiringCard({ expiring, balances }, catalog) {
  const hasItems = Object.keys(balances).some((asset) => catalog.assets[asset]?.unique);
  const lots = Object.entries(expiring).flatMap(([asset, list]) => list.map((lot) => ({ asset, ...lot })));
  return card(
    "Expiring",
    searchableList({
      name: "what expires",
      read: allOf(lots.sort((a, b) => Date.parse(a.at) - Date.parse(b.at))),
      textOf: ({ asset }) => asset,
      show: (rows) => rows.map(({ asset, amount, at }) => line([units(amount), " ", assetName(asset)], moment(at))),
      ifNone: hasItems ? "Nothing is due to lapse, but for any rentals under Items." : "Nothing is due to lapse.",
    }),
  );
}

export function bagsCard({ bags }, catalog) {
  if (!bags) return null;
  const show = ([id, { used, slots }]) => {
    const terms = catalog.bags?.[id];
    return line(
      [
        word(id),
        " ",
        used === slots && badge("full", "warn"),
        used > slots && badge(`${units(used - slots)} over`, "bad"),
      ],
      `${units(used)} of ${counted(slots, "slot")}`,
      [meter(used, slots, id), terms?.plus && raisedBy(terms.plus, terms.slots, slots)],
    );
  };
  const free = ([, { used, slots }]) => slots - used;
  return card(
    "Bags",
    searchableList({
      name: "bags",
      read: allOf(Object.entries(bags).sort((a, b) => free(a) - free(b))),
      textOf: ([id]) => id,
      show: (rows) => rows.map(show),
    }),
  );
}

export function itemsCard(account, catalog) {
  if (!may("items")) return null;
  const show = (item) =>
    line(
      [assetName(item.asset), " ", item.bound && badge("bound")],
      itemLink(item.id),
      (item.until || item.data !== "") && [
        item.until && ["rented until ", moment(item.until)],
        item.data ? word(item.data, "clipped") : null,
      ],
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
    const contents = [goods(hold.assets), ...hold.items.map((item) => [assetName(item.asset), rentedUntil(item)])];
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

export function boxesCard(account, catalog) {
  const boxes = Object.entries(catalog.tables ?? {}).filter(([, { box }]) => box);
  if (!may("odds") || boxes.length === 0) return null;
  const show = ([table, { entries, total_weight: full }]) =>
    loading(async () => {
      const { left } = await read(account, "odds", { table });
      const inAll = Object.values(left).reduce((total, count) => total + count, 0);
      const prize = ([entry, { weight }]) =>
        line([word(table), " › ", word(entry)], `${units(left[entry] ?? 0)} of ${units(weight)}`);
      return [
        line([word(table), " ", inAll === 0 && badge("empty", "warn")], `${units(inAll)} of ${units(full)} left`, [
          meter(inAll, full, table),
          inAll < full && resetButton(account, catalog, ["table", table], "quiet"),
        ]),
        inAll !== 0 &&
          inAll < full &&
          searchableList({
            name: `the box ${table}`,
            read: allOf(Object.entries(entries).sort(([, a], [, b]) => a.weight - b.weight)),
            textOf: ([entry]) => entry,
            show: (rows) => rows.map(prize),
          }),
      ];
    });
  return card(
    "Boxes",
    searchableList({
      name: "boxes",
      read: allOf(boxes),
      textOf: ([table]) => table,
      show: (rows) => rows.map(show),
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
