#ifndef PAGELINK_NRF52_DEBUG_ACCESS_H
#define PAGELINK_NRF52_DEBUG_ACCESS_H

#include "core.h"

#define UICR_APPROTECT 0x10001208U
#define APPROTECT_DISABLE 0x40000558U

/* Chips from revision 3 on shut a debugger out at each reset, unless both the UICR and the program
 * let it in. Without this, the next flashing would have to erase the journal. */
static inline void pl_nrf_admit_debugger(void) {
    REGISTER(APPROTECT_DISABLE) = REGISTER(UICR_APPROTECT);
}

#endif
