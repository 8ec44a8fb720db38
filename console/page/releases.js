// The catalog's versions: who published each, what it changed, and what is scheduled.
import { readReleases } from "./api.js";
import { badge, card, el, empty, fill, joined, line, loadInto, loading, word } from "./dom.js";
import { moment, units } from "./format.js";

const BADGES = { current: "", scheduled: "warn", cancelled: "bad" };

async function changesOf(version) {
  const { changes, count } = await readReleases({ version });
  if (count === 0) return empty("It changed nothing for players.");
  return [
    changes.map(({ text, section, needs_yes: drastic }) =>
      line([word(text), " ", drastic && badge("check this", "warn")], section),
    ),
    count > changes.length && empty(`${units(count - changes.length)} more changes.`),
  ];
}

function signature({ operator, reason }, deed) {
  return [deed, operator && [" by ", word(operator)], reason && [": ", word(reason)]].filter(Boolean);
}

function releaseRow(release) {
  const { version, state, at, reverts, cancelled } = release;
  const said = [signature(release, reverts ? `Reverted to version ${reverts}` : "Published")];
  if (cancelled) said.push(signature(cancelled, "cancelled"));
  const changes = el("div");
  const open = ({ target }) => target.open && !changes.hasChildNodes() && loadInto(changes, () => changesOf(version));
  return el(
    "details",
    { class: "transaction", ontoggle: open },
    el(
      "summary",
      null,
      moment(at),
      el("span", { class: "deed" }, `Version ${version}`, el("small", null, joined(said, "; "))),
      el("span", { class: "chips" }, state in BADGES && badge(state, BADGES[state])),
    ),
    el("div", { class: "details" }, changes),
  );
}

function rowsOf({ versions, next }) {
  const rest = el("div");
  const more = () => loadInto(fill(rest), async () => rowsOf(await readReleases({ before: next })));
  if (next) fill(rest, el("button", { type: "button", class: "quiet", onclick: more }, "Older versions"));
  return [versions.map(releaseRow), rest];
}

async function firstPage() {
  const page = await readReleases({});
  const scheduled = page.versions.find(({ state }) => state === "scheduled");
  const outlook = scheduled
    ? [`Version ${scheduled.version} is scheduled for `, moment(scheduled.at), "."]
    : "Nothing is scheduled.";
  return [el("p", { role: "status" }, outlook), rowsOf(page)];
}

export function releasesCard() {
  return card("Versions", loading(firstPage));
}
