include("${CMAKE_CURRENT_LIST_DIR}/../nrf51/bootloader.cmake")
target_include_directories(node PRIVATE "${CMAKE_CURRENT_LIST_DIR}")
target_compile_definitions(node PRIVATE PL_NRF52)
