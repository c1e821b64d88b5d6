# Builds the bootloader as node.elf and node.hex. It depends on the board's preset alone.
include(cmake/slots.cmake)
include(cmake/partitions.cmake)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_compile_options(-fno-jump-tables)
add_subdirectory(crypto EXCLUDE_FROM_ALL)

file(GLOB sources CONFIGURE_DEPENDS boot/*.c boot/cortex-m/*.c boot/cortex-m/*.S)
add_executable(node ${sources} link/src/bytes.c link/src/crc.c)
target_include_directories(node PRIVATE chips/cortex-m chips/include chips/shared link/include
                           link/src node/include storage/include)
add_library(node_options INTERFACE)
target_link_libraries(node PRIVATE node_options pagelink_crypto)
target_link_options(node PRIVATE -fno-jump-tables -nostartfiles --specs=nosys.specs
                    "LINKER:-T,${CMAKE_BINARY_DIR}/bootloader.ld")
set_property(TARGET node APPEND PROPERTY LINK_DEPENDS "${CMAKE_BINARY_DIR}/bootloader.ld")
include(cmake/outputs.cmake)

pagelink_read_partitions()
include(chips/${BOARD_PORT}/flash.cmake)
include(chips/${BOARD_PORT}/bootloader.cmake)
pagelink_place_slots()
pagelink_finish_partitions()

pagelink_get_partition(boot)
configure_file("${CMAKE_CURRENT_LIST_DIR}/bootloader.ld.in" "${CMAKE_BINARY_DIR}/bootloader.ld" @ONLY)
