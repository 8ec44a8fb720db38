import type { Failure, Fields, Ok, Op, Options, PagedOp, Request, Result, Schemas } from "./types.js";
export type * from "./types.js";
/** A page couldn't be read. */
export declare class BursarError extends Error {
    readonly result: Failure;
    name: string;
    constructor(result: Failure);
}
type Method<Name extends Op> = (fields: Fields<Name>) => Promise<Result<Name>>;
/** Make one for a process, and share it. A call gives a result, whatever becomes of it, and never rejects. */
export declare class Bursar implements Record<Op, unknown> {
    #private;
    /** Throws `TypeError` for wrong options. */
    constructor(options: Options);
    readonly grant: Method<"grant">;
    readonly spend: Method<"spend">;
    readonly purchase: Method<"purchase">;
    readonly reward: Method<"reward">;
    readonly refund: Method<"refund">;
    readonly chargeback: Method<"chargeback">;
    readonly adjust: Method<"adjust">;
    readonly transfer: Method<"transfer">;
    readonly freeze: Method<"freeze">;
    readonly unfreeze: Method<"unfreeze">;
    readonly edit: Method<"edit">;
    readonly hold: Method<"hold">;
    readonly capture: Method<"capture">;
    readonly release: Method<"release">;
    readonly reset: Method<"reset">;
    readonly merge: Method<"merge">;
    readonly batch: Method<"batch">;
    readonly balance: Method<"balance">;
    readonly history: Method<"history">;
    readonly lookup: Method<"lookup">;
    readonly shop: Method<"shop">;
    readonly odds: Method<"odds">;
    readonly items: Method<"items">;
    readonly holds: Method<"holds">;
    readonly catalog: () => Promise<Result<"catalog">>;
    /** For a request that has its `op`, such as one that you stored to send again. */
    send<Name extends Op>(request: Request & {
        op: Name;
    }): Promise<Result<Name>>;
    /** Every page of a read. Throws `BursarError` if one isn't `ok`. */
    pages<Name extends PagedOp>(request: Request<PagedOp> & {
        op: Name;
    }): AsyncGenerator<Ok<Name>>;
    /** These go through all pages, like `pages`. Transactions come newest first. */
    eachTransaction(fields: Fields<"history">): AsyncGenerator<Schemas["Transaction"]>;
    eachItem(fields: Fields<"items">): AsyncGenerator<Schemas["Item"]>;
    eachHold(fields: Fields<"holds">): AsyncGenerator<Schemas["OpenHold"]>;
    /** Closes its connections. Idle ones don't keep a process from ending. */
    close(): void;
}
