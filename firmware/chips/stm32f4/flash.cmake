# Sectors 0 to 3, sector 4, and sectors 5 to 11, of which a 512 KB part has three. With no bootloader
# the journal is not in the small ones: they lie inside the image, where a programmer may erase them.
pagelink_memory(flash 0x08000000 0x10000 0x4000)
pagelink_memory(flash 0x08010000 0x10000 0x10000)
pagelink_memory(flash 0x08020000 0xE0000 0x20000)
pagelink_default_journal(flash 0x08020000 0x60000)
