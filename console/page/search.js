import { lookUp, may, read } from "./api.js";
import { card, el, empty, word } from "./dom.js";
import { address, currentAddress } from "./links.js";

export async function homeView() {
  const way = (title, words) => card(title, el("p", { class: "muted" }, words));
  return el(
    "div",
    { class: "home" },
    el("h1", null, "Who needs help?"),
    el(
      "p",
      { class: "muted" },
      "Type an id into the box above, exactly as it is spelt. Press ",
      el("kbd", null, "/"),
      " to get there from any page.",
    ),
    el(
      "div",
      { class: "ways" },
      way("A player", "By account. See what they hold, and where the rest went."),
      may("lookup") && [
        way("A receipt", "By source, such as apple:2000000512. See who was paid, and charge it back."),
        way("An item", "By id. See who has it, and every hand that it passed through."),
      ],
    ),
    may("economy") && el("p", null, "Or see ", el("a", { href: "#/economy" }, "how the economy is doing"), "."),
  );
}

async function isPlayer(account) {
  if (may("history")) {
    const page = await read(account, "history", { limit: 1, include_refused: true });
    return page.transactions.length !== 0 || Boolean(page.archived_before);
  }
  return may("balance") && (await read(account, "balance")).version !== 0;
}

async function isFound(fields) {
  const { found, receipt } = may("lookup") ? await lookUp(fields) : {};
  return Boolean(found || receipt);
}

/** Text that is too long for one kind of id may still be another. */
function unlessInvalid(failure) {
  if (failure.code === 400) return false;
  throw failure;
}

export async function searchView({ q: query }) {
  const kinds = [
    ["Player", address("player", { account: query }), isPlayer(query)],
    ["Receipt", address("receipt", { source: query }), isFound({ source: query, receipt: true })],
    ["Item", address("item", { id: query }), isFound({ item: query })],
  ];
  const found = await Promise.all(kinds.map(([, , search]) => search.catch(unlessInvalid)));
  const matches = kinds.filter((kind, index) => found[index]);
  // In place of the search, so that Back doesn't come here and go forward again.
  if (matches.length === 1 && currentAddress().fields.q === query) location.replace(matches[0][1]);
  if (matches.length !== 0) {
    return card(
      "Matches",
      matches.map(([kind, href]) => el("p", null, el("a", { href }, `${kind} `, word(query)))),
    );
  }
  const seesPlayers = may("history") || may("balance");
  const hint = (words) => el("li", null, words);
  return card(
    "Nothing found",
    empty("Nothing that your token can see has the id ", word(query, "id"), ". Letter case counts."),
    el(
      "ul",
      { class: "muted" },
      !seesPlayers && hint("Your token can't look up players."),
      may("lookup")
        ? hint(
            "A receipt is found by its whole source, with any prefix such as apple:, and only if its reward is " +
              "exclusive or its claim had a payment. For any other, look in the player's history.",
          )
        : hint("Your token can't look up receipts or items."),
      /^[0-9a-f]{16}(-\d+)+$/.test(query) &&
        hint("This looks like a transaction. Find its player, and then the line in their history."),
      seesPlayers && query.length <= 64 && hint(el("a", { href: kinds[0][1] }, "Open it as a new account")),
    ),
  );
}
