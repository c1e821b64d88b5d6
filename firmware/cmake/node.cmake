# Builds node.elf and node.hex from the application, the board's port and its runtime.
#
# Every .c and .cpp file in PAGELINK_APP is compiled. Each port's CMakeLists.txt adds to the target
# `node`, and so may the application's app.cmake. They can read BOARD_MCU and its like, and the
# whole preset in BOARD_JSON.
file(GLOB sources CONFIGURE_DEPENDS "${PAGELINK_APP}/*.c" "${PAGELINK_APP}/*.cpp")
if(sources MATCHES "\\.cpp(;|$)")
  enable_language(CXX)
  set(CMAKE_CXX_STANDARD 14)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fno-threadsafe-statics>")
endif()

add_executable(node ${sources})
target_link_libraries(node PRIVATE node_options pagelink_link)
include(cmake/outputs.cmake)

include(cmake/pin_names.cmake)
include(cmake/partitions.cmake)
pagelink_read_partitions()
include(cmake/log.cmake)

add_subdirectory(node node-api) # the target `node` is the image
include(chips/shared/waits.cmake)
add_subdirectory(chips/${BOARD_PORT})
include(chips/${BOARD_PORT}/buses.cmake OPTIONAL)
add_subdirectory(runtimes/${BOARD_RUNTIME})

if(schemas)
  target_sources(node PRIVATE node/node_messages.c)
  pagelink_add_protos(node ${schemas})
endif()

if(PAGELINK_BACKLOG STREQUAL "spi")
  include(drivers/spi_nor/spi_nor.cmake)
endif()
if(PAGELINK_RADIO)
  target_sources(node PRIVATE node/radio_link.c)
  include(drivers/${PAGELINK_RADIO}/${PAGELINK_RADIO}.cmake)
endif()
include(drivers/sensors/sensors.cmake)
include(node/backlog.cmake OPTIONAL)
include(node/kept.cmake OPTIONAL)
if(pagelink_has_slots)
  include(node/updates.cmake)
  pagelink_place_slots()
endif()

include("${PAGELINK_APP}/app.cmake" OPTIONAL)
pagelink_finish_partitions()
if(COMMAND pagelink_write_linker_script)
  pagelink_write_linker_script()
endif()
