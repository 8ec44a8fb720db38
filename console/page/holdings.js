// What a player has now.
import { may, read } from "./api.js";
import { badge, card, el, empty, growingList, joined, loading, word } from "./dom.js";
import { goods, moment, percent, units } from "./format.js";
import { address, itemLink, playerLink, transactionLink } from "./links.js";

const MAX_EXPIRIES = 10;
const MAX_PITY_TABLES = 12;

function line(main, aside, note) {
  return el(
    "div",
    { class: "line" },
    el("span", null, main),
    el("span", { class: "aside" }, aside),
    note && el("small", null, note),
  );
}

function meter(value, max, label) {
  return el("progress", { value, max, "aria-label": label });
}

export function balanceTiles(balance, catalog) {
  const { account, balances, debts, on_hold: onHold, next_regen: nextRegen } = balance;
  const assets = [...new Set([balances, debts, onHold, nextRegen].flatMap(Object.keys))];
  const tile = (asset) => {
    const [held, regen] = [balances[asset] ?? 0, catalog.assets[asset]?.regen];
    return el(
      "a",
      { class: debts[asset] ? "tile owing" : "tile", href: address("player", { account, asset }) },
      word(asset, "name"),
      el("strong", null, units(held), regen && el("small", null, ` / ${units(regen.up_to)}`)),
      regen && meter(held, regen.up_to, asset),
      nextRegen[asset] && el("small", null, "rises ", moment(nextRegen[asset])),
      onHold[asset] && el("small", null, `+ ${units(onHold[asset])} on hold`),
      debts[asset] && el("small", { class: "loss" }, `owes ${units(debts[asset])}`),
    );
  };
  const size = (asset) => (debts[asset] ? Number.MAX_VALUE : (balances[asset] ?? 0));
  return el(
    "section",
    { class: "tiles", "aria-label": "Balances" },
    assets.length === 0 ? empty("This player holds nothing.") : assets.sort((a, b) => size(b) - size(a)).map(tile),
  );
}

export function expiringCard({ expiring }) {
  const lots = Object.entries(expiring).flatMap(([asset, list]) => list.map((lot) => ({ asset, ...lot })));
  lots.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const page = async (after = 0) => ({
    nodes: lots
      .slice(after, after + MAX_EXPIRIES)
      .map(({ asset, amount, at }) => line([units(amount), " ", word(asset)], moment(at))),
    next: after + MAX_EXPIRIES < lots.length && after + MAX_EXPIRIES,
  });
  return card("Expiring", growingList(page, "Nothing is due to lapse."));
}

export function itemsCard(account) {
  const page = async (after) => {
    const { items, next } = await read(account, "items", { after, limit: 10 });
    const show = (item) =>
      line(
        [word(item.asset), " ", item.bound && badge("bound")],
        itemLink(item.id),
        item.data ? word(item.data, "clipped") : null,
      );
    return { nodes: items.map(show), next };
  };
  return may("items") && card("Items", growingList(page, "No items."));
}

export function holdsCard(account) {
  const show = (hold) =>
    line(
      [
        joined([goods(hold.assets), ...hold.items.map((item) => word(item.asset))].filter((part) => part.length !== 0)),
        hold.account === account ? hold.to && [" for ", playerLink(hold.to)] : [" from ", playerLink(hold.account)],
      ],
      hold.until ? ["until ", moment(hold.until)] : "no end",
      [hold.reason ? [word(hold.reason), " · "] : null, transactionLink(hold.account, hold.transaction)],
    );
  const page = async (after) => {
    const { holds, next } = await read(account, "holds", { after, limit: 10 });
    return { nodes: holds.map(show), next };
  };
  return may("holds") && card("Holds", growingList(page, "No open holds."));
}

export function limitsCard(account, catalog) {
  const resets = (time) => time && ["resets ", moment(time)];
  const page = async (after) => {
    const { offers, rewards, next } = await read(account, "shop", { after, limit: 500 });
    const limited = Object.entries(offers).filter(([id, offer]) => "limit_left" in offer && catalog.offers[id]?.limit);
    const nodes = [
      ...limited.map(([id, offer]) =>
        line(
          word(id),
          `${units(offer.limit_left)} of ${units(catalog.offers[id].limit.count)} left`,
          resets(offer.resets_at),
        ),
      ),
      ...Object.entries(rewards).map(([id, reward]) =>
        line(word(id), reward.claimed ? "claimed" : "can be claimed", reward.claimed && resets(reward.resets_at)),
      ),
    ];
    return { nodes, next };
  };
  return may("shop") && card("Limits", growingList(page, "Nothing on sale to this player has a limit."));
}

export function pityCard(account, catalog) {
  const tables = Object.entries(catalog.tables ?? {}).filter(([, { pity }]) => pity);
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
  const page = async (after = 0) => ({
    nodes: tables.slice(after, after + MAX_PITY_TABLES).map(show),
    next: after + MAX_PITY_TABLES < tables.length && after + MAX_PITY_TABLES,
  });
  return may("odds") && tables.length !== 0 && card("Pity", growingList(page));
}
