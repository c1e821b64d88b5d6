include(../cortex-m/image.cmake)
pagelink_cortex_m_image(0 48)
pagelink_cortex_m_pins("^P([01])\\.([0-9]+)$" "01" 32)
target_sources(node PRIVATE board.c crystal.c ../nrf51/entropy.c ../nrf51/flash.c
               ../nrf51/reset_flags.c ../nrf51/tick.c ../nrf51/uart.c)
target_include_directories(node PRIVATE . ../nrf51)
target_compile_definitions(node PRIVATE PL_NRF52 PL_BOARD_ZEROES_FLASH)
pagelink_tickless_idle(UNLESS_HOOKED)
include(flash.cmake)
