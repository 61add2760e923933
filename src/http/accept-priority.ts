/** Requests are held no longer than this, however many connections are waiting. */
const LONGEST_HOLD_MS = 250;

/**
 * Node accepts one connection in each turn of the event loop. A turn that serves a thousand requests takes some 50 ms, so
 * buyers who have just connected would wait for seconds behind those who are connected already. While every turn brings
 * a connection, requests are therefore held, in their order, which keeps the turns short.
 */
export class AcceptPriority {
  #held: (() => void)[] | undefined;
  #acceptedThisTurn = false;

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
      if (mayHaveMore && performance.now() < deadline) return this.#checkAfterTurn(deadline);
      const held = this.#held ?? [];
      this.#held = undefined;
      for (const serve of held) serve();
    });
  }
}
