// The Economy page's lists and tables.
import { readEconomy, readHolders } from "./api.js";
import { badge, card, el, empty, joined, line, loading, table, word } from "./dom.js";
import { compact, moment, price, signed, units } from "./format.js";
import { address } from "./links.js";
import { assetName } from "./names.js";
import { addDays, arrange, bySize, dayText, rankedCauses } from "./supply.js";

const MAX_CAUSES = 12;
const MAX_WARNINGS = 8;
const USUAL_DAYS = 14;

export function dayAddress(asset, day) {
  return address("economy", { asset, from: day, to: day });
}

function historyLink(account, asset, period) {
  return el("a", { href: address("player", { account, asset, ...period }) }, word(account));
}

/** Such as "42%". */
export function share(part, whole) {
  const ratio = Number(part) / Number(whole);
  if (ratio < 1 && ratio >= 0.995) return "over 99%";
  return ratio.toLocaleString("en-US", { style: "percent", maximumFractionDigits: ratio < 0.1 ? 1 : 0 });
}

function muted(...children) {
  return el("p", { class: "muted note" }, children);
}

function surgeLine(asset, surge, otherDays) {
  const [size, usual] = [BigInt(surge.units), BigInt(surge.usual)];
  const [account, got] = surge.recipients[0] ?? [];
  return el(
    "p",
    null,
    el("a", { href: dayAddress(asset, surge.day) }, dayText(surge.day)),
    ": ",
    word(surge.cause, "strong"),
    ` ${surge.is_made ? "made" : "destroyed"} ${units(size)} `,
    assetName(asset),
    usual === 0n ? ", and on a usual day none." : `, ${units(size / usual)} times its usual day.`,
    account &&
      5n * BigInt(got) > size && [
        " ",
        historyLink(account, asset),
        BigInt(got) >= size ? " got all of it." : ` got at least ${share(got, size)} of it.`,
      ],
    otherDays !== 0 && ` It was also high on ${otherDays === 1 ? "1 other day" : `${otherDays} other days`}.`,
  );
}

/** A cause that stays high gets one line, for its largest day. */
function largestOfEachCause(surges) {
  const causes = new Map();
  for (const [asset, surge] of surges.toSorted(bySize(([, { units: size }]) => BigInt(size)))) {
    const name = JSON.stringify([asset, surge.cause, surge.is_made]);
    if (causes.has(name)) ++causes.get(name)[2];
    else causes.set(name, [asset, surge, 0]);
  }
  return [...causes.values()];
}

/** Of `[asset, surge]` pairs, and of ceilings that were hit. It shows the latest. */
export function warnings(title, surges, hits) {
  const hitLine = ({ account, asset, from, until }) =>
    el(
      "p",
      null,
      "In the hour from ",
      moment(from),
      ": ",
      historyLink(account, asset, { since: from, until }),
      " hit the ceiling of ",
      assetName(asset),
      ".",
    );
  const latest = largestOfEachCause(surges).sort(([, a], [, b]) => b.day.localeCompare(a.day) || b.is_made - a.is_made);
  const lines = [...latest.slice(0, MAX_WARNINGS).map((each) => surgeLine(...each)), ...hits.slice(0, 3).map(hitLine)];
  const more = latest.length - MAX_WARNINGS;
  return (
    lines.length !== 0 &&
    el(
      "section",
      { class: "card warnings", "aria-label": title },
      el("h2", null, title),
      lines,
      more > 0 && muted(`${units(more)} more.`),
    )
  );
}

/** The whole days on each side of a catalog version, up to the next versions. Null if a side has none. */
async function daysAround({ version, day }, story, asset) {
  const period = { from: addDays(day, -USUAL_DAYS), to: addDays(day, USUAL_DAYS) };
  const isInStory = story.from <= period.from && (story.to >= period.to || story.to >= story.today);
  const { versions, slots: all, today } = isInStory ? story : arrange(await readEconomy({ asset, ...period }));
  const slots = all.filter(({ id }) => id >= period.from && id <= period.to);
  const first = versions.findLast((each) => each.day < day)?.day ?? "";
  const last = versions.find((each) => each.day > day)?.day ?? today;
  const sides = [slots.filter(({ id }) => id > first && id < day), slots.filter(({ id }) => id > day && id < last)];
  return sides.every((days) => days.length !== 0) ? { version, sides } : null;
}

/** So that one wild day doesn't pass for the patch's doing. */
function median(values) {
  return values.sort(bySize((each) => each))[Math.floor(values.length / 2)];
}

