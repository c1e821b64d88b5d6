# The journal, the log and the keys have the last 160 KB. What lies below them is enough for the
# bootloader and two slots.
pagelink_memory(flash 0 0x100000 4096)
pagelink_default_journal(flash 0xFC000 0x4000)
