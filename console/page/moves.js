// Merging a player into another, and handing a player their data.
import { button, tick } from "./actions.js";
import { may, read, readPlayerData } from "./api.js";
import { el, field, word } from "./dom.js";
import { playerLink } from "./links.js";
import { addOutcome } from "./notices.js";

/** A mistyped id would be a new account, and the player's goods would be there for good. */
async function requireUsed(into) {
  if (may("balance") && (await read(into, "balance")).version === 0)
    throw new Error("That account has never had anything. Check its id, or tick that it is new.");
}

export function mergeButton(account) {
  async function describe(form) {
    const into = form.get("into").trim();
    if (into === "") throw new Error("Give the account that stays.");
    if (!form.has("new")) await requireUsed(into);
    return {
      fields: { into },
      summary: [
        ["Closes for good", word(account)],
        ["Gets all that it has", word(into)],
      ],
    };
  }
  const controls = () => [
    field(
      "The account that stays",
      el("input", { name: "into", required: true, autocomplete: "off" }),
      "It gets this player's goods, debts and counts. Nothing undoes a merge.",
    ),
    tick("new", "That account is new"),
  ];
  return button("Merge", account, "merge", () => ({ controls: controls(), describe }));
}

export function downloadButton(account) {
  async function download() {
    try {
      const href = URL.createObjectURL(await readPlayerData(account));
      el("a", { href, download: `${account}.json` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (failure) {
      addOutcome("failed", { title: "Download data", account }, word(failure.message));
    }
  }
  return may("export") && el("button", { type: "button", onclick: download }, "Download data");
}

export function closedNote({ into }) {
  return el(
    "p",
    { class: "notice", role: "status" },
    into
      ? el("span", null, "This account is closed. All that it had is now with ", playerLink(into), ".")
      : "This account is closed. An export has moved it to another economy.",
  );
}
