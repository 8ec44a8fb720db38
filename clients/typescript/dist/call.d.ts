export interface Call {
    method: "GET" | "POST";
    path: string;
    /** Its UTF-8 bytes, one to a character, as Node writes a header. */
    key?: string;
    body?: Buffer;
    /** Whether an attempt can change anything. */
    writes: boolean;
}
/** Throws for a request that HTTP can't carry exactly. */
export declare function callOf({ op, account, ...fields }: Record<string, unknown>): Call;
