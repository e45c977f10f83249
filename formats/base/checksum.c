#include "formats/base/checksum.h"

#include <string.h>

#define PRIME_1 UINT64_C(0x9E3779B185EBCA87)
#define PRIME_2 UINT64_C(0xC2B2AE3D27D4EB4F)
#define PRIME_3 UINT64_C(0x165667B19E3779F9)
#define PRIME_4 UINT64_C(0x85EBCA77C2B2AE63)
#define PRIME_5 UINT64_C(0x27D4EB2F165667C5)

static uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static uint64_t load_word(const uint8_t *data, size_t bytes)
{
    uint64_t word = 0;

    memcpy(&word, data, bytes);
    return word;
}

static uint64_t stir(uint64_t lane, uint64_t word)
{
    return rotate(lane + word * PRIME_2, 31) * PRIME_1;
}

static void add_stripes(checksum *sum, const uint8_t *data, size_t stripes)
{
    uint64_t lanes[4];

    memcpy(lanes, sum->lanes, sizeof lanes);
    for (; stripes; stripes--)
        for (int i = 0; i < 4; i++, data += 8)
            lanes[i] = stir(lanes[i], load_word(data, 8));
    memcpy(sum->lanes, lanes, sizeof lanes);
}

checksum checksum_begin(void)
{
    return (checksum){.lanes = {PRIME_1 + PRIME_2, PRIME_2, 0, 0 - PRIME_1}};
}

void checksum_add(checksum *sum, const void *data, size_t bytes)
{
    const uint8_t *next = data;

    while (bytes) {
        size_t held = (size_t)(sum->total % CHECKSUM_STRIPE);
        size_t taken = bytes - bytes % CHECKSUM_STRIPE;
        if (!held && taken) {
            add_stripes(sum, next, taken / CHECKSUM_STRIPE);
        } else {
            taken = bytes < CHECKSUM_STRIPE - held ? bytes : CHECKSUM_STRIPE - held;
            memcpy(sum->pending + held, next, taken);
            add_stripes(sum, sum->pending, (held + taken) / CHECKSUM_STRIPE);
        }
        sum->total += taken;
        next += taken;
        bytes -= taken;
    }
}

static uint64_t merge_lanes(const uint64_t lanes[4])
{
    uint64_t hash =
        rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);

    for (int i = 0; i < 4; i++)
        hash = (hash ^ stir(0, lanes[i])) * PRIME_1 + PRIME_4;
    return hash;
}

uint64_t checksum_end(const checksum *sum)
{
    uint64_t hash = sum->total + (sum->total < CHECKSUM_STRIPE ? PRIME_5 : merge_lanes(sum->lanes));
    const uint8_t *next = sum->pending;
    const uint8_t *end = next + sum->total % CHECKSUM_STRIPE;

    for (; end - next >= 8; next += 8)
        hash = rotate(hash ^ stir(0, load_word(next, 8)), 27) * PRIME_1 + PRIME_4;
    for (; end - next >= 4; next += 4)
        hash = rotate(hash ^ load_word(next, 4) * PRIME_1, 23) * PRIME_2 + PRIME_3;
    for (; next < end; next++)
        hash = rotate(hash ^ *next * PRIME_5, 11) * PRIME_1;
    hash = (hash ^ hash >> 33) * PRIME_2;
    hash = (hash ^ hash >> 29) * PRIME_3;
    return hash ^ hash >> 32;
}

uint64_t checksum_of(const void *data, size_t bytes)
{
    checksum sum = checksum_begin();

    checksum_add(&sum, data, bytes);
    return checksum_end(&sum);
}
