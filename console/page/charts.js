// What all charts share.
import { el } from "./dom.js";

export const COLOURS = ["#0d9488", "#d97706", "#6366f1", "#db2777", "#65a30d"];

export function themeColour(name) {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

/** `describe` gets the width, and returns the configuration. It is called once the chart is on the page. */
export function chart(label, describe, kind = "") {
  const canvas = el("canvas", { role: "img", "aria-label": label });
  requestAnimationFrame(() => {
    // A chart listens to the window until it is destroyed.
    for (const old of Object.values(Chart.instances)) {
      if (!old.canvas.isConnected) old.destroy();
    }
    if (!canvas.isConnected) return;
    Chart.defaults.color = themeColour("muted");
    Chart.defaults.borderColor = themeColour("line");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.animation = Chart.defaults.maintainAspectRatio = false;
    new Chart(canvas, describe(canvas.parentNode.clientWidth));
  });
  return el("div", { class: `chart ${kind}` }, canvas);
}
