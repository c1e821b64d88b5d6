# Part of pagelink::link, whose CRC and field helpers it shares. Only a bootloader refers to boot.c
# and signature.c, so no other program links SHA-512 or Ed25519. Those need 32-bit integers.
target_include_directories(pagelink_link PUBLIC include)
if(CMAKE_SIZEOF_VOID_P GREATER_EQUAL 4)
  target_sources(pagelink_link PRIVATE boot.c image.c signature.c trailer.c updater.c)
  target_include_directories(pagelink_link PRIVATE ../link/src)
endif()
