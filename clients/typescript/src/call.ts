// A request as an HTTP call.

export interface Call {
  method: "GET" | "POST";
  path: string;
  /** Its UTF-8 bytes, one to a character, as Node writes a header. */
  key?: string;
  body?: Buffer;
  /** Whether an attempt can change anything. */
  writes: boolean;
}

const READS = new Set(["balance", "history", "lookup", "shop", "odds", "items", "holds", "catalog"]);
const AMOUNTS = new Set(["assets", "changes", "expected_price"]);

/** A number that isn't a safe integer may have been rounded, and as an id would name something else. */
function exactly(name: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isSafeInteger(value))
    throw new TypeError(`${name} is ${value}, not an exact integer: give an id as text`);
  if (value instanceof Map || value instanceof Set) throw new TypeError(`${name} must be a plain object or an array`);
  return typeof value === "bigint" ? value.toString() : value;
}

/** JSON would write an invalid date as null, and skip an amount that is undefined. Either would change the request. */
function inJson(this: Record<string, unknown>, name: string, value: unknown): unknown {
  if (value === null && this[name] !== null) throw new TypeError(`${name} isn't a valid time`);
  if (AMOUNTS.has(name) && Object.values(value ?? {}).includes(undefined))
    throw new TypeError(`an amount of ${name} is undefined`);
  return exactly(name, value);
}

function asText(name: string, value: unknown): string {
  if (value instanceof Date) return value.toISOString();
  if (typeof value === "object" || value === undefined) throw new TypeError(`${name} must be text or a number`);
  const text = String(exactly(name, value));
  // Encoding would replace it, and so give two ids one name.
  if (/\p{Surrogate}/u.test(text)) throw new TypeError(`${name} has half a character`);
  return text;
}

function asHeader(key: unknown): string {
  const text = asText("key", key);
  if (/^ | $|\p{Cc}/u.test(text)) throw new TypeError("key has a control character, or a space at one end");
  return Buffer.from(text).toString("latin1");
}

function asQuery(fields: Record<string, unknown>): string {
  const pairs = Object.entries(fields).flatMap(([name, value]) => {
    if (value === undefined || value === null) return [];
    // The gateway would split a list's only entry at its commas.
    const values = !Array.isArray(value) ? [value] : value.length === 1 ? [value[0], value[0]] : value;
    return values.map((each) => `${encodeURIComponent(name)}=${encodeURIComponent(asText(name, each))}`);
  });
  return pairs.length ? `?${pairs.join("&")}` : "";
}

/** Throws for a request that HTTP can't carry exactly. */
export function callOf({ op, account, ...fields }: Record<string, unknown>): Call {
  const name = encodeURIComponent(asText("op", op));
  const standsAlone = account === undefined && ["chargeback", "lookup", "catalog"].includes(name);
  // A proxy would take an account of only dots for a step in the path.
  const owner = standsAlone ? "" : encodeURIComponent(asText("account", account)).replaceAll(".", "%2E");
  const path = standsAlone ? `/v1/${name}` : `/v1/accounts/${owner}/${name}`;
  if (READS.has(name)) return { method: "GET", path: path + asQuery(fields), writes: false };
  const { key, ...others } = fields;
  return {
    method: "POST",
    path,
    key: key === undefined || key === null ? undefined : asHeader(key),
    body: Buffer.from(JSON.stringify(others, inJson)),
    writes: others.dry_run !== true,
  };
}
