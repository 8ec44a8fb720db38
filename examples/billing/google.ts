// Google Play's side of a billing server.
import type { Bursar } from "bursar";

import { chargeback, claim, inSmallestUnit } from "./receipts";

/** Of a `ProductPurchase`. */
export interface ProductPurchase {
  /** 0 once it is paid. */
  purchaseState: number;
  quantity?: number;
  refundableQuantity?: number;
}

/** Of an `Order`. */
export interface Order {
  orderId: string;
  purchaseToken: string;
  total: { currencyCode: string; units?: string; nanos?: number };
  lineItems: { productId: string; subscriptionDetails?: object }[];
}

/** The calls of the Play Developer API that this needs: `orders.get` and `purchases.products.get`. */
export interface Play {
  order(orderId: string): Promise<Order>;
  product(productId: string, purchaseToken: string): Promise<ProductPurchase>;
}

/** Of a `DeveloperNotification`. */
export interface Push {
  eventTimeMillis: string;
  voidedPurchaseNotification?: { orderId: string };
}

/** Of an entry in the list of voided purchases. */
export interface VoidedPurchase {
  orderId: string;
  voidedTimeMillis: string;
}

/** A subscription keeps its token, so each renewal goes by its order. */
async function receiptOf(play: Play, orderId: string) {
  const order = await play.order(orderId);
  const [{ productId, subscriptionDetails }] = order.lineItems;
  const product = subscriptionDetails ? undefined : await play.product(productId, order.purchaseToken);
  return { order, productId, product, source: `google:${product ? order.purchaseToken : orderId}` };
}

/** For an order that the app or a notification has named. False if the player hasn't had the goods. */
export async function onPurchase(bursar: Bursar, play: Play, account: string, orderId: string): Promise<boolean> {
  const { order, productId, product, source } = await receiptOf(play, orderId);
  if (product && product.purchaseState !== 0) return false;
  const { currencyCode: currency, units = "0", nanos = 0 } = order.total;
  const amount = inSmallestUnit(BigInt(units) * 10n ** 9n + BigInt(nanos), 10n ** 9n, currency);
  const payment = { currency, amount, store: "google" };
  return claim(bursar, { account, reward: productId, source, quantity: product?.quantity, payment });
}

/**
 * A push has no quantity, and the list has that of one refund. So both ask what is left, and send the total as of
 * that moment. If Play is slow to show a refund, the next poll corrects the total.
 */
async function onVoided(bursar: Bursar, play: Play, orderId: string, millis: string): Promise<void> {
  const asked = new Date().toISOString();
  const { product, source } = await receiptOf(play, orderId);
  const bought = product?.quantity ?? 1;
  if (bought === 1) return chargeback(bursar, { source, at: new Date(Number(millis)).toISOString() });
  const quantity = bought - (product?.refundableQuantity ?? 0);
  if (quantity === 0) throw new Error("Play doesn't show this refund yet");
  return chargeback(bursar, { source, at: asked, quantity });
}

export async function onPush(bursar: Bursar, play: Play, sent: Push): Promise<void> {
  const voided = sent.voidedPurchaseNotification;
  if (voided) await onVoided(bursar, play, voided.orderId, sent.eventTimeMillis);
}

/** For the list of voided purchases, asked for with `includeQuantityBasedPartialRefund` and `type` 1. */
export async function onPoll(bursar: Bursar, play: Play, listed: VoidedPurchase[]): Promise<void> {
  for (const each of listed) await onVoided(bursar, play, each.orderId, each.voidedTimeMillis);
}
