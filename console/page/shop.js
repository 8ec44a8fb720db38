// What a player can buy and claim, and why not.
import { resetButton } from "./actions.js";
import { may, read, tryPurchase } from "./api.js";
import { badge, card, el, field, fill, line, loadInto, word } from "./dom.js";
import { boxes, clause, goods, moment, refusalText, units } from "./format.js";
import { picker, searchableList } from "./lists.js";
import { nameAndId, named } from "./names.js";

const MAX_SHOP_PAGES = 200;

function resets(time) {
  return time && ["resets ", moment(time)];
}

function refillsNote({ refills }) {
  return refills && el("div", null, "refills ", boxes(refills));
}

/** Each with a `rank`, which is lowest for what the player is likeliest to ask about. */
function offerRow([id, offer], account, catalog) {
  const { limit_left: left, stock_left: stock, resets_at: time } = offer;
  const most = catalog.offers[id]?.limit?.count ?? left;
  const isUsed = left < most;
  const show = () =>
    line(
      [named("offers", id), " ", stock === 0 && badge("sold out", "bad"), left === 0 && badge("used up", "warn")],
      left === undefined ? stock !== 0 && `${units(stock)} in stock` : `${units(left)} of ${units(most)} left`,
      (time || isUsed || offer.refills) && [
        refillsNote(offer),
        resets(time),
        " ",
        isUsed && resetButton(account, catalog, ["offer", id], "quiet"),
      ],
    );
  return {
    text: nameAndId("offers", id),
    show,
    rank: [left === 0, false, stock === 0, isUsed, true].findIndex(Boolean),
  };
}

function rewardRow([id, reward], account, catalog) {
  const { claimed, resets_at: time } = reward;
  const show = () =>
    line(
      named("rewards", id),
      claimed ? "claimed" : "can be claimed",
      (claimed || reward.refills) && [
        refillsNote(reward),
        claimed && [resets(time), " ", resetButton(account, catalog, ["reward", id], "quiet")],
      ],
    );
  return { text: nameAndId("rewards", id), show, rank: claimed ? 1 : 4 };
}

/** All at once, since the one that is used up may be on any page. */
async function readLimits(account, catalog) {
  const rows = [];
  for (let pages = 0, after; pages === 0 || (after && pages < MAX_SHOP_PAGES); ++pages) {
    const { offers, rewards, next } = await read(account, "shop", { after, limit: 500 });
    const limited = Object.entries(offers).filter(([, offer]) => "limit_left" in offer || "stock_left" in offer);
    const periodic = Object.entries(rewards).filter(([, reward]) => !reward.list_price);
    rows.push(...limited.map((each) => offerRow(each, account, catalog)));
    rows.push(...periodic.map((each) => rewardRow(each, account, catalog)));
    after = next;
  }
  return { rows: rows.sort((a, b) => a.rank - b.rank) };
}

export function limitsCard(account, catalog) {
  if (!may("shop")) return null;
  return card(
    "Limits",
    searchableList({
      name: "limits",
      read: () => readLimits(account, catalog),
      textOf: ({ text }) => text,
      show: (rows) => rows.map((row) => row.show()),
      ifNone: "Nothing on sale to this player has a limit or a stock.",
    }),
  );
}

function whyOffSale({ available, starts, ends }) {
  if (available === false) return "It is switched off.";
  if (Date.parse(starts) > Date.now()) return ["Its sale starts ", moment(starts), "."];
  if (Date.parse(ends) <= Date.now()) return ["Its sale ended ", moment(ends), "."];
  return "An asset of its price, its goods or its prizes has expired.";
}

function whyRefused(result, offer) {
  const { error, message, details } = result;
  const comes = details.resets_at && [" It resets ", moment(details.resets_at), "."];
  if (error === "not_on_sale") return whyOffSale(offer);
  if (error === "sold_out") return ["It is sold out.", comes];
  if (error === "limit_reached") return [`The player has used up its limit of ${units(details.max)}.`, comes];
  if (error === "ceiling_reached")
    return ["It could take the player past the ceiling of ", goods({ [details.asset]: details.max }), ".", comes];
  if (error === "box_empty" || error === "bag_full") return word(`${refusalText(result).replace(/^the/, "The")}.`);
  if (error === "frozen") return "The player is frozen.";
  return [error === "not_eligible" && "needed" in details ? "It " : "The player ", word(`${message}.`)];
}

async function answer(account, id, catalog) {
  const offer = catalog.offers[id];
  const items = Object.entries(offer.price).filter(([asset]) => catalog.assets[asset]?.unique);
  if (items.length !== 0)
    return el(
      "p",
      null,
      "Its price takes ",
      goods(Object.fromEntries(items)),
      ", so it depends on which the player picks.",
    );
  const result = await tryPurchase(account, id);
  return result.status === "ok"
    ? el("p", null, badge("yes"), " The player can buy it now.", clause(" It refills ", boxes(offer.refills), "."))
    : el("p", null, badge("no", "bad"), " ", whyRefused(result, offer));
}

export function canBuyCard(account, catalog) {
  const offers = Object.keys(catalog.offers).map((id) => [id, nameAndId("offers", id)]);
  if (!may("shop") || !may("balance") || offers.length === 0) return null;
  const body = el("div", { class: "answer", role: "status" });
  const choice = field("Offer", picker("offer", [["", "Choose…"], ...offers]));
  choice.addEventListener("change", () => {
    const id = choice.querySelector("select").value;
    loadInto(fill(body), async () => (id === "" ? null : answer(account, id, catalog)));
  });
  return card("Can they buy it?", choice, body);
}
