// One attempt at one gateway. It uses node:http, since `fetch` doesn't tell whether a failed call was sent.
import http from "node:http";
import https from "node:https";
import { createSecureContext } from "node:tls";
import { urlToHttpOptions } from "node:url";

import type { Call } from "./call.js";
import type { Options, Result } from "./types.js";

export type Attempt = { result: Result; retryAfterMs: number } | { cause: string; wasSent: boolean };

const CONNECT_MS = 3000;
const MAX_CONNECTIONS = 256;
const MAX_REPLY_BYTES = 256 << 20;
const STATUS_OF: Record<number, string> = {
  200: "ok",
  409: "conflict",
  422: "refused",
  503: "unavailable",
  504: "unknown",
};

/** Undefined for what a proxy says in a gateway's place. */
function resultIn(code: number, body: string, call: Call): Result | undefined {
  let found;
  try {
    found = JSON.parse(body);
  } catch {
    return undefined;
  }
  if (code === 200 && call.path === "/v1/catalog") return found?.assets ? { status: "ok", ...found } : undefined;
  const isComplete = typeof (code === 200 ? found?.op : found?.error) === "string";
  return isComplete && found.status === (STATUS_OF[code] ?? "invalid") ? found : undefined;
}

export class Gateway {
  readonly #url: URL;
  readonly #agent: http.Agent;
  readonly #authorization: string;

  constructor(url: string, { token, ca, plainHttp }: Options) {
    const parsed = URL.canParse(url) ? new URL(url) : undefined;
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password || parsed.search)
      throw new TypeError("a gateway must be http://HOST:PORT or https://HOST:PORT, with an optional path");
    const isPlain = parsed.protocol === "http:";
    if (isPlain && !plainHttp && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(parsed.hostname))
      throw new TypeError(`the token would travel to ${parsed.host} in plain text: use https://, or plainHttp`);
    const pool = { keepAlive: true, maxSockets: MAX_CONNECTIONS };
    this.#url = parsed;
    this.#agent = isPlain
      ? new http.Agent(pool)
      : new https.Agent({ ...pool, secureContext: createSecureContext({ ca }) });
    this.#authorization = `Bearer ${Buffer.from(token).toString("latin1")}`;
  }

  get name(): string {
    return this.#url.host;
  }

  close(): void {
    this.#agent.destroy();
  }

  /** It never rejects. */
  attempt(call: Call, limitMs: number): Promise<Attempt> {
    const isPlain = this.#url.protocol === "http:";
    const headers: http.OutgoingHttpHeaders = { Authorization: this.#authorization };
    if (call.key !== undefined) headers["Idempotency-Key"] = call.key;
    if (call.body) headers["Content-Type"] = "application/json";
    const path = this.#url.pathname.replace(/\/$/, "") + call.path;
    // Given the URL itself, Node 18 drops the path of an HTTPS call.
    const { hostname, port } = urlToHttpOptions(this.#url);
    const timers: NodeJS.Timeout[] = [];
    let wasSent = false;

    return new Promise<Attempt>((resolve) => {
      const sent = (isPlain ? http : https).request({
        hostname,
        port,
        method: call.method,
        path,
        headers,
        agent: this.#agent,
      });
      const giveUp = (cause: string) => {
        sent.destroy();
        resolve({ cause, wasSent });
      };
      timers.push(setTimeout(() => giveUp("no answer in time"), limitMs));
      sent.on("error", (cause: NodeJS.ErrnoException) => giveUp(cause.message || String(cause.code)));
      // Nothing is written before this, so a call that never got a connection is known not to have landed.
      const write = () => {
        if (sent.destroyed) return;
        wasSent = true;
        sent.end(call.body);
      };
      sent.on("socket", (socket) => {
        if (sent.destroyed || (!socket.connecting && socket.bytesWritten > 0)) return write();
        socket.once(isPlain ? "connect" : "secureConnect", write);
        timers.push(setTimeout(() => wasSent || giveUp("no connection in time"), CONNECT_MS));
      });
      sent.on("response", (reply) => {
        const chunks: Buffer[] = [];
        let bytes = 0;
        reply.on("data", (chunk: Buffer) => {
          chunks.push(chunk);
          if ((bytes += chunk.length) > MAX_REPLY_BYTES) giveUp("the reply is over 256 MiB");
        });
        reply.on("error", (cause) => giveUp(cause.message));
        reply.on("end", () => {
          const result = resultIn(reply.statusCode ?? 0, Buffer.concat(chunks).toString(), call);
          const retryAfterMs = 1000 * Number(reply.headers["retry-after"]) || 0;
          resolve(result ? { result, retryAfterMs } : { cause: `HTTP ${reply.statusCode}, with no result`, wasSent });
        });
      });
    }).finally(() => timers.forEach(clearTimeout));
  }
}
