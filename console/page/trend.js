// One asset over time, and what brought and took it.
import { chart, COLOURS } from "./charts.js";
import { el, empty, loadInto, select, visible, word } from "./dom.js";
import { readFlows, totalOf } from "./flows.js";
import { momentText, signed, units } from "./format.js";
import { assetChoices, changedAddress, periodOf } from "./history.js";

const MAX_CAUSES = 5;
const HOUR_MS = 3_600_000;

function figure(tag, name, text, kind) {
  return el(tag, null, name, el("span", { class: kind }, text));
}

function causes(title, moves, sign) {
  const sums = new Map();
  for (const { cause, change } of moves) {
    if (change * sign > 0) sums.set(cause, (sums.get(cause) ?? 0n) + BigInt(change));
  }
  const total = (pairs) => pairs.reduce((sum, [, part]) => sum + part, 0n);
  const largest = [...sums].sort(([, a], [, b]) => sign * Number(b - a));
  if (largest.length === 0) return null;
  if (largest.length > MAX_CAUSES) largest.push(["other", total(largest.splice(MAX_CAUSES - 1))]);
  const line = (tag, name, sum) => figure(tag, name, signed(sum), sign > 0 ? "gain" : "loss");
  return [
    line("h3", title, total(largest)),
    el(
      "ul",
      null,
      largest.map(([cause, sum]) => line("li", word(cause), sum)),
    ),
  ];
}

/** From what the player had at the start, they add up to what the tiles show. */
function totals(flows) {
  const all = (name) => flows.reduce((sum, flow) => sum + flow[name], 0n);
  const moves = flows.flatMap((flow) => flow.moves);
  const now = flows[0].now === null ? null : all("now");
  return el(
    "div",
    { class: "causes" },
    figure("h3", "At the start", units(all("start"))),
    causes("Came in", moves, 1),
    causes("Went out", moves, -1),
    now !== all("end") && figure("h3", "At the end", units(all("end"))),
    now !== all("end") && now !== null && figure("h3", "Since then", signed(now - all("end"))),
    now !== null && figure("h3", "Now", units(now)),
    all("held") !== 0n && el("ul", null, figure("li", "of which on hold", units(all("held")))),
  );
}

function lineOf({ asset, moves, start }, [first, last], colour) {
  let owned = start;
  const point = (x, y) => ({ x, y: Number(y) });
  const steps = moves.map((move) => point(Date.parse(move.time), (owned += totalOf([move]))));
  const data = [point(first, start), ...steps, point(last, owned)];
  return {
    label: visible(asset),
    data,
    stepped: true,
    borderColor: colour,
    backgroundColor: `${colour}22`,
    fill: true,
    borderWidth: 2,
    pointRadius: 0,
    pointHitRadius: 8,
  };
}

function configuration(datasets, width) {
  function tick(time) {
    const parts =
      this.max - this.min > 72 * HOUR_MS
        ? { month: "short", day: "numeric" }
        : { weekday: "short", hour: "numeric", minute: "2-digit" };
    return new Date(time).toLocaleString(undefined, parts);
  }
  const times = datasets.flatMap(({ data }) => [data[0].x, data.at(-1).x]);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const ticks = {
    callback: tick,
    maxTicksLimit: Math.ceil(width / 130),
    maxRotation: 0,
    includeBounds: false,
  };
  const tooltip = {
    title: ([point]) => momentText(point.raw.x),
    label: (point) => `${units(point.raw.y)} ${point.dataset.label}`,
  };
  return {
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      plugins: {
        legend: { display: datasets.length > 1, align: "end", labels: { boxWidth: 12 } },
        tooltip: { callbacks: tooltip },
      },
      scales: {
        x: { type: "linear", min: Math.min(first, last - HOUR_MS / 6), max: last, grid: { display: false }, ticks },
        y: { beginAtZero: true, ticks: { callback: units, precision: 0, maxTicksLimit: 5 } },
      },
    },
  };
}

async function trend(fields, name, catalog, holdings) {
  const period = periodOf(fields);
  const { flows, since, isCut, archivedBefore } = await readFlows(fields.account, name, period, catalog, holdings);
  if (!flows) return empty("This period has been archived.");
  const times = flows.flatMap(({ moves }) => moves.map(({ time }) => Date.parse(time)));
  if (times.length === 0) {
    const where = isCut
      ? " is among the newest transactions."
      : archivedBefore
        ? " has come since the archive."
        : " is in this period.";
    return el("div", { class: "trend" }, empty("No change of ", word(name), where), totals(flows));
  }
  const end = Math.min(Date.now(), period.until ? Date.parse(period.until) : Infinity);
  const span = [Math.min(...times), Math.max(end, ...times)];
  const lines = flows
    .filter(({ moves, start }) => moves.length !== 0 || start !== 0n)
    .map((flow, index) => lineOf(flow, span, COLOURS[index % COLOURS.length]));
  const drawn = chart(`What the player had of ${name} over time`, (width) => configuration(lines, width));
  return [
    el("div", { class: "trend" }, drawn, totals(flows)),
    since && el("p", { class: "muted" }, `Since ${momentText(since)}. For earlier ones, set “To” below.`),
    archivedBefore && el("p", { class: "muted" }, `Since ${momentText(archivedBefore)}, where the archive ends.`),
  ];
}

/** `show(fields, holdings)` follows the address. Unless that names an asset, it shows `usual`. */
export function trendPanel(catalog, usual) {
  const asset = select("chart", assetChoices(catalog));
  asset.setAttribute("aria-label", "Asset to chart");
  asset.addEventListener("change", () => (location.hash = changedAddress({ chart: asset.value })));
  const body = el("div");
  function show(fields, holdings) {
    const name = (asset.value = fields.chart ?? fields.asset ?? usual);
    loadInto(body, () => trend(fields, name, catalog, holdings));
  }
  const title = el("div", { class: "card-top" }, el("h2", null, "Over time"), asset);
  return { node: el("section", { class: "card", "aria-label": "Over time" }, title, body), show };
}
