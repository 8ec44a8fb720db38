// Grants and buys with both generated clients, and prints the gold that is left after each purchase.
import createClient from "openapi-fetch";

import { grant, purchase } from "./hey-api";
import type { paths } from "./schema";

const [baseUrl, token] = process.argv.slice(2);
const path = { account: "mira" };
const keyed = (key: string) => ({ "Idempotency-Key": key });

const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });
const granting = { params: { path, header: keyed("a") }, body: { assets: { gold: 100 }, reason: "a test" } };
await api.POST("/v1/accounts/{account}/grant", granting);
const first = await api.POST("/v1/accounts/{account}/purchase", {
  params: { path, header: keyed("b") },
  body: { offer: "potion" },
});
const firstLeft: number | undefined = first.data?.balances?.gold;

const server = { baseUrl, auth: token, path };
await grant({ ...server, headers: keyed("c"), body: { assets: { gold: 100 }, reason: "a test" } });
const second = await purchase({ ...server, headers: keyed("d"), body: { offer: "potion", quantity: 2 } });
const secondLeft: number | undefined = second.data?.balances?.gold;

console.log(JSON.stringify([firstLeft, secondLeft]));

export function withoutAssets() {
  // @ts-expect-error: a grant has goods.
  void api.POST("/v1/accounts/{account}/grant", { ...granting, body: { reason: "a test" } });
  // @ts-expect-error: a grant has goods.
  void grant({ ...server, headers: keyed("e"), body: { reason: "a test" } });
}
