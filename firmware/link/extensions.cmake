# The options of <pagelink/extensions.h>. A whole node has them unless told otherwise, and another
# project only if it asks.
include_guard(GLOBAL)
string(COMPARE NOTEQUAL "${PAGELINK_BOARD}" "" whole_node)
option(PAGELINK_EXTENSIONS "The default of the six options that extend the protocol" ${whole_node})

add_library(pagelink_extensions INTERFACE)

function(pagelink_extension name default help)
  option(PAGELINK_${name} "${help}" ${default})
  target_compile_definitions(pagelink_extensions INTERFACE PL_${name}=$<BOOL:${PAGELINK_${name}}>)
endfunction()

# A 32 KB chip has little flash for these three beside a backlog, which drains in batches without them.
set(report ${PAGELINK_EXTENSIONS})
set(batches ${PAGELINK_EXTENSIONS})
set(wide_readings ${PAGELINK_EXTENSIONS})
string(TOLOWER "${PAGELINK_BACKLOG}" backlog)
if(whole_node AND BOARD_FLASH_BYTES LESS_EQUAL 32768 AND backlog MATCHES "^(internal|spi)$")
  set(wide_readings OFF)
  set(report OFF)
  if(NOT PAGELINK_GATHER_READINGS GREATER 1)
    set(batches OFF)
  endif()
endif()
# The larger examples leave no room for the report in these builds either.
if(whole_node AND BOARD_FLASH_BYTES LESS_EQUAL 32768)
  string(COMPARE EQUAL "${PAGELINK_PROFILE}" masked masked)
  if((BOARD_FLASH_BYTES LESS_EQUAL 30720 AND (masked OR PAGELINK_FORWARD_SECRET))
     OR (masked AND PAGELINK_RADIO))
    set(report OFF)
  endif()
endif()

pagelink_extension(BATCHES ${batches} "Send the readings that wait in one frame")
pagelink_extension(WIDE_READINGS ${wide_readings} "Send a long reading in parts")
pagelink_extension(FAST_RETURN ${PAGELINK_EXTENSIONS} "Rejoin as soon as the gateway is back")
pagelink_extension(TIMED_COMMANDS ${PAGELINK_EXTENSIONS} "Never run a command that has expired")
pagelink_extension(CHALLENGES ${PAGELINK_EXTENSIONS} "Join through a flood of replayed HELLOs")

if(whole_node)
  set(updates OFF)
  if(PAGELINK_SLOT MATCHES "^[01]$")
    set(updates ON)
  endif()
else()
  option(PAGELINK_UPDATES "Fetch firmware, if the settings name an updater" OFF)
  set(updates ${PAGELINK_UPDATES})
endif()
# The gateway learns from the report which image to send. A one-way node has none.
if(updates)
  target_compile_definitions(pagelink_extensions INTERFACE PL_UPDATES=1)
  set(PAGELINK_FIRMWARE_REPORT ON)
elseif(PAGELINK_ONE_WAY)
  set(PAGELINK_FIRMWARE_REPORT OFF)
endif()
pagelink_extension(FIRMWARE_REPORT ${report} "Report the version, board and reset cause")

# A policy and no convenience, so PAGELINK_EXTENSIONS does not turn it on.
pagelink_extension(FORWARD_SECRET OFF "Exchange X25519 keys for each session, and rotate the root key")
if(PAGELINK_FORWARD_SECRET AND PAGELINK_ONE_WAY)
  message(FATAL_ERROR "A one-way node hears no reply, so it cannot exchange keys. Leave out "
                      "--forward-secret or --one-way.")
endif()

if(NOT whole_node)
  pagelink_extension(BACKLOG OFF "Keep readings in a log, if the settings name one")
  pagelink_extension(GATHERING OFF "Hold readings back to fill a batch, if the settings say so")
elseif(PAGELINK_GATHER_READINGS GREATER 1)
  if(NOT PAGELINK_BATCHES)
    message(FATAL_ERROR "PAGELINK_GATHER_READINGS needs PAGELINK_BATCHES, which is off.")
  endif()
  target_compile_definitions(pagelink_extensions INTERFACE PL_GATHERING=1)
endif()
