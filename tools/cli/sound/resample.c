#include "tools/cli/sound/resample.h"

#include <math.h>

#define PI 3.14159265358979323846

/* The filter that audio libraries know as "kaiser_best": flat to 90% of the lower Nyquist
 * frequency, and all but closed at it. */
#define CUTOFF 0.9475937167399596
#define KAISER_BETA 14.769656459379492

enum {
    ZERO_CROSSINGS = 64, /* on each side */
    STEPS = 1024,        /* of the table, between two of them */
    TABLE_END = ZERO_CROSSINGS * STEPS,
};

/* The modified Bessel function of order 0, by its series. */
static double bessel(double x)
{
    double sum = 1;
    double term = 1;

    for (int k = 1; term > sum * 1e-12; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

/* One side of the filter. */
static void fill_table(double *table)
{
    double peak = bessel(KAISER_BETA);

    table[0] = 1;
    for (int i = 1; i <= TABLE_END; i++) {
        double angle = PI * i / STEPS;
        double part = (double)i / TABLE_END;
        table[i] = sin(angle) / angle * bessel(KAISER_BETA * sqrt(1 - part * part)) / peak;
    }
}

/* The sound at a `time` in samples, with no frequency above `band` times its Nyquist frequency. */
static double sound_at(const sound *from, const double *table, double band, double time)
{
    double reach = ZERO_CROSSINGS / band;
    size_t end = (size_t)fmin(time + reach + 1, (double)from->count);
    double sum = 0;

    for (size_t i = (size_t)fmax(time - reach, 0); i < end; i++) {
        double place = fabs((double)i - time) * band * STEPS;
        size_t step = (size_t)place;
        if (step < TABLE_END)
            sum += from->samples[i] *
                   (table[step] + (place - (double)step) * (table[step + 1] - table[step]));
    }
    return sum * band;
}

uint64_t resampled_count(const sound *from, uint32_t rate)
{
    uint64_t seconds = from->count / from->rate;
    uint64_t rest = from->count % from->rate;

    return seconds * rate + (rest * rate + from->rate - 1) / from->rate;
}

ingot_status resample(arena_call *memory, const sound *from, const sound *to)
{
    double *table = arena_take_block(memory, (TABLE_END + 1) * sizeof *table);
    double band = CUTOFF * fmin(1, (double)to->rate / from->rate);

    if (!table)
        return INGOT_NO_MEMORY;
    fill_table(table);
    for (size_t i = 0; i < to->count; i++)
        to->samples[i] = sound_at(from, table, band, (double)i * from->rate / to->rate);
    arena_release_block(memory, table);
    return INGOT_OK;
}
