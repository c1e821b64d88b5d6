// Errors that are meant for the user. Any other is a fault of the page, and its text is never shown.

export class Problem extends Error {
  /**
   * @param {string} sentence
   * @param {number} status That of the gateway's own reply. It is 0 if there was none.
   * @param {Record<string, unknown>} details The rest of that reply.
   */
  constructor(sentence, status = 0, details = {}) {
    super(sentence);
    this.status = status;
    this.details = details;
  }
}

/** No reply of the gateway's own came. */
export class Unanswered extends Problem {}

/** A sentence for the user, whatever was thrown. @param {unknown} error */
export function explained(error) {
  if (error instanceof Problem) return error.message;
  reportError(error);
  return "The page has met a fault of its own. Reload it.";
}

/** For a request that changes something. @param {unknown} error */
export function explainedChange(error) {
  const isInDoubt = error instanceof Unanswered;
  return explained(error) + (isInDoubt ? " It may have done this all the same, so look before you try again." : "");
}
