// The App Store's side of a billing server. It takes payloads that Apple's library has verified and decoded.
import type { Bursar } from "bursar";

import { chargeback, claim, inSmallestUnit } from "./receipts";

/** Of a `JWSTransactionDecodedPayload`. */
export interface Transaction {
  transactionId: string;
  originalTransactionId: string;
  productId: string;
  type: "Consumable" | "Non-Consumable" | "Auto-Renewable Subscription" | "Non-Renewing Subscription";
  quantity: number;
  /** For the whole quantity, in thousandths of the currency. */
  price: number;
  currency: string;
  revocationType?: "REFUND_FULL" | "REFUND_PRORATED" | "FAMILY_REVOKE";
  /** In thousandths of a percent. */
  revocationPercentage?: number;
}

/** Of a `ResponseBodyV2DecodedPayload`. */
export interface Notification {
  notificationType: string;
  signedDate: number;
}

/** A restore has a new `transactionId`, and must not pay again. A renewal has one too, and must. */
function sourceOf(bought: Transaction): string {
  return `apple:${bought.type === "Non-Consumable" ? bought.originalTransactionId : bought.transactionId}`;
}

function priceOf(bought: Transaction): number {
  return inSmallestUnit(BigInt(bought.price), 1000n, bought.currency);
}

/** For a transaction from the app, or from a notification such as `ONE_TIME_CHARGE` or `DID_RENEW`. */
export function onPurchase(bursar: Bursar, account: string, bought: Transaction): Promise<boolean> {
  const payment = { currency: bought.currency, amount: priceOf(bought), store: "apple" };
  const source = sourceOf(bought);
  return claim(bursar, { account, reward: bought.productId, source, quantity: bought.quantity, payment });
}

/** `bought` is the notification's `data.signedTransactionInfo`. */
export async function onNotification(bursar: Bursar, sent: Notification, bought: Transaction): Promise<void> {
  const notice = { source: sourceOf(bought), at: new Date(sent.signedDate).toISOString() };
  if (sent.notificationType === "REFUND_REVERSED") return chargeback(bursar, { ...notice, money: 0 });
  if (sent.notificationType !== "REFUND" && sent.notificationType !== "REVOKE") return;
  if (bought.revocationType !== "REFUND_PRORATED") return chargeback(bursar, notice);
  const money = Math.round((priceOf(bought) * (bought.revocationPercentage ?? 100_000)) / 100_000);
  return chargeback(bursar, { ...notice, money });
}
