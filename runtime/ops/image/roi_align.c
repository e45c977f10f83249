/* roi_align(x, boxes, images): pools each box of [batch, height, width, channels] into a grid of
 * bins. A box is left, top, right and bottom, and `images` has its place in the batch. */
#include <math.h>

#include "runtime/ops/image/interpolation.h"

enum { ROI_MOST_SAMPLES = 1024 }; /* along one side of a bin */

/* A box along one axis. */
typedef struct {
    float start;
    float bin;
    float samples;
} roi_side;

/* The two pixels around a sample. Both weights are 0 outside the image. */
typedef struct {
    size_t pixels[2];
    float weights[2];
} roi_taps;

static ingot_status roi_align_prepare(op_context *op)
{
    const roi_align_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    const tensor *boxes = op_required(op, 1);

    TRY(op_expect_type(op, x, INGOT_F32));
    TRY(op_expect_type(op, boxes, INGOT_F32));
    TRY(op_expect_type(op, op_required(op, 2), INGOT_I64));
    if (x->shape.rank != 4 || x->shape.dims[1] == 0 || x->shape.dims[2] == 0 ||
        boxes->shape.rank != 2 || !dims_may_match(boxes->shape.dims[1], 4))
        return OP_FAIL(op, "expected images and boxes, got %s and %s", tensor_label(x).text,
                       tensor_label(boxes).text);
    TRY(op_expect_count(op, op_required(op, 2), boxes->shape.dims[0]));

    tensor_shape shape = {
        4, {boxes->shape.dims[0], attributes->bins[0], attributes->bins[1], x->shape.dims[3]}};
    return op_set_output(op, 0, INGOT_F32, &shape);
}

static roi_side roi_side_of(const op_context *op, size_t box, int axis)
{
    const roi_align_attributes *attributes = op_attributes(op);
    const float *ends = (const float *)op_required(op, 1)->data + 4 * box + 1 - axis;
    float shift = attributes->half_pixel ? 0.5f : 0;
    float start = ends[0] * attributes->scale - shift;
    float length = ends[2] * attributes->scale - shift - start;
    float bin =
        (attributes->half_pixel ? length : fmaxf(length, 1)) / (float)attributes->bins[axis];

    return (roi_side){start, bin,
                      attributes->samples > 0 ? (float)attributes->samples : fmaxf(ceilf(bin), 0)};
}

static roi_taps roi_taps_at(const roi_side *side, size_t bin, int sample, int64_t size)
{
    float place =
        side->start + (float)bin * side->bin + ((float)sample + 0.5f) * side->bin / side->samples;
    size_t last = (size_t)size - 1;

    if (!(place >= -1 && place <= (float)size))
        return (roi_taps){0};
    place = fmaxf(place, 0);

    size_t low = size_min((size_t)place, last);
    float part = low == last ? 0 : place - (float)low;
    return (roi_taps){{low, size_min(low + 1, last)}, {1 - part, part}};
}

/* As ONNX has it, the maximum is over the weighted pixels, not over their sums. */
static void roi_take_sample(const op_context *op, const float *image, const roi_taps *taps,
                            float *y)
{
    const roi_align_attributes *attributes = op_attributes(op);
    const int64_t *dims = op_required(op, 0)->shape.dims;
    size_t channels = (size_t)dims[3];

    for (int corner = 0; corner < 4; corner++) {
        size_t pixel = taps[0].pixels[corner / 2] * (size_t)dims[2] + taps[1].pixels[corner % 2];
        float weight = taps[0].weights[corner / 2] * taps[1].weights[corner % 2];
        if (!attributes->takes_max)
            add_weighted(y, image + pixel * channels, weight, channels);
        for (size_t i = 0; attributes->takes_max && i < channels; i++)
            y[i] = fmaxf(y[i], weight * image[pixel * channels + i]);
    }
}

static void roi_pool_bins(const work_share *share)
{
    const op_context *op = share->op;
    const roi_align_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    const int64_t *images = op_required(op, 2)->data;
    size_t channels = (size_t)x->shape.dims[3];
    size_t rows = (size_t)attributes->bins[0];
    size_t columns = (size_t)attributes->bins[1];

    for (size_t bin = share->first; bin < share->end; bin++) {
        size_t box = bin / columns / rows;
        const float *image =
            (const float *)x->data + (size_t)images[box] * shape_product(&x->shape, 1, 4);
        float *y = (float *)op_output(op, 0)->data + bin * channels;
        roi_side down = roi_side_of(op, box, 0);
        roi_side across = roi_side_of(op, box, 1);
        int count = (int)down.samples * (int)across.samples;

        for (size_t i = 0; i < channels; i++)
            y[i] = attributes->takes_max && count ? -INFINITY : 0;
        for (int i = 0; i < count; i++) {
            roi_taps taps[] = {
                roi_taps_at(&down, bin / columns % rows, i / (int)across.samples, x->shape.dims[1]),
                roi_taps_at(&across, bin % columns, i % (int)across.samples, x->shape.dims[2])};
            roi_take_sample(op, image, taps, y);
        }
        for (size_t i = 0; !attributes->takes_max && count && i < channels; i++)
            y[i] /= (float)count;
    }
}

static ingot_status roi_align_run(op_context *op)
{
    const tensor *x = op_required(op, 0);
    const int64_t *images = op_required(op, 2)->data;
    size_t cost = 4 * (size_t)x->shape.dims[3];
    size_t most = 1;

    for (size_t box = 0; box < op_required(op, 2)->count; box++) {
        float down = roi_side_of(op, box, 0).samples;
        float across = roi_side_of(op, box, 1).samples;
        if (images[box] < 0 || images[box] >= x->shape.dims[0])
            return OP_FAIL(op, "box %zu is on image %lld, of %lld", box, (long long)images[box],
                           (long long)x->shape.dims[0]);
        if (down > ROI_MOST_SAMPLES || across > ROI_MOST_SAMPLES)
            return OP_FAIL(op, "box %zu is over the limit of %d samples along a bin", box,
                           ROI_MOST_SAMPLES);
        most = size_max(most, (size_t)(down * across));
    }
    op_parallel(op, roi_pool_bins, NULL, shape_product(&op_output(op, 0)->shape, 0, 3),
                size_multiply(&cost, most) ? cost : SIZE_MAX);
    return INGOT_OK;
}

const op_definition op_roi_align_definition = {roi_align_prepare, roi_align_run, 0, NULL};
