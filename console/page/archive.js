// Where a history or a trail ends, and why.
import { el } from "./dom.js";
import { moment } from "./format.js";

/** `before` is a result's `archived_before`. Without one, there is nothing to say. */
export function archiveNote(before, what = "Transactions") {
  return (
    before &&
    el(
      "p",
      { class: "muted note" },
      `${what} from before `,
      moment(before),
      " have been archived, to keep the database small. They can't be shown or refunded here. An operator can list",
      " them with ",
      el("code", null, "bursar history --archive"),
      ". A receipt can still be found by its source.",
    )
  );
}
