import { lookUp } from "./api.js";
import { badge, card, el, empty, facts, growingList, word } from "./dom.js";
import { playerLink } from "./links.js";
import { transactionRow } from "./transaction.js";

export async function itemView({ id }) {
  const first = await lookUp({ item: id });
  if (!first.found) return empty("There is no item ", word(id, "id"), ".");
  const { item, owner } = first;
  const trailPage = async (after) => {
    const { trail, next } = after ? await lookUp({ item: id, after }) : first;
    return { nodes: trail.map((stored) => transactionRow(stored, { showsAccount: true })), next };
  };
  return [
    el("p", { class: "kind" }, "Item ", word(id, "id")),
    el("h1", null, word(item.asset), " ", item.bound && badge("bound"), !owner && badge("destroyed", "bad")),
    card(
      "Details",
      facts([
        ["Owner", owner && playerLink(owner)],
        ["Revision", `${item.revision}`],
        ["Data", item.data ? word(item.data, "id") : null],
      ]),
    ),
    card("Trail", growingList(trailPage, "It has no trail.")),
  ];
}
