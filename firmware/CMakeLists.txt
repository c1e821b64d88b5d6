# Two uses:
#   add_subdirectory(<this folder>)                  gives another project the pagelink:: libraries
#   cmake -S <this folder> -DPAGELINK_BOARD=uno      builds a whole node; see cmake/node.cmake
cmake_minimum_required(VERSION 3.20)

if(PAGELINK_BOARD)
  include(cmake/board.cmake)
endif()

project(pagelink LANGUAGES C ASM)

set(CMAKE_C_STANDARD 11)
option(PAGELINK_WERROR "Treat warnings as errors" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${PAGELINK_WERROR}>:-Werror>)
include(cmake/libraries.cmake)

if(PAGELINK_BOARD AND PAGELINK_BOOTLOADER)
  include(boot/cortex-m/bootloader.cmake)
  return()
elseif(PAGELINK_BOARD)
  include(cmake/options.cmake)
endif()

add_subdirectory(crypto EXCLUDE_FROM_ALL)
add_subdirectory(link EXCLUDE_FROM_ALL)
add_subdirectory(storage EXCLUDE_FROM_ALL)
add_subdirectory(boot EXCLUDE_FROM_ALL)
add_library(pagelink::crypto ALIAS pagelink_crypto)
add_library(pagelink::link ALIAS pagelink_link)

option(PAGELINK_CHANNELS "Offer pagelink::channels, which fetches tinycbor" ON)
if(PAGELINK_CHANNELS)
  pagelink_use_tinycbor()
  add_subdirectory(payload/channels EXCLUDE_FROM_ALL)
  add_library(pagelink::channels ALIAS pagelink_channels)
endif()

option(PAGELINK_MESSAGES "Offer pagelink::messages, which fetches nanopb" OFF)
if(PAGELINK_BOARD)
  file(GLOB schemas CONFIGURE_DEPENDS "${PAGELINK_APP}/*.proto")
endif()
if(PAGELINK_MESSAGES OR (PAGELINK_BOARD AND schemas))
  add_subdirectory(payload/messages EXCLUDE_FROM_ALL)
endif()

if(PAGELINK_BOARD)
  include(cmake/node.cmake)
endif()
