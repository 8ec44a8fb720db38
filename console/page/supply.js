// One asset's totals, arranged for the Economy page. All sums are BigInts.
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

export function addDays(day, count) {
  return new Date(Date.parse(day) + count * DAY_MS).toJSON().slice(0, 10);
}

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const HOUR = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" });

export function dayText(day) {
  return DAY.format(new Date(day));
}

export function bySize(sizeOf) {
  return (a, b) => Number(sizeOf(b) - sizeOf(a));
}

/** The `[cause, sums]` that have anything on that side, largest first. */
export function rankedCauses({ causes }, side) {
  return [...causes].filter(([, sums]) => sums[side] !== 0n).sort(bySize(([, sums]) => sums[side]));
}

function hourOf(time) {
  return new Date(Math.floor(Date.parse(time) / HOUR_MS) * HOUR_MS).toJSON();
}

/** Each day or hour up to now, with or without totals. Those of an earlier calendar may lie outside the period. */
function slotIds({ by_hour: byHour, from, to, today, begins, ends, now, totals }) {
  const ids = new Set(totals.map(([time]) => (byHour ? hourOf(time) : time)));
  const end = byHour ? Math.min(Date.parse(ends) - 1, Date.parse(now)) : Date.parse(to < today ? to : today);
  for (let time = Date.parse(byHour ? hourOf(begins) : from); time <= end; time += byHour ? HOUR_MS : DAY_MS)
    ids.add(new Date(time).toJSON().slice(0, byHour ? undefined : 10));
  return [...ids].sort();
}

function addTo(map, key, more) {
  const sums = map.get(key);
  if (!sums) return void map.set(key, { ...more });
  sums.made += more.made;
  sums.destroyed += more.destroyed;
  sums.transactions += more.transactions;
}

/**
 * `slots` are its days or hours, each with its `causes`, its `recipients`, its sums, and the `supply` at its end.
 * `causes` are the whole period's. Each of the `versions` gets the `place` among the slots at which it was published.
 */
export function arrange(report) {
  const byHour = report.by_hour;
  const slots = slotIds(report).map((id) => ({
    id,
    label: byHour ? HOUR.format(new Date(id)) : dayText(id),
    period: byHour && { since: id, until: new Date(Date.parse(id) + HOUR_MS).toJSON() },
    causes: new Map(),
    recipients: new Map(),
    made: 0n,
    destroyed: 0n,
  }));
  const places = new Map(slots.map(({ id }, place) => [id, place]));
  const causes = new Map();
  for (const [time, cause, made, destroyed, transactions, recipients = []] of report.totals) {
    const slot = slots[places.get(byHour ? hourOf(time) : time)];
    const sums = { made: BigInt(made), destroyed: BigInt(destroyed), transactions };
    addTo(slot.causes, cause, sums);
    addTo(causes, cause, sums);
    slot.made += sums.made;
    slot.destroyed += sums.destroyed;
    for (const [account, units] of recipients)
      slot.recipients.set(account, (slot.recipients.get(account) ?? 0n) + BigInt(units));
  }
  const opening = BigInt(report.opening);
  let closing = opening;
  for (const slot of slots) slot.supply = closing += slot.made - slot.destroyed;
  const versions = report.versions.map((each) => {
    const time = Date.parse(each.time);
    const part = byHour ? (time % HOUR_MS) / HOUR_MS : ((time - Date.parse(report.begins)) % DAY_MS) / DAY_MS;
    return { ...each, place: places.get(byHour ? hourOf(each.time) : each.day) + part };
  });
  const total = (name) => slots.reduce((sum, slot) => sum + slot[name], 0n);
  return {
    ...report,
    byHour,
    slots,
    causes,
    versions,
    opening,
    closing,
    made: total("made"),
    destroyed: total("destroyed"),
  };
}

/** A spreadsheet would run a cell that starts like a formula, but each of these starts with an op's name. */
export function toCsv({ slots, byHour }) {
  const lines = slots.flatMap(({ id, causes, supply }) =>
    [...causes].map(([cause, sums]) => [
      id,
      `"${cause.replaceAll('"', '""')}"`,
      sums.made,
      sums.destroyed,
      sums.transactions,
      supply,
    ]),
  );
  const heading = [byHour ? "hour" : "day", "cause", "made", "destroyed", "transactions", "supply"];
  return `\ufeff${[heading, ...lines].map((cells) => `${cells.join(",")}\r\n`).join("")}`;
}
