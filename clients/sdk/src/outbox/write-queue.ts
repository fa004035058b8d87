/** Runs a storage's calls one at a time, and at once if none is under way. A failure does not stop the next. */
export class WriteQueue {
  readonly #onError: (error: unknown) => void;
  #last: Promise<void> | undefined;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  add(write: () => void | Promise<void>): void {
    try {
      const writing = this.#last ? this.#last.then(write) : write();
      if (!writing) return;
      const last = writing.catch(this.#onError).then(() => {
        if (this.#last === last) this.#last = undefined;
      });
      this.#last = last;
    } catch (error) {
      this.#onError(error);
    }
  }

  async idle(): Promise<void> {
    await this.#last;
  }
}
