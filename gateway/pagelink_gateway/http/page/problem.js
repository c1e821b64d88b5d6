// Errors that are meant for the user. Any other is a fault of the page, and its text is never shown.

export class Problem extends Error {
  /**
   * @param {string} sentence
   * @param {number} status That of the gateway's own reply. It is 0 if there was none, and what was asked may
   *   then have been done or not.
   * @param {Record<string, unknown>} details The rest of that reply.
   */
  constructor(sentence, status = 0, details = {}) {
    super(sentence);
    this.status = status;
    this.details = details;
  }
}

/** A sentence for the user, whatever was thrown. @param {unknown} error */
export function explained(error) {
  if (error instanceof Problem) return error.message;
  reportError(error);
  return "The page has met a fault of its own. Reload it.";
}
