#include "tools/cli/picture/resample.h"

#include <math.h>
#include <string.h>

enum { WEIGHT_BITS = 22 };

typedef struct {
    double (*curve)(double offset);
    double reach;
} picture_filter;

/* The source's pixels, along one side, that make one of the result's. */
typedef struct {
    size_t first;
    size_t count;
    int32_t *weights;
} filter_taps;

static double box_curve(double offset)
{
    return offset > -0.5 && offset <= 0.5;
}

static double tent_curve(double offset)
{
    return fmax(0, 1 - fabs(offset));
}

static double sinc(double offset)
{
    return offset == 0 ? 1 : sin(M_PI * offset) / (M_PI * offset);
}

/* Pillow has these two constants as floats. */
static double hamming_curve(double offset)
{
    if (offset == 0)
        return 1;
    return fabs(offset) < 1 ? sinc(offset) * ((double)0.54f + (double)0.46f * cos(M_PI * offset))
                            : 0;
}

/* Keys's, with a = -1/2. */
static double cubic_curve(double offset)
{
    double distance = fabs(offset);

    if (distance < 1)
        return (1.5 * distance - 2.5) * distance * distance + 1;
    return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * -0.5 : 0;
}

static double lanczos_curve(double offset)
{
    return fabs(offset) < 3 ? sinc(offset) * sinc(offset / 3) : 0;
}

static const picture_filter picture_filters[] = {
    [0] = {tent_curve, 1},
    [INGOT_FILTER_BILINEAR] = {tent_curve, 1},
    [INGOT_FILTER_BICUBIC] = {cubic_curve, 2},
    [INGOT_FILTER_NEAREST] = {NULL, 0},
    [INGOT_FILTER_LANCZOS] = {lanczos_curve, 3},
    [INGOT_FILTER_BOX] = {box_curve, 0.5},
    [INGOT_FILTER_HAMMING] = {hamming_curve, 1},
};

/* The curve is widened by `stretch` when a picture shrinks, so that every pixel counts. */
static void weigh_taps(const picture_filter *filter, double center, double stretch, size_t length,
                       filter_taps *taps)
{
    double total = 0;

    if (!filter->curve) {
        *taps = (filter_taps){size_min((size_t)center, length - 1), 1, taps->weights};
        taps->weights[0] = 1 << WEIGHT_BITS;
        return;
    }
    taps->first = (size_t)fmax(0, center - filter->reach * stretch + 0.5);
    taps->count = size_min((size_t)(center + filter->reach * stretch + 0.5), length) - taps->first;

    double shrink = 1 / stretch;
    for (size_t i = 0; i < taps->count; i++)
        total += filter->curve(((double)(taps->first + i) - center + 0.5) * shrink);
    for (size_t i = 0; i < taps->count && total != 0; i++) {
        double weight = filter->curve(((double)(taps->first + i) - center + 0.5) * shrink) / total;
        taps->weights[i] = (int32_t)lround(weight * (1 << WEIGHT_BITS));
    }
}

/* The resized pixels that come before the first that is kept; negative for padding. */
static int64_t crop_offset(side_plan side, uint32_t rounding)
{
    double margin = ((double)side.resized - (double)side.kept) / 2;

    if (rounding != INGOT_CROP_TO_EVEN)
        return (int64_t)floor(margin);
    return (int64_t)(margin < 0 ? ceil(margin) : nearbyint(margin));
}

/* One for each pixel that is kept; those outside the picture have none. NULL without memory. */
static filter_taps *make_taps(arena_call *memory, size_t length, side_plan side,
                              const resample_plan *plan)
{
    const picture_filter *filter = &picture_filters[plan->filter];
    double step = (double)length / (double)side.resized;
    double stretch = fmax(step, 1);
    size_t most = 2 * (size_t)ceil(filter->reach * stretch) + 1;
    int64_t skipped = crop_offset(side, plan->crop_rounding);
    filter_taps *taps = arena_allocate(memory, side.kept, sizeof *taps);
    int32_t *weights = taps ? arena_allocate(memory, side.kept, most * sizeof *weights) : NULL;
    double walked = step / 2;

    /* For nearest, Pillow adds up the steps, and their rounding settles a tie. */
    for (int64_t place = 0; !filter->curve && place < skipped; place++)
        walked += step;
    for (size_t i = 0; weights && i < side.kept; i++) {
        int64_t place = skipped + (int64_t)i;
        taps[i].weights = weights + i * most;
        if (place < 0 || place >= (int64_t)side.resized)
            continue;
        weigh_taps(filter, filter->curve ? ((double)place + 0.5) * step : walked, stretch, length,
                   &taps[i]);
        walked += step;
    }
    return weights ? taps : NULL;
}

