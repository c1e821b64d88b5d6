# The layout of a board that has the bootloader (protocol/IMAGES.md): the partitions `boot`, `slot0`
# and `slot1`, and a place for the keys and the log whether or not this build claims them. A chip's
# slots.cmake says where they lie.
set(BOOT_BYTES 16384)
set(SIGNER_BLOCK_AT 0x3F80)
set(IDENTITY_AT 0x3FC0)

function(pagelink_refuse_slots reason)
  message(FATAL_ERROR "${reason}, so it cannot be updated over the link. Leave out PAGELINK_SLOT "
                      "and PAGELINK_BOOTLOADER.")
endfunction()

set(chip_slots "${PROJECT_SOURCE_DIR}/chips/${BOARD_PORT}/slots.cmake")
if(NOT PAGELINK_SLOT MATCHES "^[01]?$")
  message(FATAL_ERROR "PAGELINK_SLOT is '${PAGELINK_SLOT}', and must be 0 or 1.")
elseif(BOARD_ARCH STREQUAL "avr")
  pagelink_refuse_slots("An AVR has no room for the bootloader and two images")
elseif(NOT EXISTS "${chip_slots}")
  pagelink_refuse_slots("The port '${BOARD_PORT}' has no slots.cmake")
elseif(NOT BOARD_RUNTIME STREQUAL "freertos")
  pagelink_refuse_slots("The runtime '${BOARD_RUNTIME}' cannot supervise a trial")
elseif(PAGELINK_ONE_WAY)
  pagelink_refuse_slots("A one-way node hears nothing")
elseif(PAGELINK_KEYLESS)
  pagelink_refuse_slots("A keyless program is no node")
elseif(PAGELINK_FACE STREQUAL "flash")
  pagelink_refuse_slots("An image with PAGELINK_FACE=flash holds a table for one node's key")
elseif(PAGELINK_JOURNAL_IN_RAM)
  pagelink_refuse_slots("An image with PAGELINK_JOURNAL_IN_RAM cannot write its flash")
endif()

# Runs before the application's app.cmake, since one bootloader serves every program for a board.
function(pagelink_place_slots)
  include("${chip_slots}")
  pagelink_partition(boot flash ${boot_address} ${BOOT_BYTES})
  pagelink_partition(slot0 flash ${slot0_address} ${slot_bytes})
  math(EXPR slot1_address "${slot0_address} + ${slot_bytes}")
  pagelink_partition(slot1 flash ${slot1_address} ${slot_bytes})
endfunction()

# Runs when the partitions are final. Images are told apart by a checksum of this text, so not one
# letter of its form may change.
function(pagelink_write_layout)
  get_property(names GLOBAL PROPERTY pagelink_partitions)
  list(FILTER names INCLUDE REGEX "^(boot|slot[01])$")
  if(NOT names STREQUAL "boot;slot0;slot1")
    message(FATAL_ERROR "The partitions 'boot', 'slot0' and 'slot1' are the bootloader's. Give "
                        "yours another name.")
  endif()

  set(layout "")
  foreach(name boot slot0 slot1 journal keys log)
    pagelink_get_pieces(${name})
    if(NOT pieces) # keys that share the journal's sectors
      pagelink_get_pieces(journal)
    endif()
    list(JOIN pieces "," pieces)
    list(APPEND layout "${name}=${pieces}")
  endforeach()
  list(JOIN layout " " layout)
  set(PAGELINK_LAYOUT "${layout}" CACHE INTERNAL "What the tools read")

  foreach(name boot slot0 slot1)
    pagelink_get_partition(${name})
    set(${name} ${address})
  endforeach()
  math(EXPR signer "${boot} + ${SIGNER_BLOCK_AT}")
  configure_file("${PROJECT_SOURCE_DIR}/boot/cortex-m/board_slots.c.in"
                 "${CMAKE_BINARY_DIR}/generated/board_slots.c" @ONLY)
  target_sources(node PRIVATE "${CMAKE_BINARY_DIR}/generated/board_slots.c")
  target_include_directories(node PRIVATE "${PROJECT_SOURCE_DIR}/boot/include")
endfunction()
