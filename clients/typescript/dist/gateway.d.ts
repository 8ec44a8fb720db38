import type { Call } from "./call.js";
import type { Options, Result } from "./types.js";
export type Attempt = {
    result: Result;
    retryAfterMs: number;
} | {
    cause: string;
    wasSent: boolean;
};
export declare class Gateway {
    #private;
    constructor(url: string, { token, ca, plainHttp }: Options);
    get name(): string;
    close(): void;
    /** It never rejects. */
    attempt(call: Call, limitMs: number): Promise<Attempt>;
}
