// A transaction in words, as its account saw it.
import { joined, word } from "./dom.js";
import { lostIn } from "./effects.js";
import { boxes, clause, counted, goods, negated, refusalText, sum, units } from "./format.js";
import { isConversion } from "./lapses.js";
import { assetName, named, refillsOf } from "./names.js";

function side({ changes = {} }, sign) {
  const entries = Object.entries(changes).filter(([, change]) => change * sign > 0);
  return goods(Object.fromEntries(entries.map(([asset, change]) => [asset, change * sign])));
}

function times({ quantity = 1 }) {
  return quantity === 1 ? "" : ` × ${units(quantity)}`;
}

/** A transaction doesn't say what it refilled, so that is certain only while its catalog is in effect. */
function refilling(stored, section, id) {
  const { refills, version } = refillsOf(section, id);
  return version === stored.catalog_version
    ? clause(", which refilled ", boxes(refills))
    : clause(" (today it refills ", boxes(refills), ")");
}

export function otherParties({ account, request, shortfall_by_account = {}, sides = [] }) {
  const named = [
    request.account,
    request.to,
    request.into,
    ...(request.moves ?? []).flatMap(({ from, to }) => [from, to]),
  ];
  return [...new Set([...named, ...Object.keys(shortfall_by_account), ...sides.map((side) => side.account)])].filter(
    (each) => each && each !== account,
  );
}

function trade(stored) {
  const [gave, got] = [side(stored, -1), side(stored, 1)];
  const others = joined(otherParties(stored).map((each) => word(each)));
  if (gave.length !== 0 && got.length !== 0) return ["Traded ", gave, " for ", got, " with ", others];
  if (gave.length !== 0) return ["Sent ", gave, " to ", others];
  return got.length !== 0 ? ["Received ", got, " from ", others] : ["Traded with ", others];
}

function capture(stored) {
  const { account, to } = stored.request;
  if (account !== stored.account) return ["Received", clause(" ", side(stored, 1)), " from a hold of ", word(account)];
  const captured = goods(negated(sum(stored.set_aside, stored.changes, stored.repaid)));
  const what = captured.length === 0 ? "nothing" : captured;
  return [
    to ? ["Gave ", what, " from a hold to ", word(to)] : ["Spent ", what, " from a hold"],
    clause(", and got back ", side(stored, 1)),
  ];
}

function undoing(name, stored) {
  const deeds = [clause(" took back ", side(stored, -1)), clause(" gave back ", side(stored, 1))].filter(
    (each) => each.length !== 0,
  );
  return [
    name,
    deeds.length === 0 ? " changed no balance here" : joined(deeds, " and"),
    clause("; missing, and owed: ", goods(stored.owed)),
    clause("; missing, and not owed: ", goods(lostIn(stored))),
  ];
}

function expiry(stored) {
  if (stored.items) return ["Lost ", side(stored, -1), ", whose rental had ended"];
  const fate = stored.wasConverted ? ", which had been converted" : ", which had lapsed";
  if (stored.lapses || !isConversion(stored)) return ["Lost ", side(stored, -1), fate, stored.isOnHold && " on hold"];
  if (!stored.converted) return "A debt was converted, as its asset expired";
  return ["Converted ", goods(stored.converted), clause(" into ", side(stored, 1)), ", as they expired"];
}

/** The ops that a history can be filtered by. */
export const KINDS = [
  ["", "All kinds"],
  ["purchase", "Purchases"],
  ["spend", "Spending"],
  ["reward", "Rewards"],
  ["grant", "Grants"],
  ["transfer", "Trades"],
  ["hold,capture,release", "Holds"],
  ["refund,chargeback", "Refunds and chargebacks"],
  ["edit", "Item edits"],
  ["adjust,freeze,unfreeze,reset", "Corrections"],
  ["merge,move_in,move_out", "Merges and moves"],
  ["regen,expire", "Time"],
  ["initial", "Initial amounts"],
];

const DEEDS = {
  grant: (stored) => ["Was granted ", stored.request.new_items ? side(stored, 1) : goods(stored.request.assets)],
  spend: (stored) => ["Spent ", side(stored, -1)],
  purchase: (stored) => [
    "Bought ",
    named("offers", stored.request.offer),
    times(stored.request),
    clause(" for ", side(stored, -1)),
    refilling(stored, "offers", stored.request.offer),
  ],
  reward: (stored) => [
    "Claimed ",
    named("rewards", stored.request.reward),
    times(stored.request),
    refilling(stored, "rewards", stored.request.reward),
  ],
  refund: (stored) => {
    const { quantity } = stored.request;
    return undoing(quantity ? `A refund of ${counted(quantity, "unit")}` : "A refund", stored);
  },
  chargeback: (stored) => {
    const { money, quantity } = stored.request;
    if (!stored.account)
      return money === 0 || quantity === 0 ? "The store reversed its refund" : "The store sent a notice of a refund";
    return undoing(money === 0 || quantity === 0 ? "The reversal of a chargeback" : "A chargeback", stored);
  },
  adjust: () => "The balances were corrected",
  transfer: trade,
  freeze: ({ request }) => (request.all ? "Was frozen, also for grants and rewards" : "Was frozen"),
  unfreeze: () => "Was unfrozen",
  edit: ({ items }) => ["Changed a ", assetName(items[0].asset)],
  hold: (stored) => ["Put ", side(stored, -1), " on hold", stored.request.to && [" for ", word(stored.request.to)]],
  capture,
  release: (stored) => [
    stored.request.key || stored.batch || stored.request.reason ? "A hold was released" : "A hold lapsed",
    clause(", and gave back ", side(stored, 1)),
  ],
  reset: ({ request: { offer, reward, counter, regen, table } }) =>
    table
      ? ["The box ", word(table), " was refilled"]
      : [
          regen ? "The regeneration time of " : "The count of ",
          word(offer ?? reward ?? counter ?? regen),
          " was reset",
        ],
  initial: (stored) => ["Started with ", side(stored, 1)],
  regen: (stored) => ["Regenerated", clause(" ", side(stored, 1))],
  expire: expiry,
  merge: (stored) =>
    stored.account === stored.request.into
      ? ["Took in the account ", word(stored.request.account)]
      : ["Was merged into ", word(stored.request.into), ", and closed"],
  move_out: () => "Was exported, and closed",
  move_in: (stored) => {
    const { source, reward, payment } = stored.request;
    if (source || payment)
      return ["Was imported with a receipt", reward && [" for ", word(reward)], times(stored.request)];
    return ["Was imported", clause(" with a hold of ", goods(stored.set_aside))];
  },
  batch: ({ request }) => `Made ${request.steps.length} changes together`,
  check: () => "Passed a check",
};

export function sentence(stored) {
  const { op, request } = stored;
  if (stored.status !== "ok") {
    const subject = request.offer ?? request.reward;
    return [
      `The ${op}`,
      subject && [" of ", named(request.offer ? "offers" : "rewards", subject)],
      " was refused: ",
      word(refusalText(stored)),
    ];
  }
  return [DEEDS[op]?.(stored) ?? op, clause("; a debt took ", goods(stored.repaid))];
}
