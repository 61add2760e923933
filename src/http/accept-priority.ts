/** Requests are held no longer than this, however many connections are waiting. */
const LONGEST_HOLD_MS = 250;

/**
 * Node accepts one connection in each turn of the event loop. A turn that serves a thousand requests takes some 50 ms, so
 * buyers who have just connected would wait for seconds behind those who are connected already. While every turn brings
 * a connection, requests are therefore held, in their order, which keeps the turns short.
 */
export class AcceptPriority {
  readonly #mostHeld: number;
  #held: (() => void)[] | undefined;
  #acceptedThisTurn = false;

  /** A connection whose request is held cannot be closed to make room for a new one, so only a part of them may be. */
  constructor(connectionCapacity: number) {
    this.#mostHeld = connectionCapacity / 4;
  }

  accepted(): void {
    this.#acceptedThisTurn = true;
    if (this.#held) return;
    this.#held = [];
    this.#checkAfterTurn(performance.now() + LONGEST_HOLD_MS);
  }

  get isHolding(): boolean {
    return this.#held !== undefined;
  }

  /** Call it only while `isHolding`. */
  hold(serve: () => void): void {
    this.#held?.push(serve);
  }

  #checkAfterTurn(deadline: number): void {
    setImmediate(() => {
      const mayHaveMore = this.#acceptedThisTurn;
      this.#acceptedThisTurn = false;
      const held = this.#held ?? [];
      if (mayHaveMore && held.length < this.#mostHeld && performance.now() < deadline)
        return this.#checkAfterTurn(deadline);
      this.#held = undefined;
      for (const serve of held) serve();
    });
  }
}
