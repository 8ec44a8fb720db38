import { setTimeout as sleep } from "node:timers/promises";

import { type Call, callOf } from "./call.js";
import { Gateway } from "./gateway.js";
import type { Failure, Fields, Ok, Op, Options, PagedOp, Request, Result, Schemas } from "./types.js";

export type * from "./types.js";

const MAX_GATEWAYS = 16;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

/** A page couldn't be read. */
export class BursarError extends Error {
  override name = "BursarError";

  constructor(readonly result: Failure) {
    super(`${result.status} (${result.error}): ${result.message}`);
  }
}

function inMilliseconds(name: string, seconds: number): number {
  if (!(seconds > 0 && seconds <= 86_400)) throw new TypeError(`${name} must be over 0, and at most a day`);
  return 1000 * seconds;
}

type Method<Name extends Op> = (fields: Fields<Name>) => Promise<Result<Name>>;

/** Make one for a process, and share it. A call gives a result, whatever becomes of it, and never rejects. */
export class Bursar implements Record<Op, unknown> {
  readonly #gateways: Gateway[];
  readonly #timeoutMs: number;
  readonly #attemptMs: number;
  /** Calls start here, and it moves on when that gateway fails. So an account stays with one engine. */
  #preferred = 0;

  /** Throws `TypeError` for wrong options. */
  constructor(options: Options) {
    const { gateways, token, timeoutSeconds = 60, attemptSeconds = 15 } = options;
    if (!Array.isArray(gateways) || gateways.length === 0 || gateways.length > MAX_GATEWAYS)
      throw new TypeError(`gateways must be a list of 1 to ${MAX_GATEWAYS} URLs`);
    if (typeof token !== "string" || !/^\P{Cc}+$/u.test(token.trim()))
      throw new TypeError("the token is missing, or has a control character");
    this.#gateways = gateways.map((url) => new Gateway(url, { ...options, token: token.trim() }));
    this.#timeoutMs = inMilliseconds("timeoutSeconds", timeoutSeconds);
    this.#attemptMs = inMilliseconds("attemptSeconds", attemptSeconds);
  }

  readonly grant = this.#method("grant");
  readonly spend = this.#method("spend");
  readonly purchase = this.#method("purchase");
  readonly reward = this.#method("reward");
  readonly refund = this.#method("refund");
  readonly chargeback = this.#method("chargeback");
  readonly adjust = this.#method("adjust");
  readonly transfer = this.#method("transfer");
  readonly freeze = this.#method("freeze");
  readonly unfreeze = this.#method("unfreeze");
  readonly edit = this.#method("edit");
  readonly hold = this.#method("hold");
  readonly capture = this.#method("capture");
  readonly release = this.#method("release");
  readonly reset = this.#method("reset");
  readonly merge = this.#method("merge");
  readonly batch = this.#method("batch");

  readonly balance = this.#method("balance");
  readonly history = this.#method("history");
  readonly lookup = this.#method("lookup");
  readonly shop = this.#method("shop");
  readonly odds = this.#method("odds");
  readonly items = this.#method("items");
  readonly holds = this.#method("holds");
  readonly catalog: () => Promise<Result<"catalog">> = () => this.#send({ op: "catalog" });

  /** For a request that has its `op`, such as one that you stored to send again. */
  send<Name extends Op>(request: Request & { op: Name }): Promise<Result<Name>> {
    return this.#send(request);
  }

  /** Every page of a read. Throws `BursarError` if one isn't `ok`. */
  pages<Name extends PagedOp>(request: Request<PagedOp> & { op: Name }): AsyncGenerator<Ok<Name>> {
    return this.#pages(request.op, request);
  }

  /** These go through all pages, like `pages`. Transactions come newest first. */
  async *eachTransaction(fields: Fields<"history">): AsyncGenerator<Schemas["Transaction"]> {
    for await (const page of this.#pages("history", fields)) yield* page.transactions;
  }

  async *eachItem(fields: Fields<"items">): AsyncGenerator<Schemas["Item"]> {
    for await (const page of this.#pages("items", fields)) yield* page.items;
  }

  async *eachHold(fields: Fields<"holds">): AsyncGenerator<Schemas["OpenHold"]> {
    for await (const page of this.#pages("holds", fields)) yield* page.holds;
  }

  /** Closes its connections. Idle ones don't keep a process from ending. */
  close(): void {
    for (const each of this.#gateways) each.close();
  }

  #method<Name extends Op>(op: Name): Method<Name> {
    return (fields) => this.#send({ ...(fields as object), op });
  }

  async *#pages<Name extends PagedOp>(op: Name, fields: object): AsyncGenerator<Ok<Name>> {
    for (let cursor = {}; ; ) {
      const page: Result<PagedOp> = await this.#send<PagedOp>({ ...fields, ...cursor, op });
      if (page.status !== "ok") throw new BursarError(page);
      yield page as Ok<Name>;
      if (page.next === null || page.next === undefined) return;
      cursor = { [op === "history" ? "before" : "after"]: page.next };
    }
  }

  async #send<Name extends Op>(request: Record<string, unknown>): Promise<Result<Name>> {
    let call;
    try {
      call = callOf(request);
    } catch (cause) {
      return { status: "invalid", error: "bad_request", message: (cause as Error).message };
    }
    return (await this.#settle(call)) as Result<Name>;
  }

  /**
   * Only `ok`, `refused` and `conflict` are about the request. `unavailable` and `invalid` speak of one attempt, so
   * neither may be reported once another attempt may have landed.
   */
  async #settle(call: Call): Promise<Result> {
    const end = performance.now() + this.#timeoutMs;
    let mayHaveLanded = false;
    let last: Failure = { status: "unavailable", error: "unreachable", message: "no time for an attempt" };

    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      const first = this.#preferred;
      let askedToWaitMs = 0;
      let rejections = 0;
      for (let tried = 0; tried < this.#gateways.length && performance.now() < end; ++tried) {
        const index = (first + tried) % this.#gateways.length;
        const gateway = this.#gateways[index]!;
        const attempt = await gateway.attempt(call, Math.min(this.#attemptMs, end - performance.now()));
        if ("result" in attempt) {
          const { result } = attempt;
          if (result.status === "ok" || result.status === "refused" || result.status === "conflict") return result;
          if (result.status === "invalid" && !mayHaveLanded) return result;
          if (result.status === "invalid") ++rejections;
          mayHaveLanded ||= result.status === "unknown";
          askedToWaitMs = Math.max(askedToWaitMs, Math.min(attempt.retryAfterMs, LONGEST_PAUSE_MS));
          last = result;
        } else {
          mayHaveLanded ||= attempt.wasSent && call.writes;
          last = { status: "unavailable", error: "unreachable", message: `${gateway.name}: ${attempt.cause}` };
        }
        if (this.#preferred === index) this.#preferred = (index + 1) % this.#gateways.length;
      }
      const waitMs = askedToWaitMs + pauseMs * (0.5 + Math.random());
      if (rejections === this.#gateways.length || performance.now() + waitMs >= end) break;
      await sleep(waitMs);
    }
    if (!mayHaveLanded) return last;
    const message = `it may have taken effect, so send it again; the last attempt got: ${last.message}`;
    return { status: "unknown", error: "in_doubt", message };
  }
}
