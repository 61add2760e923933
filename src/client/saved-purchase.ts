import type { KeyStore } from './key-store.ts';

export interface CartLine {
  saleId: string;
  quantity?: number | undefined;
  /** As for an order. */
  expectedPrice?: number | null | undefined;
}

export interface Terms {
  /** For a cart, in place of `quantity` and `expectedPrice`. */
  lines?: CartLine[] | undefined;
  /** An access code, as the buyer typed it. */
  code?: string | undefined;
  quantity?: number | undefined;
  metadata?: unknown;
  /** The most that one unit may cost. By default, the price that this client last read. Null accepts any price. */
  expectedPrice?: number | null | undefined;
}

/** What is stored of a purchase. Version 0.1.0 wrote, and reads, only `key`, `terms` and `savedAt`. */
export interface PurchaseRecord {
  key: string;
  /** Only until the purchase has been refused or left. */
  terms?: Terms | undefined;
  savedAt: number;
  /** Every order request with this key was refused. Without it, the key may have an order. */
  noOrder?: boolean | undefined;
  /** Only while the purchase is at the gate. There is no `position` before the buyer has joined the line. */
  gate?: { position?: number | undefined } | undefined;
}

/** This client's own copy, which outlives the store's: that goes as soon as any tab has the order. */
export interface HeldRecord {
  record: PurchaseRecord;
  /** When the caller was last told that the purchase is unfinished. */
  resumedAt?: number | undefined;
}

/** One buyer's purchase in one sale, or cart in one campaign. Tabs share the store, so none may overwrite or remove another's key. */
export class SavedPurchase {
  readonly #store: KeyStore;
  readonly #held: Map<string, HeldRecord>;
  readonly #name: string;

  constructor(store: KeyStore, held: Map<string, HeldRecord>, buyerId: string, targetName: string) {
    this.#store = store;
    this.#held = held;
    this.#name = `doorbuster:purchase:${targetName}:${buyerId}`;
  }

  get held(): HeldRecord | undefined {
    return this.#held.get(this.#name);
  }

  /** This client's record, then that of another tab's later purchase. Usually they are one. */
  get records(): PurchaseRecord[] {
    const [own, stored] = [this.held?.record, this.#read()];
    // What took the key out of the store has probably found its order.
    const ended = own && own.key !== stored?.key ? [{ ...own, noOrder: false }] : [];
    return stored ? [...ended, stored] : ended;
  }

  isStored(key: string): boolean {
    return this.#read()?.key === key;
  }

  /** Makes the record this client's, and stores it unless another tab's key is there. */
  begin(record: PurchaseRecord): void {
    this.hold(record);
    if ((this.#read()?.key ?? record.key) === record.key) this.#write(record);
  }

  /** Never stores a key again that another tab has ended: that tab's next purchase would get the old order. */
  update(record: PurchaseRecord): void {
    if (this.held?.record.key === record.key) this.hold(record);
    if (this.isStored(record.key)) this.#write(record);
  }

  hold(record: PurchaseRecord, resumedAt?: number): void {
    const earlier = this.held?.record.key === record.key ? this.held : undefined;
    this.#held.set(this.#name, { record, resumedAt: resumedAt ?? earlier?.resumedAt });
  }

  /** The purchase is over with no order. Its key stays for the next one, as another tab may be sending it. */
  close({ key, noOrder, savedAt }: PurchaseRecord): void {
    this.update({ key, noOrder, savedAt });
    if (noOrder) this.#release(key);
  }

  /** The key has an order, and the buyer knows. Says whether there was such a purchase. */
  forget(key: string): boolean {
    const wasStored = this.isStored(key);
    if (wasStored) this.#store.removeItem(this.#name);
    return this.#release(key) || wasStored;
  }

  #release(key: string): boolean {
    return this.held?.record.key === key && this.#held.delete(this.#name);
  }

  #write(record: PurchaseRecord): void {
    this.#store.setItem(this.#name, JSON.stringify(record));
  }

  #read(): PurchaseRecord | undefined {
    try {
      const record = JSON.parse(this.#store.getItem(this.#name) ?? 'null');
      return typeof record?.key === 'string' ? record : undefined;
    } catch {
      return undefined;
    }
  }
}
