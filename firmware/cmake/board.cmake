# Reads the preset that PAGELINK_BOARD names, and chooses its toolchain. Runs before project().
get_filename_component(presets "${CMAKE_CURRENT_LIST_DIR}/../boards" ABSOLUTE)
set(preset "${presets}/${PAGELINK_BOARD}.json")
if(NOT EXISTS "${preset}")
  message(FATAL_ERROR "There is no board '${PAGELINK_BOARD}' in ${presets}.")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${preset}")
file(READ "${preset}" BOARD_JSON)

foreach(field arch mcu clock_hz flash_bytes ram_bytes port runtime face baud supply_mv)
  string(TOUPPER ${field} upper)
  string(JSON BOARD_${upper} GET "${BOARD_JSON}" ${field})
endforeach()

# The field is optional in format 1.
string(JSON BOARD_FREERTOS_PORT ERROR_VARIABLE no_freertos_port GET "${BOARD_JSON}" freertos_port)
if(no_freertos_port AND BOARD_ARCH STREQUAL "avr")
  set(BOARD_FREERTOS_PORT ThirdParty/GCC/ATmega)
elseif(no_freertos_port AND BOARD_MCU STREQUAL "cortex-m0")
  set(BOARD_FREERTOS_PORT GCC/ARM_CM0)
elseif(no_freertos_port)
  set(BOARD_FREERTOS_PORT GCC/ARM_CM3)
endif()

option(PAGELINK_BOOTLOADER "Build the bootloader, and no node" OFF)
set(PAGELINK_SLOT "" CACHE STRING "The slot to link for, 0 or 1; if empty, there is no bootloader")
if(PAGELINK_BOOTLOADER OR NOT PAGELINK_SLOT STREQUAL "")
  set(pagelink_has_slots TRUE)
endif()

set(PAGELINK_MCU ${BOARD_MCU})
set(CMAKE_TOOLCHAIN_FILE "${CMAKE_CURRENT_LIST_DIR}/${BOARD_ARCH}.cmake")
