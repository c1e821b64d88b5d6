# The options that claim storage for the log, which holds the settings and the backlog.
#
# Sets `pagelink_log_claimed` if the partition `log` is needed. places.cmake says where it lies.

# Sets `index` to the value's place among the choices.
function(pagelink_choice name default choices help)
  set(PAGELINK_${name} ${default} CACHE STRING "${help}")
  set_property(CACHE PAGELINK_${name} PROPERTY STRINGS ${choices})
  string(TOLOWER "${PAGELINK_${name}}" value)
  list(FIND choices "${value}" index)
  if(index LESS 0)
    list(JOIN choices ", " listed)
    message(FATAL_ERROR "PAGELINK_${name} is '${PAGELINK_${name}}', and must be one of: ${listed}.")
  endif()
  set(PAGELINK_${name} ${value} PARENT_SCOPE)
  set(index ${index} PARENT_SCOPE)
endfunction()

set(chip_log "${PROJECT_SOURCE_DIR}/chips/${BOARD_PORT}/log.cmake")
get_filename_component(app_folder "${PAGELINK_APP}" REALPATH)
get_filename_component(initialiser_folder "${PROJECT_SOURCE_DIR}/node/initialiser" REALPATH)
if(PAGELINK_ONE_WAY)
  set(without_backlog "A one-way node never learns which readings arrived")
elseif(PAGELINK_KEYLESS)
  set(without_backlog "A keyless program is no node")
elseif(app_folder STREQUAL initialiser_folder)
  set(without_backlog "The counter initialiser makes no readings")
endif()

# `auto` stays in the cache, so that a build folder follows a change to the other options.
pagelink_choice(BACKLOG auto "off;internal;spi;auto" "Where readings wait for the gateway")
if(PAGELINK_BACKLOG STREQUAL "auto")
  if(BOARD_ARCH STREQUAL "cortex-m" AND EXISTS "${chip_log}" AND NOT without_backlog)
    set(PAGELINK_BACKLOG internal)
    set(index 1)
  else()
    set(PAGELINK_BACKLOG off)
    set(index 0)
  endif()
elseif(without_backlog AND NOT PAGELINK_BACKLOG STREQUAL "off")
  message(FATAL_ERROR "${without_backlog}, so it cannot have a backlog. Leave out "
                      "--backlog ${PAGELINK_BACKLOG}.")
endif()
target_compile_definitions(node_options INTERFACE PL_BACKLOG=${index})
set(PAGELINK_BACKLOG_CHOSEN ${PAGELINK_BACKLOG} CACHE INTERNAL "What the tools read")

# With no backlog nothing reads these two, and `pagelink build` says so.
if(PAGELINK_BACKLOG STREQUAL "off")
  target_compile_definitions(node_options INTERFACE PL_BACKLOG_DROPS_NEWEST=0 PL_BACKLOG_ALL=0)
else()
  pagelink_choice(BACKLOG_DROPS oldest "oldest;newest" "The readings that a full backlog loses")
  target_compile_definitions(node_options INTERFACE PL_BACKLOG_DROPS_NEWEST=${index})
  pagelink_switch(BACKLOG_ALL "Write every reading at once, not only those that go unacknowledged")
endif()

pagelink_switch(SETTINGS "Claim storage for settings that outlast a reset")
if(PAGELINK_SETTINGS OR PAGELINK_BACKLOG STREQUAL "internal")
  set(pagelink_log_claimed TRUE)
endif()
