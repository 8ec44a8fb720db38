import { may, readCatalog } from "./api.js";
import { card, el, empty, field, fill, joined, pageTitle, table, word } from "./dom.js";
import { boxes, clause, counted, duration, goods, moment, percent, price, units } from "./format.js";
import { address } from "./links.js";
import { assetName, nameAndId } from "./names.js";
import { releasesCard } from "./releases.js";

const MAX_ROWS = 200;
const MAX_BAG_ASSETS = 20;

function notes(...parts) {
  return joined(parts.filter(Boolean), "; ");
}

function labelled(id, { name }) {
  return name ? [word(name), " ", word(id, "id")] : word(id);
}

function gives({ grants, draws = {}, refills }) {
  const drawn = Object.entries(draws).map(([id, count]) => [`${units(count)} × a draw from `, word(id)]);
  return joined([goods(grants), clause("a refill of ", boxes(refills)), ...drawn].filter((part) => part.length !== 0));
}

function per(cycle) {
  return cycle && cycle !== "ever" ? ` per ${cycle}` : " in all";
}

function conditions(deal) {
  return [
    deal.starts && ["from ", moment(deal.starts)],
    deal.ends && ["until ", moment(deal.ends)],
    deal.requires && ["needs ", goods(deal.requires)],
    deal.unless && ["not with ", goods(deal.unless)],
  ];
}

function raisedBy(plus) {
  return plus && [", and 1 more for each ", assetName(plus)];
}

function assetRow([id, asset]) {
  const { regen, ceiling = {} } = asset;
  const overflow = asset.overflow_into ? ["each one more becomes ", goods(asset.overflow_into)] : "more is discarded";
  return [
    labelled(id, asset),
    notes(
      asset.tradable && "tradable",
      asset.unique && "each is an item",
      asset.paid && "bought with real money",
      "max" in asset && `at most ${units(asset.max)}`,
      asset.discards_overflow && overflow,
      "initial" in asset && `each player starts with ${units(asset.initial)}`,
      asset.stack && `${units(asset.stack)} share a slot`,
      regen && [
        `regenerates ${units(regen.amount)} every ${duration(regen.every)}, up to ${units(regen.up_to)}`,
        raisedBy(regen.plus),
      ],
      "request" in ceiling && `a ceiling of ${units(ceiling.request)} for a request`,
      "account" in ceiling && `a ceiling of ${units(ceiling.account)} for a player${per(ceiling.per)}`,
      asset.lasts && `${asset.extends ? "each adds" : "lasts"} ${duration(asset.lasts)}`,
      asset.item_lasts && `a rental that lasts ${duration(asset.item_lasts)}`,
      asset.expires && ["lapses ", moment(asset.expires)],
      asset.becomes && ["each then becomes ", goods(asset.becomes)],
    ),
  ];
}

function bagRow([id, { assets, slots, plus }]) {
  const shown = joined(assets.slice(0, MAX_BAG_ASSETS).map((asset) => assetName(asset)));
  const rest = assets.length > MAX_BAG_ASSETS && ` and ${units(assets.length - MAX_BAG_ASSETS)} more`;
  return [word(id), [units(slots), raisedBy(plus)], [shown, rest]];
}

function offerRow([id, offer]) {
  const cost = goods(offer.price);
  return [
    labelled(id, offer),
    cost.length === 0 ? "free" : cost,
    gives(offer),
    notes(
      offer.available === false && "switched off",
      offer.limit && `${units(offer.limit.count)} for a player${per(offer.limit.per)}`,
      "stock" in offer && `a stock of ${units(offer.stock)}${per(offer.stock_per)}`,
      offer.overflows && "goods past a cap are converted or discarded, if their asset allows",
      ...conditions(offer),
    ),
  ];
}

function rewardRow([id, reward]) {
  const once = reward.every
    ? `once${per(reward.every)}`
    : reward.exclusive
      ? "once for a receipt, across all players"
      : "once for a source";
  const listed = Object.entries(reward.list_price ?? {}).map(([currency, amount]) => price(amount, currency));
  return [
    labelled(id, reward),
    gives(reward),
    notes(once, listed.length !== 0 && ["listed at ", joined(listed)], ...conditions(reward)),
  ];
}

