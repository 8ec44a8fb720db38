import { setTimeout as sleep } from "node:timers/promises";
import { callOf } from "./call.js";
import { Gateway } from "./gateway.js";
const MAX_GATEWAYS = 16;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
/** A page couldn't be read. */
export class BursarError extends Error {
    result;
    name = "BursarError";
    constructor(result) {
        super(`${result.status} (${result.error}): ${result.message}`);
        this.result = result;
    }
}
function inMilliseconds(name, seconds) {
    if (!(seconds > 0 && seconds <= 86_400))
        throw new TypeError(`${name} must be over 0, and at most a day`);
    return 1000 * seconds;
}
/** Make one for a process, and share it. A call gives a result, whatever becomes of it, and never rejects. */
export class Bursar {
    #gateways;
    #timeoutMs;
    #attemptMs;
    /** Calls start here, and it moves on when that gateway fails. So an account stays with one engine. */
    #preferred = 0;
    /** Throws `TypeError` for wrong options. */
    constructor(options) {
        const { gateways, token, timeoutSeconds = 60, attemptSeconds = 15 } = options;
        if (!Array.isArray(gateways) || gateways.length === 0 || gateways.length > MAX_GATEWAYS)
            throw new TypeError(`gateways must be a list of 1 to ${MAX_GATEWAYS} URLs`);
        if (typeof token !== "string" || !/^\P{Cc}+$/u.test(token.trim()))
            throw new TypeError("the token is missing, or has a control character");
        this.#gateways = gateways.map((url) => new Gateway(url, { ...options, token: token.trim() }));
        this.#timeoutMs = inMilliseconds("timeoutSeconds", timeoutSeconds);
        this.#attemptMs = inMilliseconds("attemptSeconds", attemptSeconds);
    }
    grant = this.#method("grant");
    spend = this.#method("spend");
    purchase = this.#method("purchase");
    reward = this.#method("reward");
    refund = this.#method("refund");
    chargeback = this.#method("chargeback");
    adjust = this.#method("adjust");
    transfer = this.#method("transfer");
    freeze = this.#method("freeze");
    unfreeze = this.#method("unfreeze");
    edit = this.#method("edit");
    hold = this.#method("hold");
    capture = this.#method("capture");
    release = this.#method("release");
    reset = this.#method("reset");
    merge = this.#method("merge");
    batch = this.#method("batch");
    balance = this.#method("balance");
    history = this.#method("history");
    lookup = this.#method("lookup");
    shop = this.#method("shop");
    odds = this.#method("odds");
    items = this.#method("items");
    holds = this.#method("holds");
    catalog = () => this.#send({ op: "catalog" });
    /** For a request that has its `op`, such as one that you stored to send again. */
    send(request) {
        return this.#send(request);
    }
    /** Every page of a read. Throws `BursarError` if one isn't `ok`. */
    pages(request) {
        return this.#pages(request.op, request);
    }
    /** These go through all pages, like `pages`. Transactions come newest first. */
    async *eachTransaction(fields) {
        for await (const page of this.#pages("history", fields))
            yield* page.transactions;
    }
    async *eachItem(fields) {
        for await (const page of this.#pages("items", fields))
            yield* page.items;
    }
    async *eachHold(fields) {
        for await (const page of this.#pages("holds", fields))
            yield* page.holds;
    }
    /** Closes its connections. Idle ones don't keep a process from ending. */
    close() {
        for (const each of this.#gateways)
            each.close();
    }
    #method(op) {
        return (fields) => this.#send({ ...fields, op });
    }
    async *#pages(op, fields) {
        for (let cursor = {};;) {
            const page = await this.#send({ ...fields, ...cursor, op });
            if (page.status !== "ok")
                throw new BursarError(page);
            yield page;
            if (page.next === null || page.next === undefined)
                return;
            cursor = { [op === "history" ? "before" : "after"]: page.next };
        }
    }
    async #send(request) {
        let call;
        try {
            call = callOf(request);
        }
        catch (cause) {
            return { status: "invalid", error: "bad_request", message: cause.message };
        }
        return (await this.#settle(call));
    }
    /**
     * Only `ok`, `refused` and `conflict` are about the request. `unavailable` and `invalid` speak of one attempt, so
     * neither may be reported once another attempt may have landed.
     */
    async #settle(call) {
        const end = performance.now() + this.#timeoutMs;
        let mayHaveLanded = false;
        let last = { status: "unavailable", error: "unreachable", message: "no time for an attempt" };
        for (let pauseMs = FIRST_PAUSE_MS;; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
            const first = this.#preferred;
            let askedToWaitMs = 0;
            let rejections = 0;
            for (let tried = 0; tried < this.#gateways.length && performance.now() < end; ++tried) {
                const index = (first + tried) % this.#gateways.length;
                const gateway = this.#gateways[index];
                const attempt = await gateway.attempt(call, Math.min(this.#attemptMs, end - performance.now()));
                if ("result" in attempt) {
                    const { result } = attempt;
                    if (result.status === "ok" || result.status === "refused" || result.status === "conflict")
                        return result;
                    if (result.status === "invalid" && !mayHaveLanded)
                        return result;
                    if (result.status === "invalid")
                        ++rejections;
                    mayHaveLanded ||= result.status === "unknown";
                    askedToWaitMs = Math.max(askedToWaitMs, Math.min(attempt.retryAfterMs, LONGEST_PAUSE_MS));
                    last = result;
                }
                else {
                    mayHaveLanded ||= attempt.wasSent && call.writes;
                    last = { status: "unavailable", error: "unreachable", message: `${gateway.name}: ${attempt.cause}` };
                }
                if (this.#preferred === index)
                    this.#preferred = (index + 1) % this.#gateways.length;
            }
            const waitMs = askedToWaitMs + pauseMs * (0.5 + Math.random());
            if (rejections === this.#gateways.length || performance.now() + waitMs >= end)
                break;
            await sleep(waitMs);
        }
        if (!mayHaveLanded)
            return last;
        const message = `it may have taken effect, so send it again; the last attempt got: ${last.message}`;
        return { status: "unknown", error: "in_doubt", message };
    }
}
