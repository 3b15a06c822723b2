/** Lets a few go at a time, in the order they came. */
export class Turns {
  private readonly waiting = new Set<() => void>();
  private readonly going = new Set<() => void>();

  constructor(private readonly limit: number) {}

  /** Calls `start` when its turn comes. Gives the function that ends the turn, or gives up the place in the queue. */
  join(start: () => void): () => void {
    this.waiting.add(start);
    this.advance();
    return () => {
      this.waiting.delete(start);
      this.going.delete(start);
      this.advance();
    };
  }

  private advance(): void {
    for (const start of this.waiting) {
      if (this.going.size >= this.limit) return;
      this.waiting.delete(start);
      this.going.add(start);
      start();
    }
  }
}
