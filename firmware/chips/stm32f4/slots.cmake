# Only sectors 5 and 6 are large enough for slots. A journal that has them moves to sectors 1 to 3.
set(boot_address 0x08000000)
set(slot0_address 0x08020000)
set(slot_bytes 0x20000)

pagelink_get_pieces(journal)
if(pieces STREQUAL "0x8020000+0x60000")
  pagelink_partition(journal flash 0x08004000 0xC000)
endif()
