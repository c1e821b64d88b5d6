pagelink_memory(flash 0 0x40000 1024)
pagelink_default_journal(flash 0x3F000 4096)

# Sets `address` and `bytes`: the 96 KB below the journal, or half of what a smaller chip has there.
macro(pagelink_nrf51_default_log)
  pagelink_get_partition(journal)
  math(EXPR bytes "${address} / 2048 * 1024")
  if(bytes GREATER 98304)
    set(bytes 98304)
  endif()
  math(EXPR address "${address} - ${bytes}")
endmacro()
