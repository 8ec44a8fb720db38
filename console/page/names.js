// What the catalog says of the assets, offers and rewards that a transaction names.
import { el, visible, word } from "./dom.js";

let catalog = null;

export function knowsNames() {
  return catalog !== null;
}

export function takeNamesFrom(latest) {
  catalog = latest;
}

function nameOf(section, id) {
  return catalog?.[section]?.[id]?.name;
}

/** Its name, with its id as the tooltip; or else its id. */
export function named(section, id, kind) {
  const name = nameOf(section, id);
  return name ? el("bdi", { class: kind, title: visible(id) }, visible(name)) : word(id, kind);
}

export function assetName(id, kind) {
  return named("assets", id, kind);
}

/** The boxes that an offer or a reward `refills` by the catalog in effect, and that catalog's `version`. */
export function refillsOf(section, id) {
  return { refills: catalog?.[section]?.[id]?.refills, version: catalog?.version };
}

/** Such as "Iron Sword (sword)", to choose from or to search. */
export function nameAndId(section, id) {
  const name = nameOf(section, id);
  return name ? `${name} (${id})` : id;
}
