/* Room for what `pagelink flash` writes into an image. It is reserved in assembly because a C
 * compiler would see the zeros and fold them into the code. */
#include <pagelink/core/select.h>

.macro reserve name, bytes
    .global \name
    .type \name, STT_OBJECT
    .balign 4
\name:
    .space \bytes
    .size \name, \bytes
.endm

/* The linker puts this section last, so an image that was only partly written has no key. An
 * image for a slot finds the identity in the bootloader's flash. */
#if !PL_UPDATES
    .section .pl_identity, "a"
    reserve pl_identity_image, 64
#endif

#if PL_FACE == PL_FACE_FLASH
#ifdef __AVR__
    .section .progmem.pl_face_table, "a"
#else
    .section .rodata.pl_face_table, "a"
#endif
    reserve pl_face_table, PL_FACE_TABLE_BYTES
#endif

#ifdef PL_GHASH_IN_FLASH
    .section .progmem.pl_ghash_table, "a"
    reserve pl_ghash_table, PL_GHASH_TABLE_BYTES
#endif
