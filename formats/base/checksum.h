/* XXH64 with seed 0. It finds damage; it is no defence against a forger. */
#ifndef INGOT_BASE_CHECKSUM_H
#define INGOT_BASE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

enum { CHECKSUM_STRIPE = 32 };

typedef struct {
    uint64_t lanes[4];
    uint64_t total;
    uint8_t pending[CHECKSUM_STRIPE]; /* the first total % CHECKSUM_STRIPE bytes are in use */
} checksum;

checksum checksum_begin(void);
void checksum_add(checksum *sum, const void *data, size_t bytes);
uint64_t checksum_end(const checksum *sum);

uint64_t checksum_of(const void *data, size_t bytes);

#endif
