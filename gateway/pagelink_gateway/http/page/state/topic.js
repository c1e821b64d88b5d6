// Telling several listeners of something.

/** @template Message */
export class Topic {
  /** @type {Set<(message: Message) => void>} */
  #listeners = new Set();

  /** Returns a function that ends the subscription. @param {(message: Message) => void} listener */
  subscribe(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** @param {Message} message */
  publish(message) {
    for (const listener of [...this.#listeners]) listener(message);
  }
}