/* `line` is a row or a column, with `stride` bytes from pixel to pixel. */
static void blend_pixels(const filter_taps *taps, const uint8_t *line, size_t stride,
                         const uint8_t *padding, uint8_t *result)
{
    int32_t sums[PIXEL_BYTES] = {0};

    if (!taps->count) {
        memcpy(result, padding, PIXEL_BYTES);
        return;
    }
    for (size_t i = 0; i < taps->count; i++)
        for (size_t channel = 0; channel < PIXEL_BYTES; channel++)
            sums[channel] += taps->weights[i] * line[(taps->first + i) * stride + channel];
    for (size_t channel = 0; channel < PIXEL_BYTES; channel++) {
        int32_t rounded = sums[channel] + (1 << (WEIGHT_BITS - 1));
        result[channel] = rounded < 0 ? 0 : (uint8_t)size_min((size_t)rounded >> WEIGHT_BITS, 255);
    }
}

/* Finds the rows that any of the taps reach, and counts from the first of those from then on. */
static size_t narrow_to_rows(filter_taps *taps, size_t count, size_t *first)
{
    size_t end = 0;

    *first = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        *first = taps[i].count ? size_min(*first, taps[i].first) : *first;
        end = size_max(end, taps[i].first + taps[i].count);
    }
    for (size_t i = 0; i < count; i++)
        taps[i].first -= taps[i].count ? *first : 0;
    return end - *first;
}

static void multiply_by_opacity(const picture *image)
{
    uint8_t *end = pixel_at(image, image->height, 0);

    for (uint8_t *pixel = image->pixels; pixel < end; pixel += PIXEL_BYTES)
        for (size_t channel = 0; channel < OPACITY; channel++)
            pixel[channel] = (uint8_t)((pixel[channel] * pixel[OPACITY] + 127) / UINT8_MAX);
}

static void divide_by_opacity(const picture *image)
{
    uint8_t *end = pixel_at(image, image->height, 0);

    for (uint8_t *pixel = image->pixels; pixel < end; pixel += PIXEL_BYTES)
        for (size_t channel = 0; channel < OPACITY && pixel[OPACITY]; channel++)
            pixel[channel] =
                (uint8_t)size_min((size_t)pixel[channel] * UINT8_MAX / pixel[OPACITY], UINT8_MAX);
}

static ingot_status blend_picture(arena_call *memory, const picture *source,
                                  const resample_plan *plan, picture *result)
{
    filter_taps *across = make_taps(memory, source->width, plan->width, plan);
    filter_taps *down = across ? make_taps(memory, source->height, plan->height, plan) : NULL;
    size_t top = 0;

    if (!down)
        return INGOT_NO_MEMORY;

    picture narrow = {.height = narrow_to_rows(down, plan->height.kept, &top),
                      .width = plan->width.kept};
    *result = (picture){.height = plan->height.kept, .width = plan->width.kept};
    TRY(picture_allocate(memory, &narrow));
    TRY(picture_allocate(memory, result));
    for (size_t y = 0; y < narrow.height; y++)
        for (size_t x = 0; x < narrow.width; x++)
            blend_pixels(&across[x], pixel_at(source, top + y, 0), PIXEL_BYTES, plan->padding,
                         pixel_at(&narrow, y, x));
    for (size_t y = 0; y < result->height; y++)
        for (size_t x = 0; x < result->width; x++)
            blend_pixels(&down[y], pixel_at(&narrow, 0, x), narrow.width * PIXEL_BYTES,
                         plan->padding, pixel_at(result, y, x));
    arena_release_block(memory, narrow.pixels);
    return INGOT_OK;
}

ingot_status picture_resample(arena_call *memory, const picture *source, const resample_plan *plan,
                              picture *result)
{
    bool mixes_pixels =
        plan->filter != INGOT_FILTER_NEAREST &&
        (plan->height.resized != source->height || plan->width.resized != source->width);

    if (plan->has_opacity && mixes_pixels)
        multiply_by_opacity(source);
    TRY(blend_picture(memory, source, plan, result));
    if (plan->has_opacity && mixes_pixels)
        divide_by_opacity(result);
    return INGOT_OK;
}
