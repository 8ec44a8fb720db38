// Builds the page from nodes, so that text never becomes markup.

/** Properties that start with `on` are listeners. Children may be nested lists, and absent ones are left out. */
export function el(tag, properties, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isPresent(value)) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return node;
}

function isPresent(value) {
  return value !== undefined && value !== null && value !== false;
}

// eslint-disable-next-line no-control-regex -- it is there to find them
const STEERS_DISPLAY = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** With the characters spelt out that would hide or reorder what is around them. */
export function visible(text) {
  return text.replace(STEERS_DISPLAY, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** For whatever a player, an operator or a catalog wrote. */
export function word(text, kind) {
  return el("bdi", { class: kind }, visible(text));
}

export function joined(parts, separator = ", ") {
  return parts.flatMap((part, index) => (index === 0 ? [part] : [separator, part]));
}

export function badge(text, kind = "") {
  return el("span", { class: `badge ${kind}` }, text);
}

export function empty(...children) {
  return el("p", { class: "empty" }, children);
}

export function line(main, aside, note) {
  return el(
    "div",
    { class: "line" },
    el("span", null, main),
    el("span", { class: "aside" }, aside),
    note && el("small", null, note),
  );
}

/** A page's top: what kind of page it is, its heading, and the controls beside them. */
export function pageTitle(kind, heading, controls) {
  const names = el("div", null, el("p", { class: "kind" }, kind), el("h1", null, heading));
  return el("div", { class: "title" }, names, controls);
}

export function card(title, ...children) {
  return el("section", { class: "card", "aria-label": title }, el("h2", null, title), children);
}

/** A heading that starts with `#` is that of a column of numbers. */
export function table(headings, rows) {
  const kind = (column) => headings[column].startsWith("#") && "number";
  const head = headings.map((text, column) => el("th", { class: kind(column), scope: "col" }, text.replace("#", "")));
  const body = rows.map((row) =>
    el(
      "tr",
      null,
      row.map((cell, column) => el("td", { class: kind(column) }, cell)),
    ),
  );
  return el(
    "div",
    { class: "scroll" },
    el("table", null, el("thead", null, el("tr", null, head)), el("tbody", null, body)),
  );
}

/** Of pairs. One with no value is left out. */
export function facts(pairs) {
  const shown = pairs.filter(([, value]) => isPresent(value) && value.length !== 0);
  return el(
    "dl",
    null,
    shown.map(([name, value]) => [el("dt", null, name), el("dd", null, value)]),
  );
}

export function field(label, control, hint) {
  return el("label", { class: "field" }, el("span", null, label), control, hint && el("small", null, hint));
}

/** Of `[value, text]` pairs. */
export function select(name, choices, chosen) {
  const option = ([value, text]) => el("option", { value, selected: value === chosen }, visible(text));
  return el("select", { name }, choices.map(option));
}

export function problem(failure, retry) {
  return el(
    "div",
    { class: "problem", role: "alert" },
    el("p", null, word(failure.message)),
    retry && el("button", { type: "button", onclick: retry }, "Try again"),
  );
}

const latestLoads = new WeakMap();

/** Fills `node` with what `load` gives, and shows the wait and any failure. A later call overtakes an earlier. */
export function loadInto(node, load) {
  const ticket = Symbol();
  latestLoads.set(node, ticket);
  node.setAttribute("aria-busy", "true");
  if (!node.hasChildNodes()) fill(node, el("p", { class: "loading" }, "Loading…"));
  const show = (content) => {
    if (latestLoads.get(node) !== ticket) return;
    const hadFocus = node.contains(document.activeElement);
    node.removeAttribute("aria-busy");
    fill(node, content);
    if (!hadFocus) return;
    node.tabIndex = -1;
    node.focus({ preventScroll: true });
  };
  load().then(show, (failure) => show(problem(failure, () => loadInto(node, load))));
  return node;
}

export function loading(load) {
  return loadInto(el("div"), load);
}
