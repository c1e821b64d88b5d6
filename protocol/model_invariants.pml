/* What the model_*.pml files check. Each covers one concern of SPEC.md, sections 12 to 21, and takes
 * from model.pml that the journal only rises and that a frame verifies once, in its own session. */
#define FRESH_COUNTER 1 /* No key and counter seal two frames. */
#define ONE_PAYLOAD 2 /* An id names one payload, stored at most once, even after pruning. */
#define ACCOUNTED_FOR 3 /* A written reading is on the node, stored, or counted as lost. */
#define TRUE_TIME 4 /* Its true time is within the stored bounds, give or take drift and delay. */
#define ONCE_IN_TIME 5 /* A command runs at most once, and never after it expires. */
#define HARMLESS_REPLAY 6 /* Replays never end a live session or move the present stream back. */
#define JOINS 7 /* With fair delivery, a node joins despite unlimited replays. */
#define FORWARD_SECRET 8 /* Under that policy, no data is sealed under a key that the root yields. */
#define SHARED_KEY 9 /* Node and gateway always share a key. */
#define SIGNED_BOOT 10 /* Only signed images at or above the floor boot, one always exists, and the floor never falls. */

/* FAULT puts one mistake in, and ONLY turns off all invariants but the one that must catch it. */
#ifndef FAULT
#define FAULT 0
#endif
#ifdef ONLY
#define CHECK(invariant, holds) assert(invariant != ONLY || (holds))
#else
#define CHECK(invariant, holds) assert(holds)
#endif

#define BIT(n) (1 << (n))
#define HAS(set, n) ((set) >> (n) & 1)
#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define MIN(a, b) ((a) < (b) -> (a) : (b))