function oddsTable(id, { entries, pity = [], box, total_weight: full }, odds) {
  const range = ([asset, { low, high }]) => [
    low === high ? units(low) : `${units(low)} to ${units(high)}`,
    " ",
    assetName(asset),
  ];
  const row = ([name, entry]) => {
    const rule = pity.find((each) => each.entry === name);
    const { base, long_run: longRun } = odds[name];
    const prize = notes(
      ...Object.entries(entry.grants ?? {}).map(range),
      entry.table && ["a draw from ", word(entry.table)],
    );
    if (box) return [word(name), prize, units(entry.weight), percent(base)];
    return [
      word(name),
      prize,
      rule &&
        notes(
          rule.soft && `likelier from draw ${units(rule.soft)}`,
          `certain at draw ${units(rule.hard)}`,
          rule.also && [
            "the count also starts again when ",
            joined(
              rule.also.map((entry) => word(entry)),
              " or ",
            ),
            " comes",
          ],
        ),
      percent(base),
      longRun === null ? "too long to work out" : percent(longRun),
    ];
  };
  const figures = box ? ["#Count", "#Chance when full"] : ["Pity", "#Base chance", "#Long run"];
  return [
    el("h3", null, word(id), box && `, a box of ${counted(full, "prize")} for each player`),
    table(["Entry", "Gives", ...figures], Object.entries(entries).map(row)),
  ];
}

/** Tells whether an id has the query in it or in its name, or gives, draws, refills or carries something that has. */
function searchFor(query, catalog) {
  const has = (text) => text.toLowerCase().includes(query.trim().toLowerCase());
  const grantsIt = ({ grants = {} }) => Object.keys(grants).some((asset) => has(nameAndId("assets", asset)));
  const tablesSeen = new Map();
  const drawsIt = (id) => {
    if (!tablesSeen.has(id)) tablesSeen.set(id, givesIt(catalog.tables[id]));
    return tablesSeen.get(id);
  };
  const givesIt = (terms) =>
    grantsIt(terms) ||
    [...Object.keys(terms.draws ?? {}), ...(terms.table ? [terms.table] : [])].some(drawsIt) ||
    (!Array.isArray(terms) && Object.values(terms.entries ?? {}).some(givesIt));
  const listsIt = ({ refills = [], assets = [] }) =>
    refills.some(has) || assets.some((asset) => has(nameAndId("assets", asset)));
  return ([id, terms]) => has(id) || has(terms.name ?? "") || givesIt(terms) || listsIt(terms);
}

function sections({ catalog, odds }, query) {
  const isFound = searchFor(query, catalog);
  const section = (title, all, show) => {
    const found = Object.entries(all ?? {}).filter(isFound);
    const more =
      found.length > MAX_ROWS &&
      el("p", { class: "muted" }, `${units(found.length - MAX_ROWS)} more. Type a name above to find one.`);
    return found.length !== 0 && card(title, show(found.slice(0, MAX_ROWS)), more);
  };
  const shown = [
    section("Draws and their odds", catalog.tables, (found) =>
      found.map(([id, terms]) => oddsTable(id, terms, odds[id])),
    ),
    section("Offers", catalog.offers, (found) => table(["Offer", "Price", "Gives", "Terms"], found.map(offerRow))),
    section("Rewards", catalog.rewards, (found) => table(["Reward", "Gives", "Terms"], found.map(rewardRow))),
    section("Assets", catalog.assets, (found) => table(["Asset", "Terms"], found.map(assetRow))),
    section("Bags", catalog.bags, (found) => table(["Bag", "Slots", "Carries"], found.map(bagRow))),
    section("Pools", catalog.pools, (found) =>
      table(
        ["Pool", "Draws from, in order"],
        found.map(([id, members]) => [word(id), word(members.join(", "))]),
      ),
    ),
  ];
  return shown.some(Boolean) ? shown : empty("Nothing in the catalog has such a name, or gives such an asset.");
}

export async function catalogView({ name = "" }) {
  const current = await readCatalog();
  const { version, calendar } = current.catalog;
  const releases = may("shop") ? releasesCard() : null;
  if (version === 0) return [empty("No catalog is in effect."), releases];
  const content = (query) => [query === "" && releases, sections(current, query)];
  const body = el("div", null, content(name));
  function narrow({ target }) {
    history.replaceState(null, "", address("catalog", { name: target.value }));
    fill(body, content(target.value));
  }
  return [
    pageTitle(
      [`Version ${version} · days by `, word(calendar.time_zone)],
      "Catalog",
      field("Name, or what it gives", el("input", { type: "search", name: "name", value: name, oninput: narrow })),
    ),
    body,
  ];
}
