import type { components, operations } from "../schema.js";
export type Schemas = components["schemas"];
/** Any result but `ok`. After `unknown`, the write may have taken effect. */
export type Failure = Schemas["Failure"] & {
    status: "refused" | "conflict" | "invalid" | "unavailable" | "unknown";
};
export type Op = Exclude<keyof operations, "health" | "ready" | "lookupSource">;
export type PagedOp = "history" | "items" | "holds" | "shop" | "lookup";
type Json<Message> = Message extends {
    content: {
        "application/json": infer Body;
    };
} ? Body : unknown;
type Present<Part> = [NonNullable<Part>] extends [never] ? unknown : NonNullable<Part>;
type Keyed = {
    key: string;
} | {
    key?: string;
    dry_run: true;
};
type FieldsOf<Name extends keyof operations, Route extends operations[Name] = operations[Name]> = Present<Route["parameters"]["path"]> & Present<Route["parameters"]["query"]> & (Route["parameters"] extends {
    header: object;
} ? Keyed : unknown) & (Route extends {
    requestBody: infer Body;
} ? Json<Body> : unknown);
/** A request of this op, without the field `op`. */
export type Fields<Name extends Op> = Name extends "lookup" ? FieldsOf<"lookup"> | FieldsOf<"lookupSource"> : FieldsOf<Name>;
/** A request as `bursar apply` takes it. */
export type Request<Name extends Op = Op> = Name extends Op ? {
    op: Name;
} & Fields<Name> : never;
export type Ok<Name extends Op> = Json<operations[Name]["responses"][200]> & {
    status: "ok";
};
export type Result<Name extends Op = Op> = Ok<Name> | Failure;
export interface Options {
    /** Up to 16 URLs of gateways on one database, such as `https://bursar-1.internal:8443`. */
    gateways: readonly string[];
    token: string;
    /** For a call with all its resends. 60 by default. */
    timeoutSeconds?: number;
    /** For one attempt. 15 by default, which is past the gateway's own deadline. */
    attemptSeconds?: number;
    /** The certificate authority to trust in place of the system's, as PEM text. */
    ca?: string;
    /** Allows `http://` beyond loopback, where the token travels in plain text. */
    plainHttp?: boolean;
}
export {};
