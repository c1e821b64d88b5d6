foreach(source flash.c reset_flags.c watchdog.c)
  target_sources(node PRIVATE "${CMAKE_CURRENT_LIST_DIR}/${source}")
endforeach()
