// What brought and took an asset or a pool in a period. What is on hold still counts as the player's.
import { readHistory } from "./api.js";
import { dated, isWithin, readLater } from "./lapses.js";
import { otherParties } from "./sentence.js";

const MAX_TRANSACTIONS = 1000;
const TOO_MANY_LATER = "Too many transactions came after this period to work it out. Set a later “To”.";
const CAUSES = {
  regen: "regeneration",
  adjust: "corrections",
  capture: "captured holds",
  expire: "conversions",
  initial: "initial amount",
};

function causeOf(stored) {
  const { op, request } = stored;
  if (op === "transfer") return `trades with ${otherParties(stored).join(", ")}`;
  return request.offer ?? request.reward ?? CAUSES[op] ?? `${op}s`;
}

function lapsesIn(stored, asset) {
  const own = (stored.lapses ?? []).filter((each) => each.asset === asset);
  return own.map(({ amount, at }) => ({ time: at, change: -amount, cause: "lapsed" }));
}

/** Each a `time`, a `change` and a `cause`. Newest first, as a history is. */
function movesIn(stored, asset) {
  if (stored.lapses) return lapsesIn(stored, asset);
  const { time, changes, set_aside: setAside, repaid } = stored;
  const owed = repaid?.[asset] ?? 0;
  return [
    { time, change: -owed, cause: "debts" },
    { time, change: (changes[asset] ?? 0) + (setAside?.[asset] ?? 0) + owed, cause: causeOf(stored) },
  ].filter(({ change }) => change !== 0);
}

export function totalOf(moves) {
  return moves.reduce((total, { change }) => total + BigInt(change), 0n);
}

/** At the period's end. Undefined if it is what the player has now. */
async function lastBalance(account, asset, until, transactions) {
  const hasIt = ({ balances }) => asset in balances;
  const earlier = transactions.some(hasIt)
    ? { transactions }
    : await readHistory(account, { asset, until, include_due: true }, 50);
  const last = earlier.transactions.find(hasIt);
  if (last || !until) return last?.balances[asset];
  if (!earlier.archivedBefore) return 0;
  const later = await readHistory(account, { asset, since: until, include_due: true }, MAX_TRANSACTIONS);
  if (later.next) throw new Error(TOO_MANY_LATER);
  const first = later.transactions.findLast(hasIt);
  return first && first.balances[asset] - first.changes[asset];
}

/**
 * For each asset, its `moves`, oldest first, and what the player owned of it at the `start`, at the `end` and `now`.
 * `since` is set if the period has more transactions than were read. A period that is archived has only `archivedBefore`.
 */
export async function readFlows(account, name, period, catalog, holdings) {
  const { until } = period;
  const [{ transactions, next, archivedBefore }, later, { balance, onHold, lapsedOnHold }] = await Promise.all([
    readHistory(account, { asset: name, ...period, include_due: true }, MAX_TRANSACTIONS),
    readLater(account, catalog, { asset: name, ops: "expire,hold,capture,release", until }),
    holdings,
  ]);
  if (later.next) throw new Error(TOO_MANY_LATER);
  if (Date.parse(until) < Date.parse(archivedBefore)) return { archivedBefore };
  const since = next && transactions.at(-1)?.time;
  const flowOf = async (asset) => {
    const unlisted = [...later.transactions, ...lapsedOnHold].flatMap((stored) => lapsesIn(stored, asset));
    const moves = [...unlisted, ...transactions.flatMap((stored) => movesIn(dated(stored, catalog), asset))]
      .filter(({ time }) => isWithin(time, { since: since || period.since, until }))
      .reverse()
      .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
    const inHand = await lastBalance(account, asset, until, transactions);
    const heldSince = totalOf(later.transactions.map((stored) => ({ change: stored.set_aside?.[asset] ?? 0 })));
    const end =
      BigInt(inHand ?? balance?.balances[asset] ?? 0) +
      BigInt(balance?.on_hold[asset] ?? 0) -
      heldSince +
      totalOf(unlisted.filter(({ time }) => isWithin(time, { until })));
    const held = BigInt(onHold[asset] ?? 0);
    const now = balance && BigInt(balance.balances[asset] ?? 0) + held;
    return { asset, moves, start: end - totalOf(moves), end, now, held };
  };
  return {
    flows: await Promise.all((catalog.pools[name] ?? [name]).map(flowOf)),
    since,
    isCut: Boolean(next),
    archivedBefore,
  };
}
