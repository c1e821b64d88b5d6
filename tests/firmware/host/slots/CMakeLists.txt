# The bootloader's decision and the updater, built for this computer on a model of flash. It is a
# project of its own, so that a copy with a planted fault builds in a moment.
cmake_minimum_required(VERSION 3.20)
project(pagelink_slot_tests LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(PAGELINK_WERROR ON CACHE BOOL "")
add_compile_options(-O2 -g -Wall -Wextra -Werror)
if(SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

set(BOOT_DIR "${FIRMWARE_DIR}/boot" CACHE PATH "It may be a copy with a fault put in on purpose")
add_subdirectory("${FIRMWARE_DIR}/crypto" crypto EXCLUDE_FROM_ALL)
file(GLOB sources CONFIGURE_DEPENDS "${BOOT_DIR}/*.c")
add_library(slot_node OBJECT slot_flash.c slot_node.c ${sources}
  "${FIRMWARE_DIR}/link/src/bytes.c" "${FIRMWARE_DIR}/link/src/crc.c")
target_include_directories(slot_node PUBLIC "${BOOT_DIR}" "${FIRMWARE_DIR}/boot/include"
  "${FIRMWARE_DIR}/link/include" "${FIRMWARE_DIR}/link/src" "${FIRMWARE_DIR}/storage/include")
target_link_libraries(slot_node PUBLIC pagelink_crypto)
target_link_options(slot_node PUBLIC -Wl,--wrap=pl_ed25519_verify)

add_executable(slot_rig slot_rig.c)
add_executable(update_cuts update_cuts.c story.c)
target_link_libraries(slot_rig PRIVATE slot_node)
target_link_libraries(update_cuts PRIVATE slot_node)
