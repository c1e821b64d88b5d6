# The slots share what lies between the bootloader and the lowest partition. The nRF52 uses this too.
pagelink_place_keys()
pagelink_place_log()

get_property(names GLOBAL PROPERTY pagelink_partitions)
set(starts "")
foreach(name IN LISTS names)
  pagelink_get_partition(${name})
  if(memory STREQUAL "flash")
    list(APPEND starts ${address})
  endif()
endforeach()
list(SORT starts COMPARE NATURAL)
list(GET starts 0 lowest)

set(boot_address 0)
set(slot0_address ${BOOT_BYTES})
math(EXPR slot_bytes "(${lowest} - ${BOOT_BYTES}) / 8192 * 4096")
if(slot_bytes LESS 16384)
  message(FATAL_ERROR "The bootloader and two slots need at least 48 KB below the lowest partition, "
                      "which starts at ${lowest}. Move it up in the preset.")
endif()
