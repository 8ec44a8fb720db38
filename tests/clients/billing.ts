// Runs examples/billing against a gateway, on payloads of the shapes that the stores document.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Bursar } from "bursar";

import * as apple from "./billing/apple";
import * as google from "./billing/google";

const [url, token] = process.argv.slice(2);
const bursar = new Bursar({ gateways: [url], token });
const MARCH = Date.parse("2027-03-01T00:00:00Z");
const HOUR = 3_600_000;

async function get(path: string) {
  return (await fetch(`${url}/v1/${path}`, { headers: { Authorization: `Bearer ${token}` } })).json();
}

async function goodsOf(account: string) {
  return (await get(`accounts/${account}/balance`)).balances;
}

async function moneyOf(source: string) {
  const { receipt } = await get(`lookup?source=${source}&receipt=true`);
  return [receipt.payment.amount, receipt.money_refunded];
}

function transaction(id: string, fields: Partial<apple.Transaction> = {}): apple.Transaction {
  const others = { bundleId: "com.example.game", purchaseDate: MARCH, storefront: "USA", environment: "Sandbox" };
  const ids = { transactionId: id, originalTransactionId: id, productId: "gems_100" };
  return { ...others, ...ids, type: "Consumable", quantity: 1, price: 9990, currency: "USD", ...fields };
}

function notification(notificationType: string, hour: number) {
  return { notificationType, notificationUUID: crypto.randomUUID(), version: "2.0", signedDate: MARCH + hour * HOUR };
}

test("Apple's thousandths become cents and yen", async () => {
  await apple.onPurchase(bursar, "a1", transaction("2000000001"));
  await apple.onPurchase(bursar, "a1", transaction("2000000002", { price: 3_200_000, currency: "JPY", quantity: 2 }));
  assert.deepEqual(await moneyOf("apple:2000000001"), [999, 0]);
  assert.deepEqual(await moneyOf("apple:2000000002"), [3200, 0]);
  assert.deepEqual(await goodsOf("a1"), { gems: 300 });
});

test("a prorated refund and its reversal, with the first sent again", async () => {
  const bought = transaction("2000000003");
  const refunded = { ...bought, revocationType: "REFUND_PRORATED" as const, revocationPercentage: 40_000 };
  await apple.onPurchase(bursar, "a2", bought);
  await apple.onNotification(bursar, notification("CONSUMPTION_REQUEST", 1), bought);
  await apple.onNotification(bursar, notification("REFUND", 2), refunded);
  assert.deepEqual([await goodsOf("a2"), await moneyOf("apple:2000000003")], [{ gems: 60 }, [999, 400]]);
  await apple.onNotification(bursar, notification("REFUND_REVERSED", 3), bought);
  await apple.onNotification(bursar, notification("REFUND", 2), refunded);
  assert.deepEqual(await goodsOf("a2"), { gems: 100 });
});

test("a refund before its purchase bars it", async () => {
  const refunded = transaction("2000000004", { revocationType: "REFUND_FULL", revocationPercentage: 100_000 });
  await apple.onNotification(bursar, notification("REFUND", 1), refunded);
  assert.equal(await apple.onPurchase(bursar, "a3", transaction("2000000004")), false);
  assert.deepEqual(await goodsOf("a3"), {});
});

test("Apple's restore pays nothing more, and its renewal does", async () => {
  const noAds = transaction("2000000005", { productId: "no_ads", type: "Non-Consumable", price: 2990 });
  const pass = transaction("2000000007", {
    productId: "monthly_pass",
    type: "Auto-Renewable Subscription",
    price: 4990,
  });
  const restored = { ...noAds, transactionId: "2000000006" };
  for (const each of [noAds, restored, pass, { ...pass, transactionId: "2000000008" }])
    assert.equal(await apple.onPurchase(bursar, "a4", each), true);
  await assert.rejects(apple.onPurchase(bursar, "a stranger", restored), /claimed already/);
  assert.deepEqual(await goodsOf("a4"), { no_ads: 1, pass: 2 });
  await apple.onNotification(bursar, notification("REFUND", 1), { ...restored, revocationType: "REFUND_FULL" });
  assert.deepEqual(await goodsOf("a4"), { pass: 2 });
});

function playWith(purchaseToken: string, item: google.Order["lineItems"][0], product?: google.ProductPurchase) {
  const total = product
    ? { currencyCode: "USD", units: "29", nanos: 970_000_000 }
    : { currencyCode: "JPY", units: "800" };
  return {
    order: async (orderId: string) => ({ orderId, purchaseToken, state: "PROCESSED", total, lineItems: [item] }),
    product: async () => ({ kind: "androidpublisher#productPurchase", ...product! }),
  };
}

function push(orderId: string, hour: number, productType: number, refundType: number) {
  const voidedPurchaseNotification = { purchaseToken: "as the order has it", orderId, productType, refundType };
  return {
    version: "1.0",
    packageName: "com.example.game",
    eventTimeMillis: `${MARCH + hour * HOUR}`,
    voidedPurchaseNotification,
  };
}

test("one of Google's three packs goes once, by push and by poll", async () => {
  const [orderId, purchaseToken] = ["GPA.3301-0000-0000-00001", "t".repeat(200)];
  const product = { purchaseState: 0, quantity: 3, refundableQuantity: 3 };
  const play = playWith(purchaseToken, { productId: "gems_100" }, product);
  const listed = {
    orderId,
    purchaseToken,
    voidedTimeMillis: `${MARCH + 2 * HOUR}`,
    voidedQuantity: 1,
    voidedReason: 1,
  };
  await google.onPurchase(bursar, play, "g1", orderId);
  await assert.rejects(google.onPush(bursar, play, push(orderId, 1, 2, 2)), /yet/);
  product.refundableQuantity = 2;
  await google.onPush(bursar, play, push(orderId, 1, 2, 2));
  await google.onPoll(bursar, play, [listed]);
  assert.deepEqual([await goodsOf("g1"), await moneyOf(`google:${purchaseToken}`)], [{ gems: 200 }, [2997, 999]]);
  await google.onPush(bursar, play, push(orderId, 3, 2, 1));
  product.refundableQuantity = 0;
  await google.onPoll(bursar, play, [listed]);
  assert.deepEqual(await goodsOf("g1"), {});
});

test("each of Google's renewals pays, and is refunded, by itself", async () => {
  const play = playWith("one-token", { productId: "monthly_pass", subscriptionDetails: { basePlanId: "monthly" } });
  const orders = ["GPA.3301-0000-0000-00002", "GPA.3301-0000-0000-00002..0"];
  for (const each of [...orders, ...orders]) await google.onPurchase(bursar, play, "g2", each);
  assert.deepEqual(await goodsOf("g2"), { pass: 2 });
  await google.onPush(bursar, play, push(orders[1], 1, 1, 1));
  assert.deepEqual(await goodsOf("g2"), { pass: 1 });
});
