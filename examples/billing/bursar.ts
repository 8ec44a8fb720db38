// The two calls that a billing server makes.

export interface Payment {
  currency: string;
  /** In the currency's smallest unit. */
  amount: number;
  store: string;
}

export interface Claim {
  reward: string;
  source: string;
  quantity?: number;
  payment: Payment;
}

/** How much of a receipt is refunded in all. With neither `money` nor `quantity`, all of it. */
export interface Notice {
  source: string;
  at: Date;
  money?: number;
  quantity?: number;
}

interface Result {
  status: string;
  error?: string;
  message?: string;
}

/** By ISO 4217. Every other currency has two. */
const DECIMALS: [number, string][] = [
  [0, "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"],
  [3, "BHD IQD JOD KWD LYD OMR TND"],
];

/** `amount` is in `parts` of the currency, such as thousandths. */
export function inSmallestUnit(amount: bigint, parts: bigint, currency: string): number {
  const decimals = DECIMALS.find(([, codes]) => codes.split(" ").includes(currency))?.[0] ?? 2;
  return Number((amount * 10n ** BigInt(decimals) + parts / 2n) / parts);
}

/** Each call throws unless it is settled. Answer the store with a failure then: it will send its message again. */
export class Bursar {
  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  /** Whether the player has had the goods, now or earlier. False if the store has refunded it all first. */
  async claim(account: string, claim: Claim): Promise<boolean> {
    const result = await this.post(`accounts/${encodeURIComponent(account)}/reward`, claim);
    if (result.status !== "ok" && result.error !== "charged_back") throw new Error(`not paid: ${result.message}`);
    return result.status === "ok";
  }

  async chargeback(notice: Notice): Promise<void> {
    const result = await this.post("chargeback", notice);
    if (result.status !== "ok") throw new Error(`not applied: ${result.message}`);
  }

  private async post(path: string, fields: Claim | Notice): Promise<Result> {
    const reply = await fetch(`${this.url}/v1/${path}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${this.token}` },
      body: JSON.stringify(fields),
      signal: AbortSignal.timeout(30_000),
    });
    return (await reply.json()) as Result;
  }
}
