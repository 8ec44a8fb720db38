// The engine writes a lapse with the player's next change, which may be months later, or when its hold ends. The
// console shows each lapse at its own time.
import { may, read, readHistory } from "./api.js";
import { negated, sum } from "./format.js";

const MAX_HOLD_PAGES = 20;
const MAX_LATER = 10_000;

function listed(lapsed) {
  return Object.entries(lapsed ?? {}).flatMap(([asset, lots]) => lots.map((lot) => ({ asset, ...lot })));
}

function totalOf(lapses) {
  return sum(...lapses.map(({ asset, amount }) => ({ [asset]: amount })));
}

/** Whether an `expire` turns units or a debt into another asset's, and takes no others. */
export function isConversion({ converted, repaid, changes }) {
  return Boolean(converted || repaid) || Object.keys(changes).length === 0;
}

/** Any other `expire` gains its `lapses`: each an `asset`, an `amount` and its time `at`. */
export function dated(stored, catalog) {
  if (stored.op !== "expire" || isConversion(stored)) return stored;
  const rentals = (stored.items ?? []).map(({ asset, until }) => ({ asset, amount: 1, at: until }));
  const lapses = [...listed(stored.lapsed), ...rentals];
  for (const [asset, amount] of Object.entries(sum(negated(stored.changes), negated(totalOf(lapses))))) {
    const { expires: end, becomes } = catalog.assets[asset] ?? {};
    lapses.push({ asset, amount, at: end && end < stored.time ? end : stored.time, wasConverted: Boolean(becomes) });
  }
  return { ...stored, lapses };
}

/** A line for each of its assets that `isWanted` some of the lapses of, with the last such time as `shownAt`. */
export function linesOfLapses(stored, isWanted) {
  const wanted = stored.lapses.filter(isWanted);
  return Object.entries(totalOf(wanted)).map(([asset, amount]) => {
    const lapses = wanted.filter((each) => each.asset === asset);
    return {
      ...stored,
      lapses,
      items: stored.items?.filter((item) => item.asset === asset && isWanted({ asset, at: item.until })),
      wasConverted: lapses[0].wasConverted,
      changes: { [asset]: -amount },
      shownAt: lapses
        .map(({ at }) => at)
        .sort()
        .at(-1),
    };
  });
}

/** Lines like those of `dated`, for what has lapsed in the player's open holds. */
async function lapsesOnHold({ account, on_hold: onHold }, catalog) {
  const isTimed = (asset) => catalog.assets[asset]?.has_lots || catalog.assets[asset]?.expires;
  const lines = [];
  if (!may("holds") || !Object.keys(onHold).some(isTimed)) return lines;
  for (let pages = 0, after; pages === 0 || (after && pages < MAX_HOLD_PAGES); ++pages) {
    const { holds, next } = await read(account, "holds", { after, limit: 500 });
    for (const hold of holds.filter((each) => each.account === account && each.lapsed)) {
      const lapses = listed(hold.lapsed);
      for (const each of lapses) each.wasConverted = Boolean(catalog.assets[each.asset]?.becomes);
      const line = { op: "expire", status: "ok", account, dry_run: true, isOnHold: true };
      lines.push({ ...line, request: { of: hold.transaction }, changes: negated(totalOf(lapses)), lapses });
    }
    after = next;
  }
  return lines;
}

/** The `balance`, or null without that right, with its `lapsedOnHold` and what is still live `onHold`. */
export async function readHoldings(account, catalog) {
  const balance = may("balance") ? await read(account, "balance") : null;
  const lapsedOnHold = balance ? await lapsesOnHold(balance, catalog) : [];
  return { balance, lapsedOnHold, onHold: sum(balance?.on_hold, ...lapsedOnHold.map(({ changes }) => changes)) };
}

export function isWithin(time, { since, until }) {
  return (!since || time >= since) && (!until || time < until);
}

/** The transactions of these `ops` that were written after a period, `dated`. */
export async function readLater(account, catalog, { asset, ops, until }) {
  if (!until) return { transactions: [] };
  const { transactions, next } = await readHistory(account, { asset, ops, since: until, include_due: true }, MAX_LATER);
  return { transactions: transactions.map((stored) => dated(stored, catalog)), next };
}
