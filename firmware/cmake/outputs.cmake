# The files that the target `node` leaves in the build folder.
set_target_properties(node PROPERTIES SUFFIX .elf LINKER_LANGUAGE C)
target_link_options(node PRIVATE LINKER:-Map=node.map)

# For the stack analysis: the relocations show which functions a pointer may hold, and the
# compiler's dump gives the type of each function and of each call through a pointer.
target_link_options(node PRIVATE LINKER:--emit-relocs -flto-partition=one
                    -fdump-tree-optimized=node.gimple)
add_custom_command(TARGET node PRE_LINK COMMAND ${CMAKE_COMMAND} -E rm -f node.gimple)

add_custom_command(TARGET node POST_BUILD BYPRODUCTS node.hex
  COMMAND ${CMAKE_OBJCOPY} -O ihex -R .eeprom -R .fuse -R .lock node.elf node.hex)
