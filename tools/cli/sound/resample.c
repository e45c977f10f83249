/* The one file that uses libsoxr. */
#include "tools/cli/sound/sound.h"

#ifdef INGOT_SOXR

#include <soxr.h>
#include <string.h>

/* It copies the input that a call needs, so it is asked for a little at a time. */
enum { PIECE_SAMPLES = 1024 };

ingot_status resample_sound(const sound *from, const sound *to, ingot_error *error)
{
    soxr_io_spec_t types = soxr_io_spec(SOXR_FLOAT64_I, SOXR_FLOAT64_I);
    soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    soxr_error_t failure = NULL;
    soxr_t resampler = soxr_create(from->rate, to->rate, 1, &failure, &types, &quality, NULL);
    size_t taken = 0;
    size_t made = 0;

    for (bool has_more = true; !failure && has_more && made < to->count;) {
        const double *rest = taken < from->count ? from->samples + taken : NULL;
        size_t in = 0;
        size_t out = 0;
        failure = soxr_process(resampler, rest, from->count - taken, &in, to->samples + made,
                               size_min(to->count - made, PIECE_SAMPLES), &out);
        taken += in;
        made += out;
        has_more = rest || out;
    }
    soxr_delete(resampler);
    memset(to->samples + made, 0, (to->count - made) * sizeof *to->samples); /* it may round down */
    return failure ? FAIL(error, INGOT_NO_MEMORY, "resampling: %s", failure) : INGOT_OK;
}

#else

ingot_status resample_sound(const sound *from, const sound *to, ingot_error *error)
{
    (void)from, (void)to;
    return LACKS_PACKAGE(error, "resampling a sound", "libsoxr-dev");
}

#endif
