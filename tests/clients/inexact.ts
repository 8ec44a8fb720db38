// What only JavaScript can get wrong is refused before it is sent. Nothing listens at that port.
import assert from "node:assert/strict";

import { Bursar } from "bursar";

const bursar = new Bursar({ gateways: ["http://127.0.0.1:1"], token: "any", timeoutSeconds: 0.1 });
const prices: Record<string, number> = {};
const wrong: object[] = [
  { assets: { gold: prices.typo, potion: 1 } },
  { assets: { gold: NaN } },
  { assets: new Map([["gold", 1]]) },
  { until: new Date("never") },
  { until: { toJSON: () => null } },
];
for (const fields of wrong) {
  const result = await bursar.hold({ account: "mira", key: "k", assets: { gold: 1 }, ...fields });
  assert.equal(result.status, "invalid");
}
assert.throws(() => new Bursar({ gateways: ["https://127.0.0.1:1"], token: "any", ca: 1 as never }), TypeError);
