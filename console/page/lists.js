// Lists that may be long. Each shows its first few rows, can be searched, and is as it was left after Back.
import { el, empty, fill, loadInto, select } from "./dom.js";
import { units } from "./format.js";
import { listAsLeft, rememberPlace } from "./place.js";

const PAGE_LENGTH = 500;
const MAX_ROWS_READ = 20_000;
const MAX_CHOICES = 200;
const FEW_CHOICES = 20;

function matches(text, query) {
  return text.toLowerCase().includes(query.trim().toLowerCase());
}

function searchBox(label, oninput) {
  return el("input", { type: "search", class: "narrow", placeholder: label, "aria-label": label, oninput });
}

/**
 * `read({ after, limit, scope })` gives `{ rows, next }`. `scopeOf(query)` may name a part of the list that has all
 * the matches. `textOf(row)` is what a search looks in, and `show(rows)` gives the nodes.
 */
export function searchableList({ name, read, textOf, show, ifNone, first = 10, scopeOf = () => undefined }) {
  const state = { query: "", count: first, ...listAsLeft(name) };
  const search = searchBox(`Search ${name}`, () => change({ query: search.value, count: first }));
  search.value = state.query;
  search.hidden = state.query === "";
  const body = el("div");
  const node = el("div", { class: "list", "data-list": name }, search, body);
  let known = null;

  async function readOn(part, limit) {
    // Two searches may want the same page.
    part.reading ??= read({ after: part.next, limit, scope: part.scope })
      .then(({ rows, next }) => Object.assign(part, { rows: part.rows.concat(rows), next, isWhole: !next }))
      .finally(() => (part.reading = null));
    await part.reading;
  }

  async function content({ query, count }) {
    const scope = scopeOf(query);
    if (!known || known.scope !== scope) known = { scope, rows: [] };
    const part = known;
    const found = () => part.rows.filter((row) => matches(textOf(row), query));
    while (found().length <= count && !part.isWhole && part.rows.length < MAX_ROWS_READ)
      await readOn(part, query === "" ? Math.min(count + 1, PAGE_LENGTH) : PAGE_LENGTH);
    const rows = found();
    search.hidden &&= rows.length <= first;
    const more = () => change({ count: count + Math.max(count, 25) });
    const rest = part.isWhole ? ` (${units(rows.length - count)})` : "";
    return [
      rows.length === 0 ? empty(query === "" ? ifNone : "Nothing matches.") : show(rows.slice(0, count)),
      rows.length > count && el("button", { type: "button", class: "quiet", onclick: more }, `Show more${rest}`),
      rows.length <= count && !part.isWhole && empty(`Only the first ${units(part.rows.length)} were searched.`),
    ];
  }

  function load() {
    node.dataset.state = JSON.stringify(state);
    loadInto(body, () => content({ ...state }));
  }

  function change(changes) {
    Object.assign(state, changes);
    load();
    rememberPlace();
  }

  load();
  return node;
}

/** For `read`, of rows that are all at hand. */
export function allOf(rows) {
  return async () => ({ rows });
}

/** Like `select`, with a search above it if there are many choices. */
export function picker(name, choices, chosen) {
  if (choices.length <= FEW_CHOICES) return select(name, choices, chosen);
  const few = (found) => [...new Set([...found.slice(0, MAX_CHOICES), ...found.filter(([value]) => value === chosen)])];
  const list = select(name, few(choices), chosen);
  function narrow({ target }) {
    const isExact = ([value]) => value === target.value.trim();
    const found = choices.filter(([, text]) => matches(text, target.value));
    const first = [...found.filter(isExact), ...found.filter((each) => !isExact(each))];
    fill(list, [...select(name, few(first)).options]);
    list.selectedIndex = 0;
    list.dispatchEvent(new Event("change", { bubbles: true }));
  }
  return el("span", { class: "picker" }, searchBox(`Search all ${units(choices.length)}`, narrow), list);
}
