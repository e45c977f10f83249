/* Prints pairs: a number of bytes, and the GB/s that one core reads and writes within that many. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bench/clock.h"

enum { FEWEST_BYTES = 1 << 14, MOST_BYTES = 1 << 28, BURST_BYTES = 1 << 22, BURSTS = 9 };

/* The compiler cannot see through it, and so keeps every copy. */
static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

static double best_speed(char *block, size_t bytes)
{
    double best = 0;

    for (int burst = 0; burst < BURSTS; burst++) {
        double start = nanoseconds();
        size_t touched = 0;
        for (; touched < BURST_BYTES; touched += bytes)
            copy(block, block + bytes / 2, bytes / 2);

        double speed = (double)touched / (nanoseconds() - start);
        best = speed > best ? speed : best;
    }
    return best;
}

int main(void)
{
    char *block = aligned_alloc(64, MOST_BYTES);

    if (!block)
        return EXIT_FAILURE;
    memset(block, 1, MOST_BYTES);
    for (size_t bytes = FEWEST_BYTES; bytes <= MOST_BYTES; bytes *= 4)
        printf("%zu %.1f\n", bytes, best_speed(block, bytes));
    free(block);
    return EXIT_SUCCESS;
}
