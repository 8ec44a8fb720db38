// The Economy page's two charts. Both take what `arrange` gives, and call `open` with a day that is clicked.
import { chart, themeColour } from "./charts.js";
import { visible } from "./dom.js";
import { compact, signed, units } from "./format.js";
import { rankedCauses } from "./supply.js";

const SOURCES = ["#0d9488", "#6366f1", "#65a30d", "#0ea5e9", "#155e75"];
const SINKS = ["#f59e0b", "#be123c", "#c084fc", "#92400e", "#f9a8d4"];
const OTHERS = ["#94a3b8", "#a8a29e"];

/** A line for each catalog version, with its number where there is room. */
function versionMarks({ versions, slots }) {
  return {
    id: "versions",
    afterDatasetsDraw({ ctx, chartArea: { left, top, bottom, width } }) {
      let free = -Infinity;
      ctx.save();
      ctx.strokeStyle = ctx.fillStyle = themeColour("muted");
      ctx.font = `11px ${Chart.defaults.font.family}`;
      ctx.textAlign = "center";
      ctx.setLineDash([3, 3]);
      for (const { version, place } of versions) {
        const x = left + (width * place) / slots.length;
        ctx.beginPath();
        ctx.moveTo(x, top);
        ctx.lineTo(x, bottom);
        ctx.stroke();
        if (x < free) continue;
        ctx.fillText(`v${version}`, x, top - 5);
        free = x + 34;
      }
      ctx.restore();
    },
  };
}

/** Shades each day that has a surge. */
function surgeMarks({ surges, slots }) {
  const days = new Set(surges.map(({ day }) => day));
  return {
    id: "surges",
    beforeDraw({ ctx, chartArea: { left, top, height, width } }) {
      const step = width / slots.length;
      ctx.save();
      ctx.fillStyle = themeColour("warn-back");
      slots.forEach(
        ({ id }, place) => days.has(id) && ctx.fillRect(left + step * place, top, Math.max(step, 2), height),
      );
      ctx.restore();
    },
  };
}

function configuration(story, open, { type, datasets, label, legend }) {
  const { slots, versions, byHour } = story;
  const published = ([{ dataIndex }]) =>
    versions.filter(({ place }) => Math.floor(place) === dataIndex).map(({ version }) => `Catalog version ${version}`);
  const stacked = type === "bar";
  const ticks = { autoSkipPadding: 24, maxRotation: 0 };
  return {
    type,
    data: { labels: slots.map((slot) => slot.label), datasets },
    plugins: [surgeMarks(story), versionMarks(story)],
    options: {
      layout: { padding: { top: 18 } },
      interaction: { mode: "index", intersect: false },
      onClick: (event, [point], drawn) => !byHour && point && drawn.isPointInArea(event) && open(slots[point.index].id),
      plugins: {
        legend: { display: legend, position: "bottom", labels: { boxWidth: 12 } },
        tooltip: {
          filter: (point) => !stacked || point.raw !== 0,
          callbacks: { label, footer: (points) => (points.length ? published(points) : []) },
        },
      },
      scales: {
        x: { stacked, offset: true, grid: { display: false }, ticks },
        // Of one width, so that the two charts' days line up.
        y: {
          stacked,
          beginAtZero: true,
          afterFit: (axis) => (axis.width = 56),
          ticks: { callback: compact, precision: 0, maxTicksLimit: stacked ? 10 : 6 },
        },
      },
    },
  };
}

export function supplyChart(story, asset, open) {
  const { slots } = story;
  const line = {
    label: "supply",
    data: slots.map(({ supply }) => Number(supply)),
    borderColor: SOURCES[0],
    backgroundColor: `${SOURCES[0]}22`,
    fill: true,
    borderWidth: 2,
    pointRadius: slots.length === 1 ? 3 : 0,
  };
  const label = ({ dataIndex }) => `${units(slots[dataIndex].supply)} ${visible(asset)}`;
  return chart(`The supply of ${asset} over time`, () =>
    configuration(story, open, { type: "line", datasets: [line], label, legend: false }),
  );
}

/** One for each of the largest causes, and one for all the rest. */
function bars(story, side, sign, colours, [restName, restColour]) {
  const { slots } = story;
  const ranked = rankedCauses(story, side);
  const rest = slots.map((slot) => slot[side]);
  const bar = (label, exact, backgroundColor) => ({
    label,
    exact: exact.map((sum) => sign * sum),
    data: exact.map((sum) => Number(sign * sum)),
    backgroundColor,
    categoryPercentage: slots.length > 120 ? 1 : 0.85,
    barPercentage: 1,
  });
  const largest = ranked.slice(0, colours.length).map(([cause], rank) => {
    const sums = slots.map((slot) => slot.causes.get(cause)?.[side] ?? 0n);
    sums.forEach((sum, place) => (rest[place] -= sum));
    return bar(visible(cause), sums, colours[rank]);
  });
  return ranked.length > colours.length ? [...largest, bar(restName, rest, restColour)] : largest;
}

export function causesChart(story, asset, open) {
  const datasets = [
    ...bars(story, "made", 1n, SOURCES, ["other sources", OTHERS[0]]),
    ...bars(story, "destroyed", -1n, SINKS, ["other sinks", OTHERS[1]]),
  ];
  const label = ({ dataset, dataIndex }) => `${dataset.label}: ${signed(dataset.exact[dataIndex])}`;
  return chart(
    `What made and destroyed ${asset}, by cause`,
    () => configuration(story, open, { type: "bar", datasets, label, legend: true }),
    "tall",
  );
}
