/* The log of a node with slots. It has the two sectors that are left, which differ in size and are
 * not neighbours, and uses the start of each as a page. */
#include <pagelink/partitions.h>

#define PAGE_BYTES PL_PARTITION_LOG_ERASE_BYTES

/* The log never reads or writes across the end of a page. */
static const pl_region *sector_of(uint32_t offset) {
    return offset < PAGE_BYTES ? &pl_partition_log_page_0 : &pl_partition_log_page_1;
}

/* Both sectors have one driver. Naming it keeps these calls direct, for the stack analysis. */
#define DRIVER pl_partition_log_page_0

static void read_log(void *context, uint32_t offset, uint8_t *out, uint16_t count) {
    (void)context;
    DRIVER.read(sector_of(offset)->context, offset % PAGE_BYTES, out, count);
}

static void write_log(void *context, uint32_t offset, const uint8_t *data, uint16_t count) {
    (void)context;
    DRIVER.write(sector_of(offset)->context, offset % PAGE_BYTES, data, count);
}

static void erase_log(void *context, uint32_t offset) {
    (void)context;
    DRIVER.erase(sector_of(offset)->context, 0);
}

const pl_region pl_partition_log = {.read = read_log,
                                    .write = write_log,
                                    .erase = erase_log,
                                    .bytes = PL_PARTITION_LOG_BYTES,
                                    .erase_bytes = PAGE_BYTES,
                                    .write_bytes = 4,
                                    .erased_value = 0xFF};
