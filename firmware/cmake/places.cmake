# Where the partitions `keys` and `log` lie. If neither the preset nor the application says, the
# chip's keys.cmake and log.cmake do.
function(pagelink_place_keys)
  set(chip_keys "${PROJECT_SOURCE_DIR}/chips/${BOARD_PORT}/keys.cmake")
  pagelink_get_partition(keys)
  if(NOT DEFINED memory AND EXISTS "${chip_keys}")
    include("${chip_keys}")
  elseif(NOT DEFINED memory)
    message(FATAL_ERROR "Forward secrecy needs a partition named 'keys', which the port "
                        "'${BOARD_PORT}' does not have. Add one to the preset.")
  endif()
endfunction()

function(pagelink_place_log)
  set(chip_log "${PROJECT_SOURCE_DIR}/chips/${BOARD_PORT}/log.cmake")
  pagelink_get_partition(log)
  if(EXISTS "${chip_log}")
    set(log_is_placed "${memory}")
    include("${chip_log}")
  elseif(NOT DEFINED memory)
    message(FATAL_ERROR "Settings and an internal backlog need a partition named 'log', which the "
                        "port '${BOARD_PORT}' does not have. Add one to the preset.")
  endif()
endfunction()

# Runs after the application's app.cmake, when the journal's place is final. With slots both have
# their place whether or not they are claimed, so that a later image may claim them.
function(pagelink_finish_partitions)
  if(PAGELINK_FORWARD_SECRET OR pagelink_has_slots)
    pagelink_place_keys()
  endif()
  if(pagelink_log_claimed OR pagelink_has_slots)
    pagelink_place_log()
  endif()
  if(pagelink_has_slots)
    pagelink_write_layout()
  endif()
  pagelink_write_partitions()
endfunction()
