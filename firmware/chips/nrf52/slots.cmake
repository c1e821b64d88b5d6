include("${CMAKE_CURRENT_LIST_DIR}/../nrf51/slots.cmake")
