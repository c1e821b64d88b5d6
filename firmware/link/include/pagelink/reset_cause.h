/* Why a node last started (SPEC section 20). */
#ifndef PAGELINK_RESET_CAUSE_H
#define PAGELINK_RESET_CAUSE_H

enum {
    PL_RESET_UNKNOWN = 0,
    PL_RESET_POWER_ON = 1,
    PL_RESET_BROWN_OUT = 2,
    PL_RESET_PIN = 3,
    PL_RESET_WATCHDOG = 4,
    PL_RESET_CRASH = 5,
    PL_RESET_SOFTWARE = 6,
    PL_RESET_UPDATE = 7,
    PL_RESET_TRIAL = 8,
};

#endif
