// The Economy page: what needs a look, and one asset in one period.
import { may, readCatalog, readEconomy } from "./api.js";
import { card, el, empty, field, loading, pageTitle, problem, select, word } from "./dom.js";
import {
  assetTile,
  causesCard,
  ceilingCard,
  dayAddress,
  holdersCard,
  hoursCard,
  moneyCard,
  share,
  versionsCard,
  warnings,
} from "./economy-cards.js";
import { moment, units } from "./format.js";
import { address } from "./links.js";
import { assetName } from "./names.js";
import { causesChart, supplyChart } from "./supply-charts.js";
import { addDays, arrange, bySize, toCsv } from "./supply.js";

const MAX_TILES = 8;
const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const PERIODS = [
  ["2", "Since yesterday, by the hour"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
  ["365", "A year"],
];

function go(fields) {
  location.hash = address("economy", fields);
}

function download(story, asset) {
  const file = URL.createObjectURL(new Blob([toCsv(story)], { type: "text/csv" }));
  el("a", { href: file, download: `${asset} ${story.from} ${story.to}.csv` }).click();
  URL.revokeObjectURL(file);
}

function controls(story, asset, period, catalog) {
  const assets = Object.keys(catalog.assets).map((id) => [id, id]);
  const days = select("days", [...PERIODS, ["", "From and to"]], period.from || period.to ? "" : (period.days ?? "30"));
  const [from, to] = ["from", "to"].map((name) =>
    el("input", { type: "date", name, value: story[name], required: true }),
  );
  const form = el(
    "form",
    { class: "filters" },
    field("Asset", select("asset", assets, asset)),
    field("Period", days),
    field("From", from),
    field("To", to),
    el("button", null, "Show"),
    el("button", { type: "button", onclick: () => download(story, asset) }, "Export CSV"),
  );
  form.addEventListener("change", ({ target }) => {
    if (target.name === "asset") go({ ...period, asset: target.value });
    if (target === days && days.value) go({ asset, days: days.value });
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [first, last] = [from.value, to.value].sort();
    go({ asset, from: first, to: last });
  });
  return form;
}

function verdict({ opening, closing, made, destroyed, causes }, asset) {
  if (made + destroyed === 0n)
    return ["No ", assetName(asset), ` was made or destroyed. The supply is ${units(closing)}.`];
  const change = closing > opening ? closing - opening : opening - closing;
  const moved =
    change === 0n
      ? "ended where it began"
      : `${closing > opening ? "rose" : "fell"} by ${opening > 0n ? share(change, opening) : units(change)}`;
  const side = closing >= opening ? "made" : "destroyed";
  const [[cause, sums]] = [...causes].sort(bySize(([, each]) => each[side]));
  return [
    "The supply of ",
    assetName(asset),
    " ",
    el("strong", null, moved),
    ". ",
    made !== 0n && `Sinks took ${share(destroyed, made)} of what was made. `,
    `The largest ${side === "made" ? "source" : "sink"} is `,
    word(cause, "strong"),
    `, with ${share(sums[side], side === "made" ? made : destroyed)}.`,
  ];
}

function supplyCard(story, asset, open) {
  const figure = (name, sum) => el("div", null, el("span", { class: "muted" }, name), el("strong", null, units(sum)));
  const step = (days, text) => el("a", { href: dayAddress(asset, addDays(story.from, days)) }, text);
  return card(
    "Supply",
    el("p", { class: "verdict" }, verdict(story, asset)),
    el(
      "div",
      { class: "figures" },
      figure("At the start", story.opening),
      figure("Made", story.made),
      figure("Destroyed", story.destroyed),
      figure(story.to < story.today ? "At the end" : "Now", story.closing),
    ),
    supplyChart(story, asset, open),
    el("h3", null, "Sources and sinks"),
    causesChart(story, asset, open),
    story.from === story.to
      ? el(
          "div",
          { class: "pager" },
          step(-1, "‹ The day before"),
          story.to < story.today && step(1, "The day after ›"),
        )
      : !story.byHour &&
          el("p", { class: "muted note" }, "Click a day to see its hours. A dashed line is a catalog version."),
  );
}

function busiest({ assets }) {
  return assets.toSorted((a, b) => b.transactions - a.transactions);
}

/** Currencies are counted in larger numbers than goods. */
function usualAsset({ assets }, catalog) {
  const turnover = ({ made, destroyed }) => BigInt(made) + BigInt(destroyed);
  return assets.toSorted(bySize(turnover))[0]?.asset ?? Object.keys(catalog.assets)[0];
}

function ownSurges({ surges }, asset) {
  return surges.map((surge) => [asset, surge]);
}

/** The surges that the asset's own list has are left to that. */
function weekOfAll(week, asset, period, story) {
  const isElsewhere = ([id, { day }]) => id !== asset || day < story.from || day > story.to;
  const surges = week.assets.flatMap((each) => each.surges.map((surge) => [each.asset, surge])).filter(isElsewhere);
  const tile = (each) => assetTile(each, address("economy", { ...period, asset: each.asset }), each.asset === asset);
  return [
    warnings("Needs a look", [...ownSurges(story, asset), ...surges], week.ceilings) ||
      el("p", { class: "card calm" }, "Nothing was far above its usual day this week, and nobody hit a ceiling."),
    el("section", { class: "balances tiles", "aria-label": "Assets" }, busiest(week).slice(0, MAX_TILES).map(tile)),
  ];
}

export async function economyView({ asset: chosen, days, from, to }) {
  if (!may("economy")) return empty("Your token can't see the economy.");
  const period = { days, from, to };
  const readAsset = async (asset) => [asset, arrange(await readEconomy({ asset, ...period }))];
  const [current, week] = [readCatalog(), readEconomy()];
  const readUsual = async () => {
    const { catalog } = await current;
    const asset = usualAsset(await week.catch(() => ({ assets: [] })), catalog);
    return asset === undefined ? [] : readAsset(asset);
  };
  // Its failure shows in its own place.
  week.catch(() => {});
  const [{ catalog }, [asset, story]] = await Promise.all([current, chosen ? readAsset(chosen) : readUsual()]);
  if (!story) return empty("No catalog has been published.");
  const open = (day) => (location.hash = dayAddress(asset, day));
  const span = DATES.formatRange(new Date(story.from), new Date(story.to));
  return [
    pageTitle(
      [
        span,
        " · days by ",
        word(catalog.calendar.time_zone),
        story.byHour && [", hours by your clock from ", moment(story.begins)],
      ],
      "Economy",
    ),
    loading(() =>
      week.then(
        (all) => weekOfAll(all, asset, period, story),
        (failure) => [warnings("Needs a look", ownSurges(story, asset), []), problem(failure)],
      ),
    ),
    controls(story, asset, period, catalog),
    el(
      "div",
      { class: "columns economy" },
      el(
        "div",
        null,
        supplyCard(story, asset, open),
        story.byHour && hoursCard(story, asset),
        causesCard(story, asset),
        moneyCard(story),
      ),
      el("aside", null, holdersCard(asset), ceilingCard(story, asset, catalog.assets[asset]), versionsCard(story)),
    ),
  ];
}
