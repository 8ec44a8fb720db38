// What staff have done to a player lately.
import { may, read } from "./api.js";
import { el, joined, word } from "./dom.js";
import { moment } from "./format.js";
import { address } from "./links.js";
import { sentence } from "./sentence.js";

const RECENT_MS = 24 * 3_600_000;

/** Newest first. */
export async function readStaffWrites(account) {
  return account && may("history") ? (await read(account, "history", { by_staff: true })).transactions : [];
}

export function staffLine(stored) {
  const { account, transaction: id, time, request } = stored;
  const notes = [
    moment(time),
    request.operator && ["by ", word(request.operator)],
    request.reason && word(request.reason),
  ];
  return el(
    "div",
    { class: Date.now() - Date.parse(time) < RECENT_MS ? "staff recent" : "staff" },
    el("a", { href: address("transaction", { account, id }) }, sentence(stored)),
    el("small", null, joined(notes.filter(Boolean), " · ")),
  );
}
