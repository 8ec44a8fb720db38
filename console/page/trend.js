// One asset over time, and what brought and took it.
import { readHistory } from "./api.js";
import { el, empty, loadInto, select, visible, word } from "./dom.js";
import { momentText, signed, units } from "./format.js";
import { assetChoices, changedAddress, periodOf } from "./history.js";
import { otherParties } from "./sentence.js";

const MAX_TRANSACTIONS = 1000;
const MAX_CAUSES = 5;
const COLOURS = ["#0d9488", "#d97706", "#6366f1", "#db2777", "#65a30d"];
const HOUR_MS = 3_600_000;

function causeOf(stored) {
  const { op, request } = stored;
  if (op === "transfer") return `trades with ${otherParties(stored).join(", ")}`;
  return request.offer ?? request.reward ?? { regen: "regeneration", expire: "lapsed" }[op] ?? `${op}s`;
}

function causes(title, transactions, assets, sign) {
  const sums = new Map();
  for (const stored of transactions) {
    const changes = assets.map((asset) => stored.changes[asset] ?? 0).filter((change) => change * sign > 0);
    for (const change of changes) sums.set(causeOf(stored), (sums.get(causeOf(stored)) ?? 0n) + BigInt(change));
  }
  const total = (pairs) => pairs.reduce((sum, [, part]) => sum + part, 0n);
  const largest = [...sums].sort(([, a], [, b]) => sign * Number(b - a));
  if (largest.length === 0) return null;
  if (largest.length > MAX_CAUSES) largest.push(["other", total(largest.splice(MAX_CAUSES - 1))]);
  const line = (tag, name, sum) => el(tag, null, name, el("span", { class: sign > 0 ? "gain" : "loss" }, signed(sum)));
  return el(
    "div",
    { class: "causes" },
    line("h3", title, total(largest)),
    el(
      "ul",
      null,
      largest.map(([cause, sum]) => line("li", word(cause), sum)),
    ),
  );
}

function lineOf(asset, transactions, end, colour) {
  const changed = transactions.filter(({ changes }) => asset in changes).reverse();
  const data = changed.map(({ time, balances }) => ({ x: Date.parse(time), y: balances[asset] }));
  if (data.length !== 0) {
    data.unshift({ x: Date.parse(transactions.at(-1).time), y: data[0].y - changed[0].changes[asset] });
    data.push({ x: Math.max(end, data.at(-1).x), y: data.at(-1).y });
  }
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

function draw(canvas, datasets) {
  const style = getComputedStyle(document.body);
  Chart.defaults.color = style.getPropertyValue("--muted");
  Chart.defaults.borderColor = style.getPropertyValue("--line");
  Chart.defaults.font.family = style.fontFamily;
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
    maxTicksLimit: Math.ceil(canvas.parentNode.clientWidth / 130),
    maxRotation: 0,
    includeBounds: false,
  };
  const tooltip = {
    title: ([point]) => momentText(point.raw.x),
    label: (point) => `${units(point.raw.y)} ${point.dataset.label}`,
  };
  return new Chart(canvas, {
    type: "line",
    data: { datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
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
  });
}

/** A chart listens to the window until it is destroyed. */
function dropOldCharts() {
  for (const old of Object.values(Chart.instances)) {
    if (!old.canvas.isConnected) old.destroy();
  }
}

async function trend(fields, name, assets) {
  const { since, until } = periodOf(fields);
  const { transactions, next } = await readHistory(fields.account, { asset: name, since, until }, MAX_TRANSACTIONS);
  const end = Math.min(Date.now(), until ? Date.parse(until) : Infinity);
  const lines = assets
    .map((asset, index) => lineOf(asset, transactions, end, COLOURS[index % COLOURS.length]))
    .filter(({ data }) => data.length !== 0);
  if (lines.length === 0)
    return empty("No change of ", word(name), next ? " is among the newest transactions." : " is in this period.");
  const canvas = el("canvas", { role: "img", "aria-label": `The balance of ${name} over time` });
  requestAnimationFrame(() => {
    dropOldCharts();
    if (canvas.isConnected) draw(canvas, lines);
  });
  return [
    el(
      "div",
      { class: "trend" },
      el("div", { class: "chart" }, canvas),
      el("div", null, causes("Came in", transactions, assets, 1), causes("Went out", transactions, assets, -1)),
    ),
    next &&
      el("p", { class: "muted" }, `Since ${momentText(transactions.at(-1).time)}. For earlier ones, set “To” below.`),
  ];
}

/** `show(fields)` follows the address. Unless that names an asset, it shows `usual`. */
export function trendPanel(catalog, usual) {
  const asset = select("chart", assetChoices(catalog));
  asset.setAttribute("aria-label", "Asset to chart");
  asset.addEventListener("change", () => (location.hash = changedAddress({ chart: asset.value })));
  const body = el("div");
  let shown;
  function show(fields) {
    const name = (asset.value = fields.chart ?? fields.asset ?? usual);
    const wanted = JSON.stringify([name, fields.since, fields.until]);
    if (wanted !== shown) loadInto(body, () => trend(fields, name, catalog.pools[name] ?? [name]));
    shown = wanted;
  }
  const title = el("div", { class: "card-top" }, el("h2", null, "Over time"), asset);
  return { node: el("section", { class: "card", "aria-label": "Over time" }, title, body), show };
}
