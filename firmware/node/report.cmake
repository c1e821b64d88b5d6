# What the node says of itself (SPEC section 20): the bytes that follow the report's length.
set(PAGELINK_FIRMWARE_VERSION 0.0.0 CACHE STRING "The version that the node reports, such as 1.2.0")
set(number "([0-9][0-9]?[0-9]?[0-9]?[0-9]?)")
if(NOT PAGELINK_FIRMWARE_VERSION MATCHES "^${number}\\.${number}\\.${number}$"
   OR CMAKE_MATCH_1 GREATER 255 OR CMAKE_MATCH_2 GREATER 255 OR CMAKE_MATCH_3 GREATER 65535)
  message(FATAL_ERROR "PAGELINK_FIRMWARE_VERSION is '${PAGELINK_FIRMWARE_VERSION}'. Give three "
                      "numbers, such as 1.2.0, of at most 255.255.65535.")
endif()
set(facts)
foreach(byte "${CMAKE_MATCH_1}" "${CMAKE_MATCH_2}" "${CMAKE_MATCH_3} / 256" "${CMAKE_MATCH_3} % 256")
  math(EXPR byte "${byte}")
  list(APPEND facts ${byte})
endforeach()

set(longest_name 23)
string(HEX "${PAGELINK_BOARD}" name)
string(REGEX MATCHALL ".." name "${name}")
list(LENGTH name name_bytes)
if(name_bytes GREATER longest_name)
  if(PAGELINK_SLOT MATCHES "^[01]$")
    message(FATAL_ERROR "The board's name, '${PAGELINK_BOARD}', has ${name_bytes} bytes. A node "
                        "that can be updated needs one of at most ${longest_name}.")
  endif()
  # The cut must not fall inside a character.
  set(name_bytes ${longest_name})
  list(GET name ${name_bytes} following)
  while(following MATCHES "^[89ab]")
    math(EXPR name_bytes "${name_bytes} - 1")
    list(GET name ${name_bytes} following)
  endwhile()
  list(SUBLIST name 0 ${name_bytes} name)
endif()
list(TRANSFORM name PREPEND 0x)

list(APPEND facts ${name_bytes} ${name})
list(JOIN facts "," facts)
set_property(SOURCE settings.c TARGET_DIRECTORY node APPEND PROPERTY COMPILE_DEFINITIONS
             "PL_VERSION_AND_BOARD=${facts}")
