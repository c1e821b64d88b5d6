// What to do about an update that has failed, by its code, where its reason does not say so itself.

const COPY_AGAIN = "Copy the release's files again from where “pagelink release” wrote them.";
const MEND = "The node is back on its old firmware. Mend the program, and make a new release.";
const ADVICE = new Map(
  Object.entries({
    not_an_image: COPY_AGAIN,
    truncated: COPY_AGAIN,
    altered: COPY_AGAIN,
    missing_slot: COPY_AGAIN,
    mismatched_images: COPY_AGAIN,
    crashed: MEND,
    hung: MEND,
    restarted: MEND,
    other_signer: "Sign the release with the key that the node was flashed with.",
    other_board: "Make a release for the node's board, which the list of nodes shows.",
    other_slot: "Build the release with the version of pagelink that flashed the node.",
    older: "To go back, release the old program under a higher --version.",
    too_large: "Make the program smaller.",
    flash_failed: "Check the node's supply and try again. If it recurs, its flash is worn out.",
    unheard:
      "The node is back on its old firmware. Check that the release has the node's radio, bit rate and MTU, and that the gateway stayed up.",
    power_failed: "Check the node's supply or battery, and start the update again.",
    silent: "Check the node's power and link. Once it is heard, the list of nodes shows what it runs.",
    cancelled: "To go on from where it stopped, start the update again.",
  }),
);

/** Each piece of advice once. @param {string[]} codes */
export const adviceOn = (codes) => [...new Set(codes.flatMap((code) => ADVICE.get(code) ?? []))];
