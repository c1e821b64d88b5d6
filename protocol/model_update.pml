/* Two slots, their trailers and the bootloader (IMAGES.md), against a gateway that sends any image.
 *
 * Power may fail between any two steps, or in a write or an erase. A record that this leaves weak is
 * read as sound or not, anew each time, and a torn erase leaves every record so. An image's security
 * counter is its version. The bootloader's last resort is left out. So are the program's own checks,
 * but for refusing the version that it runs, which keeps a half-cancelled slot from booting. */
#include "model_invariants.pml"
#define SIGNATURE_UNCHECKED 1
#define FLOOR_UNCHECKED 2
#define FLOOR_RAISED_BY_TRIAL 3
#define TRANSFER_ON_TRIAL 4
#define LONE_CONFIRMED_TRUSTED 5
#define ERASED_WITHOUT_ZEROING 6

#ifndef CUTS
#define CUTS 2
#endif
#define TRANSFERS 3
#define VERSIONS 3
#define PLACES (7 + 3 * CUTS)

#define OFFERED 1
#define FETCHED 2
#define INSTALL 3
#define TRIED 4
#define FAILED 5
#define CONFIRMED 6
#define FIRM 7
#define WEAK 8

typedef Slot {
    byte version; /* 0 if it holds no whole image */
    bool is_signed;
    byte counter; /* of its CONFIRMED and FIRM records */
    byte used;
    byte records[PLACES]
};
Slot slots[2];

byte cuts, transfers;
byte settled = 1; /* the highest version that has run confirmed */

#define FLOOR_OF(s) (state[s] >= CONFIRMED || (FAULT == FLOOR_RAISED_BY_TRIAL && state[s] == TRIED) -> slots[s].counter : 0)
#define SOUND(s) (slots[s].version != 0 && (slots[s].is_signed || FAULT == SIGNATURE_UNCHECKED) && (slots[s].version >= floor || FAULT == FLOOR_UNCHECKED))
#define MAY_RUN(s) (state[s] >= CONFIRMED && SOUND(s))
#define WEAKEN(record) record = (record -> record | WEAK : 0)
#define AWAITS_TRIAL(s) (state[s] == INSTALL || state[s] == TRIED)

inline read_trailer(s) {
    state[s] = 0;
    for (place : 0 .. slots[s].used - 1) {
        if
        :: kind = slots[s].records[place] & ~WEAK
        :: slots[s].records[place] & WEAK -> kind = 0
        fi;
        state[s] = (kind != 0 && state[s] != FIRM -> kind : state[s])
    }
    place = 0; kind = 0
}

inline add(s, its_kind) {
    slots[s].counter = (its_kind >= TRIED -> slots[s].version : slots[s].counter);
    slots[s].records[slots[s].used] = its_kind;
    slots[s].used++;
    if
    :: skip
    :: cuts < CUTS -> goto cut
    :: cuts < CUTS -> slots[s].records[slots[s].used - 1] = its_kind | WEAK; goto cut
    fi
}

inline confirm() {
    add(running, CONFIRMED);
    add(running, FIRM)
}

active proctype node() {
    byte state[2], floor, place, kind;
    bit running, other, on_trial, crashed;
    atomic {
        slots[0].version = 1; slots[0].is_signed = true; slots[0].counter = 1;
        slots[0].records[0] = CONFIRMED; slots[0].records[1] = FIRM; slots[0].used = 2
    }
boot:
    atomic {
        read_trailer(0);
        read_trailer(1);
        floor = MAX(FLOOR_OF(0), FLOOR_OF(1));
        CHECK(SIGNED_BOOT, floor >= settled);
        running = AWAITS_TRIAL(1);
        on_trial = AWAITS_TRIAL(running) && SOUND(running) && !(crashed && state[running] == TRIED);
        crashed = false;
        if
        :: AWAITS_TRIAL(running) -> add(running, (on_trial -> TRIED : FAILED))
        :: else
        fi;
        if
        :: on_trial
        :: else ->
           CHECK(SIGNED_BOOT, MAY_RUN(0) || MAY_RUN(1));
           running = MAY_RUN(1) && (!MAY_RUN(0) || slots[1].version > slots[0].version);
           if
           :: state[running] != FIRM && FAULT != LONE_CONFIRMED_TRUSTED -> confirm()
           :: else
           fi
        fi;
        CHECK(SIGNED_BOOT, slots[running].is_signed && slots[running].version >= settled);
        settled = (on_trial -> settled : slots[running].version);
        other = !running;
        state[running] = 0; floor = 0;
        read_trailer(other)
    }
end:
    do
    :: atomic { on_trial -> confirm(); on_trial = false; settled = slots[running].version }
    :: atomic { crashed = true; goto off }
    :: atomic { cuts < CUTS -> goto cut }
    :: atomic { /* an OFFER, and all its chunks */
           transfers < TRANSFERS && (!on_trial || FAULT == TRANSFER_ON_TRIAL) -> transfers++;
           for (place : 0 .. (FAULT == ERASED_WITHOUT_ZEROING -> 0 : slots[other].used) - 1) {
               if
               :: cuts < CUTS -> WEAKEN(slots[other].records[place]); goto cut
               :: slots[other].records[place] = 0
               fi
           }
           if
           :: cuts < CUTS ->
              for (place : 0 .. slots[other].used - 1) {
                  WEAKEN(slots[other].records[place])
              }
              if
              :: slots[other].version = 0 /* it shares a sector with its trailer */
              :: skip
              fi;
              goto cut
           :: for (place : 0 .. slots[other].used - 1) {
                  slots[other].records[place] = 0
              }
           fi;
           place = 0; slots[other].used = 0; slots[other].counter = 0;
           slots[other].version = 0; slots[other].is_signed = false;
           add(other, OFFERED);
           select (kind : 1 .. VERSIONS);
           slots[other].version = kind; kind = 0;
           if
           :: slots[other].is_signed = true
           :: skip
           fi;
           state[other] = (slots[other].version == slots[running].version -> FAILED : FETCHED);
           add(other, state[other])
       }
    :: atomic { /* the OFFER that installs it */
           !on_trial && state[other] >= FETCHED && state[other] <= TRIED && slots[other].used < PLACES - 4 ->
           add(other, INSTALL);
           goto off
       }
    od;
cut:
    cuts++;
off:
    atomic { state[0] = 0; state[1] = 0; floor = 0; place = 0; running = 0; other = 0; on_trial = false; goto boot }
}
