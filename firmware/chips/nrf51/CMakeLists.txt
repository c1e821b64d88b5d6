include(../cortex-m/image.cmake)
pagelink_cortex_m_image(0 32)
pagelink_cortex_m_pins("^P(0)\\.([0-9]+)$" "0" 32)
target_sources(node PRIVATE board.c entropy.c flash.c reset_flags.c tick.c uart.c)
pagelink_tickless_idle(UNLESS_HOOKED)

include(flash.cmake)
target_compile_definitions(node PRIVATE PL_BOARD_ZEROES_FLASH)
