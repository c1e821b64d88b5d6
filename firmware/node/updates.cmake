# What an image for a slot has besides.
pagelink_number(TRIAL_S 10 1 3600 "How long a new image runs before it may confirm itself")
set(trial_limit_s 120)
if(PAGELINK_RADIO STREQUAL "sx127x")
  # Joining takes four paces, and the description of 32 new channels about twenty more.
  math(EXPR trial_limit_s "28 * ${pace_s}")
  if(trial_limit_s LESS 3600)
    set(trial_limit_s 3600)
  endif()
endif()
pagelink_number(TRIAL_LIMIT_S ${trial_limit_s} 2 604800 "When an unconfirmed image is reverted")
if(NOT PAGELINK_TRIAL_LIMIT_S GREATER PAGELINK_TRIAL_S)
  message(FATAL_ERROR "PAGELINK_TRIAL_LIMIT_S is ${PAGELINK_TRIAL_LIMIT_S}, and must be more than "
                      "PAGELINK_TRIAL_S, which is ${PAGELINK_TRIAL_S}.")
endif()
target_sources(node PRIVATE "${CMAKE_CURRENT_LIST_DIR}/updates.c")
