// What the catalog calls its assets, offers and rewards.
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

/** Such as "Iron Sword (sword)", to choose from or to search. */
export function nameAndId(section, id) {
  const name = nameOf(section, id);
  return name ? `${name} (${id})` : id;
}
