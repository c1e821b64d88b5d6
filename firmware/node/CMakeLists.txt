if(PAGELINK_ONE_WAY)
  target_sources(node PRIVATE one_way.c)
else()
  target_sources(node PRIVATE two_way.c)
endif()
target_sources(node PRIVATE secrets.S settings.c)
target_include_directories(node PRIVATE include .)
target_link_options(node PRIVATE LINKER:--undefined=pl_channel_table)

# A library, so that an application without channels need not define their table.
add_library(node_channels STATIC node_channels.c)
target_include_directories(node_channels PRIVATE include)
target_link_libraries(node_channels PUBLIC pagelink_channels node_options)
target_link_libraries(node PRIVATE node_channels)

include(queue.cmake)
include(report.cmake)
