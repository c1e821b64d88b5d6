# A 512 KB part has no sector to spare, so the key records lie in those of the journal, which uses
# only the start of each. See shared_sectors.h.
if(PAGELINK_JOURNAL_IN_RAM)
  pagelink_partition(keys ram 0x20019000 3072)
  return()
endif()
set(sharing "")
pagelink_get_partition(journal)
if(address LESS 134348800 AND pagelink_has_slots) # 0x08020000, the first sector of 128 KB
  list(APPEND sharing PL_MAX_SLOTS_PER_PAGE=512U)
elseif(address LESS 134348800)
  message(FATAL_ERROR "The journal is in small sectors, which leave no room for the key records. "
                      "Add a partition named 'keys', of two sectors, to the preset.")
endif()
if(PAGELINK_FORWARD_SECRET)
  list(APPEND sharing PL_SHARED_SECTORS)
  target_sources(node PRIVATE "${CMAKE_CURRENT_LIST_DIR}/shared_sectors.c")
endif()
if(NOT PAGELINK_BOOTLOADER)
  target_compile_definitions(node PRIVATE ${sharing})
  target_compile_definitions(pagelink_link PRIVATE ${sharing})
endif()
