/* The bootloader's vector table. The bootloader enables no interrupt. */
    .syntax unified
    .thumb

#if __ARM_ARCH_ISA_THUMB == 1
/* A Cortex-M0 always takes its vectors from address 0, so each exception is passed on to the
 * image's table. The core has stacked r0 and r1, and lr and sp reach the handler as they came. */
#define VECTORS 48
#define HANDLER forward

    .section .text.forward, "ax", %progbits
    .type forward, %function
    .thumb_func
forward:
    ldr r0, =pl_handover
    ldr r0, [r0]
    cmp r0, #0
    beq 1f
    mrs r1, ipsr
    lsls r1, r1, #2
    ldr r0, [r0, r1]
    bx r0
1:  bl pl_unexpected
    .ltorg
    .size forward, . - forward
#else
#define VECTORS 16
#define HANDLER pl_unexpected
#endif

    .section .vectors, "a", %progbits
    .type pl_vectors, %object
pl_vectors:
    .word pl_stack_top, pl_reset
    .rept VECTORS - 2
    .word HANDLER
    .endr
    .size pl_vectors, . - pl_vectors
