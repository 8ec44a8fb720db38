// The two calls that a billing server makes. Each throws unless it is settled. Answer the store with a failure then:
// it will send its message again.
import type { Bursar, Fields } from "bursar";

/** By ISO 4217. Every other currency has two. */
const DECIMALS: [number, string][] = [
  [0, "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"],
  [3, "BHD IQD JOD KWD LYD OMR TND"],
];

/** `amount` is in `parts` of the currency, such as thousandths. */
export function inSmallestUnit(amount: bigint, parts: bigint, currency: string): number {
  const decimals = DECIMALS.find(([, codes]) => codes.split(" ").includes(currency))?.[0] ?? 2;
  return Number((amount * 10n ** BigInt(decimals) + parts / 2n) / parts);
}

/** Whether the player has had the goods, now or earlier. False if the store has refunded it all first. */
export async function claim(bursar: Bursar, receipt: Fields<"reward">): Promise<boolean> {
  const result = await bursar.reward(receipt);
  if (result.status !== "ok" && result.error !== "charged_back") throw new Error(`not settled: ${result.message}`);
  return result.status === "ok";
}

/** The notice says how much of a receipt is refunded in all. With neither `money` nor `quantity`, all of it. */
export async function chargeback(bursar: Bursar, notice: Fields<"chargeback">): Promise<void> {
  const result = await bursar.chargeback(notice);
  if (result.status !== "ok") throw new Error(`not settled: ${result.message}`);
}