function causesTable(story, patch, side, title) {
  const ranked = rankedCauses(story, side);
  if (ranked.length === 0) return empty(`Nothing was ${side}.`);
  const usualDays = (cause) =>
    patch.sides.map((days) => units(median(days.map((day) => day.causes.get(cause)?.[side] ?? 0n))));
  const row = ([cause, sums]) => [
    word(cause),
    units(sums[side]),
    share(sums[side], story[side]),
    ...(patch ? usualDays(cause) : []),
  ];
  const patchHeadings = patch ? [`#Usual day before v${patch.version}`, `#Usual day after`] : [];
  return [
    table(
      [title, side === "made" ? "#Made" : "#Destroyed", "#Share", ...patchHeadings],
      ranked.slice(0, MAX_CAUSES).map(row),
    ),
    ranked.length > MAX_CAUSES && muted(`The CSV has ${units(ranked.length - MAX_CAUSES)} more.`),
  ];
}

export function causesCard(story, asset) {
  const tables = (patch) =>
    el(
      "div",
      { class: "aligned" },
      causesTable(story, patch, "made", "Sources"),
      causesTable(story, patch, "destroyed", "Sinks"),
    );
  const last = !story.byHour && story.versions.at(-1);
  return card("By cause", last ? loading(async () => tables(await daysAround(last, story, asset))) : tables(null));
}

export function hoursCard({ slots }, asset) {
  const busy = slots.filter(({ causes }) => causes.size !== 0);
  if (busy.length === 0) return null;
  const usual = median(busy.map(({ made }) => made));
  const row = ({ label, period, made, destroyed, causes, recipients }) => {
    const [[cause, its]] = [...causes].sort(bySize(([, sums]) => sums.made + sums.destroyed));
    const large = [...recipients].filter(([, got]) => 5n * got > made).sort(bySize(([, got]) => got));
    const recipient = ([account, got]) => [historyLink(account, asset, period), ` (${compact(got)})`];
    const isHigh = busy.length > 3 && usual !== 0n && made >= 10n * usual;
    return [
      el("span", { class: "unbroken" }, label, " ", isHigh && badge("high", "warn")),
      units(made),
      units(destroyed),
      [word(cause), its.destroyed > its.made && " (a sink)"],
      joined(large.slice(0, 2).map(recipient)),
    ];
  };
  return card(
    "Hour by hour",
    table(["Hour", "#Made", "#Destroyed", "Largest cause", "Largest recipients"], busy.map(row)),
  );
}

export function holdersCard(asset) {
  const holder = ({ account, amount, on_hold: held }) =>
    line(
      historyLink(account, asset),
      units(BigInt(amount) + BigInt(held)),
      held !== 0 && `${units(held)} of it on hold`,
    );
  return card(
    "Top holders",
    loading(async () => {
      const { holders, as_of: time } = await readHolders(asset);
      return holders.length === 0
        ? empty("Nobody has any.")
        : [holders.map(holder), muted("As of ", moment(time), ".")];
    }),
  );
}

export function ceilingCard({ ceilings }, asset, terms) {
  const hit = ({ account, refusals, units: asked, from, until }) =>
    line(historyLink(account, asset, { since: from, until }), `${units(refusals)} refused`, [
      `They were for ${units(BigInt(asked))} `,
      assetName(asset),
      ". The last was in the hour from ",
      moment(from),
      ".",
    ]);
  const ifNone = terms.ceiling ? "Nobody has hit it lately." : "This asset has no ceiling.";
  return card("At the ceiling", ceilings.length === 0 ? empty(ifNone) : ceilings.map(hit));
}

export function versionsCard({ versions }) {
  const published = ({ version, time }) => line(`Version ${version}`, moment(time));
  return versions.length !== 0 && card("Catalog versions", versions.slice(-10).reverse().map(published));
}

export function moneyCard({ money: { stores, more } }) {
  const row = ({ store, currency, payments, ...sums }) => [
    word(store),
    word(currency),
    units(payments),
    ...["paid", "refunded", "spent", "unspent"].map((name) => price(BigInt(sums[name]), currency)[0]),
  ];
  return (
    stores.length !== 0 &&
    card(
      "Real money",
      table(["Store", "Currency", "#Payments", "#Paid", "#Refunded", "#Spent", "#Unspent at the end"], stores.map(row)),
      muted(
        more !== 0 && `${units(more)} more aren't shown. `,
        "This is for all assets. The last three columns count only paid assets.",
      ),
    )
  );
}

export function assetTile({ asset, opening, made, destroyed, surges }, link, isChosen) {
  const [before, change] = [BigInt(opening), BigInt(made) - BigInt(destroyed)];
  const growth =
    before > 0n ? `${change < 0n ? "−" : "+"}${share(change < 0n ? -change : change, before)}` : signed(change);
  return el(
    "a",
    { class: "tile", href: link, "aria-current": isChosen && "true", title: units(before + change) },
    el("span", { class: "name" }, assetName(asset), surges.length !== 0 && [" ", badge("surge", "warn")]),
    el("strong", null, compact(before + change)),
    el("small", null, `${growth} in 7 days`),
  );
}
