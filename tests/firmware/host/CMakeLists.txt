# The C link built for this computer: a library that Python drives, the power-cut search, and the
# fuzzers. FIRMWARE_DIR may be a copy of the firmware with a fault put in on purpose.
cmake_minimum_required(VERSION 3.20)
project(pagelink_host_tests LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(PAGELINK_WERROR ON CACHE BOOL "")
add_compile_options(-O2 -g -Wall -Wextra -Werror)
if(SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
add_subdirectory("${FIRMWARE_DIR}" firmware)

add_library(memory_model STATIC memory.c)
target_include_directories(memory_model PUBLIC . "${FIRMWARE_DIR}/link/src")
target_link_libraries(memory_model PUBLIC pagelink::link)

if(FUZZ)
  add_subdirectory(fuzz)
  return()
endif()

add_executable(power_cuts power_cuts.c)
target_link_libraries(power_cuts PRIVATE memory_model)
if(PAGELINK_FORWARD_SECRET)
  add_executable(key_cuts keys/key_cuts.c)
  target_link_libraries(key_cuts PRIVATE memory_model)
endif()

add_library(host_node SHARED node.c log_chip.c)
if(PAGELINK_UPDATES)
  target_sources(host_node PRIVATE updatable.c)
endif()
target_link_libraries(host_node PRIVATE memory_model pagelink::channels)
target_link_options(host_node PRIVATE
  -Wl,--wrap=pl_gcm_init,--wrap=pl_downlink_receive
  -Wl,--undefined=pl_channels_encode,--undefined=pl_channels_describe
  -Wl,--undefined=pl_channels_command,--undefined=pl_one_way_initialise_counter)
