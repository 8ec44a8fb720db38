// What the TypeScript client's types accept and refuse. It is only compiled.
import type { Bursar, Request } from "bursar";

export async function accepted(bursar: Bursar, stored: Request) {
  await bursar.send(stored);
  await bursar.purchase({ account: "a", offer: "sword", dry_run: true });
  await bursar.lookup({ source: "apple:1", receipt: true });
  await bursar.batch({ account: "a", key: "k", steps: [{ op: "check", assets: { gold: 1 } }] });
  const read = await bursar.send({ op: "balance", account: "a" });
  const gold: number | undefined = read.status === "ok" ? read.balances.gold : read.details?.held;
  for await (const page of bursar.pages({ op: "shop", account: "a", limit: 9 })) console.log(page.offers, gold);
}

export async function refused(bursar: Bursar) {
  // @ts-expect-error: a write has a key.
  await bursar.purchase({ account: "a", offer: "sword" });
  // @ts-expect-error: a grant has goods.
  await bursar.grant({ account: "a", key: "k" });
  // @ts-expect-error: there is no such field.
  await bursar.spend({ account: "a", key: "k", assets: {}, quantity: 2 });
  // @ts-expect-error: it may have failed.
  console.log((await bursar.balance({ account: "a" })).balances);
}
