import { v4 } from 'uuid';

/** A purchase that was left for longer is not taken up again unasked. */
const RESUME_MS = 10 * 60_000;

/** As `localStorage` is. */
export interface KeyStore {
  getItem(name: string): string | null;
  setItem(name: string, value: string): void;
  removeItem(name: string): void;
}

export interface Terms {
  quantity?: number | undefined;
  metadata?: unknown;
}

interface Saved {
  key: string;
  /** Only while the purchase is under way. */
  terms?: Terms | undefined;
  savedAt: number;
}

export function memoryStore(): KeyStore {
  const values = new Map<string, string>();
  return {
    getItem: (name) => values.get(name) ?? null,
    setItem: (name, value) => values.set(name, value),
    removeItem: (name) => values.delete(name),
  };
}

/**
 * One buyer's key for one sale. Only an order ends it: a refusal covers its own attempt, and an earlier one whose
 * answer was lost may still have bought. Tabs share the store, so none may overwrite or remove another's key.
 */
export class SavedPurchase {
  readonly #store: KeyStore;
  readonly #name: string;
  /** Outlives the store's copy, which goes as soon as any tab has the order. */
  #key: string | undefined;

  constructor(store: KeyStore, buyerId: string, saleId: string) {
    this.#store = store;
    this.#name = `doorbuster:purchase:${saleId}:${buyerId}`;
  }

  get unfinished(): Terms | undefined {
    const saved = this.#read();
    return saved && Date.now() - saved.savedAt < RESUME_MS ? saved.terms : undefined;
  }

  /** The key of a purchase that has yet to end. */
  get key(): string | undefined {
    return this.#key ?? this.#read()?.key;
  }

  /** Gives the key, which is stored by then. With no `terms`, the purchase is at rest. */
  save(terms: Terms | undefined, key = this.key ?? v4()): string {
    this.#key = key;
    if ((this.#read()?.key ?? key) === key) {
      this.#store.setItem(this.#name, JSON.stringify({ key, terms, savedAt: Date.now() } satisfies Saved));
    }
    return key;
  }

  forget(key: string): void {
    if (this.#key === key) this.#key = undefined;
    if (this.#read()?.key === key) this.#store.removeItem(this.#name);
  }

  #read(): Saved | null {
    return JSON.parse(this.#store.getItem(this.#name) ?? 'null');
  }
}
