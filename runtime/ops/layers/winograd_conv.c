/* winograd_conv(x, weights, bias, residual): a 3x3 convolution with strides of 1, in NHWC. The
 * weights are panels [points, outputs, inputs], of the filters at the 16 or 36 points of a patch.
 *
 * Tiles go through in batches: the input transform from patches to points, one GEMM for each point,
 * and the output transform back to pixels. Threads take a batch each, and share each step of any
 * that are left. A tile whose patch has too much contrast goes through winograd_direct.c
 * instead. */
#include <math.h>
#include <string.h>

#include "runtime/ops/layers/epilogue.h"
#include "runtime/ops/layers/winograd.h"

enum {
    ROW_MULTIPLE = 6,
    FEWEST_TILES = 4 * ROW_MULTIPLE, /* in a batch: fewer would wait for the weights */
    BATCH_BYTES = 320 << 10,         /* of points and sums, to stay in the L2 cache */
};

/* An odd number of cache lines, so that a tile's points do not compete for one set of the cache. */
static size_t point_stride(const winograd_layer *layer, size_t channels)
{
    return (divide_up(layer->batch_tiles * channels, PANEL_WIDTH) | 1) * PANEL_WIDTH;
}

static size_t pixel_floats(const winograd_layer *layer)
{
    return round_up(size_max(layer->inputs, layer->outputs), PANEL_WIDTH);
}

/* A thread's scratch memory has a pixel of zeros, a pixel to take what falls outside the output, a
 * batch's points and sums, the kernel's own memory, a panel of taps, and a batch's flags. */
static void lay_out_scratch(const op_context *op, winograd_layer *layer)
{
    layer->input_stride = point_stride(layer, layer->inputs);
    layer->sum_stride = point_stride(layer, layer->outputs);
    layer->kernel_scratch =
        2 * pixel_floats(layer) + layer->points * (layer->input_stride + layer->sum_stride);
    layer->tap_scratch =
        layer->kernel_scratch + layer->inputs * op_kernels(op)->gemm_scratch_columns;
}

static size_t floats_before_flags(const winograd_layer *layer)
{
    return layer->tap_scratch + layer->inputs * PANEL_WIDTH;
}

static float *waste_pixel(const op_context *op, const winograd_layer *layer, uint32_t lane)
{
    return (float *)op_scratch(op, lane) + pixel_floats(layer);
}

static tile_batch start_batch(const op_context *op, const winograd_layer *layer, size_t index,
                              uint32_t lane)
{
    tile_batch batch = {layer, index * layer->batch_tiles, .zeros = op_scratch(op, lane)};

    batch.count = size_min(layer->batch_tiles, layer->tiles - batch.first);
    batch.points = batch.zeros + 2 * pixel_floats(layer);
    batch.sums = batch.points + layer->points * layer->input_stride;
    batch.is_direct = (bool *)(batch.zeros + floats_before_flags(layer));
    memset(batch.zeros, 0, layer->inputs * sizeof(float));
    return batch;
}

typedef struct {
    size_t image;
    int64_t top;
    int64_t left;
} tile_corner;

static tile_corner corner_of(const winograd_layer *layer, size_t tile)
{
    return (tile_corner){tile / layer->tiles_across / layer->tiles_down,
                         (int64_t)(tile / layer->tiles_across % layer->tiles_down * layer->side),
                         (int64_t)(tile % layer->tiles_across * layer->side)};
}

/* A pixel's number in images of that size, or -1 outside them. */
static int64_t pixel_number(tile_corner corner, size_t down, size_t across, int64_t height,
                            int64_t width)
{
    int64_t row = corner.top + (int64_t)down;
    int64_t column = corner.left + (int64_t)across;

    if (row < 0 || row >= height || column < 0 || column >= width)
        return -1;
    return ((int64_t)corner.image * height + row) * width + column;
}

/* Writes a patch's points and returns true, or else writes its pixels in their place. */
static bool transform_if_level(const op_context *op, const tile_batch *batch,
                               const winograd_patch *patch, tile_corner corner)
{
    const winograd_layer *layer = batch->layer;
    size_t rows = (size_t)(layer->window.axes[WINDOW_DOWN].output - corner.top);
    size_t columns = (size_t)(layer->window.axes[WINDOW_ACROSS].output - corner.left);
    size_t size = layer->side + 2;

    if (op_kernels(op)->winograd_input(patch) || winograd_patch_is_zero(patch, batch->zeros) ||
        winograd_windows_are_level(op, patch, size_min(rows, layer->side),
                                   size_min(columns, layer->side)))
        return true;
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            memcpy(patch->points + (i * size + j) * patch->point_stride, patch->pixels[i][j],
                   layer->inputs * sizeof(float));
    return false;
}

static void patches_to_points(const work_share *share)
{
    const tile_batch *batch = share->job;
    const winograd_layer *layer = batch->layer;
    const window_axis *axes = layer->window.axes;
    const float *x = op_input_data(share->op, LAYER_X);
    winograd_patch patch = {
        .side = layer->side, .channels = layer->inputs, .point_stride = layer->input_stride};

    for (size_t tile = share->first; tile < share->end; tile++) {
        tile_corner corner = corner_of(layer, batch->first + tile);
        tile_corner start = {corner.image, corner.top - axes[WINDOW_DOWN].before,
                             corner.left - axes[WINDOW_ACROSS].before};
        for (size_t i = 0; i < layer->side + 2; i++) {
            for (size_t j = 0; j < layer->side + 2; j++) {
                int64_t pixel =
                    pixel_number(start, i, j, axes[WINDOW_DOWN].input, axes[WINDOW_ACROSS].input);
                patch.pixels[i][j] =
                    pixel < 0 ? batch->zeros : x + (size_t)pixel * layer->window.pixel_stride;
            }
        }
        patch.points = batch->points + tile * layer->inputs;
        batch->is_direct[tile] = !transform_if_level(share->op, batch, &patch, corner);
    }
}

static void multiply_points(const work_share *share)
{
    const tile_batch *batch = share->job;
    const winograd_layer *layer = batch->layer;
    const float *weights = op_input_data(share->op, LAYER_WEIGHTS);
    size_t point_weights = round_up(layer->outputs, PANEL_WIDTH) * layer->inputs;
    gemm_block block = {.rows = batch->count,
                        .columns = layer->outputs,
                        .depth = layer->inputs,
                        .a_stride = layer->inputs,
                        .panel_stride = layer->inputs * PANEL_WIDTH,
                        .c_stride = layer->outputs,
                        .low = -INFINITY,
                        .high = INFINITY,
                        .scratch =
                            (float *)op_scratch(share->op, share->lane) + layer->kernel_scratch};

    for (size_t point = share->first; point < share->end; point++) {
        block.a = batch->points + point * layer->input_stride;
        block.b = weights + point * point_weights;
        block.b_after = point + 1 < layer->points ? weights + (point + 1) * point_weights : weights;
        block.c = batch->sums + point * layer->sum_stride;
        op_kernels(share->op)->gemm_f32(&block);
    }
}

/* Ends the epilogue for some tiles that lie side by side. */
static void finish_tiles(const op_context *op, const winograd_layer *layer,
                         const layer_epilogue *epilogue, index_range tiles)
{
    int64_t height = layer->window.axes[WINDOW_DOWN].output;
    int64_t width = layer->window.axes[WINDOW_ACROSS].output;
    tile_corner corner = corner_of(layer, tiles.first);
    size_t pixels = size_min(tiles.count * layer->side, (size_t)(width - corner.left));
    size_t stride = tensor_row_stride(op_output(op, 0));
    float *y = op_output(op, 0)->data;

    for (size_t i = 0; i < size_min(layer->side, (size_t)(height - corner.top)); i++)
        epilogue_finish(op, epilogue,
                        y + (size_t)pixel_number(corner, i, 0, height, width) * stride, stride,
                        pixels, (index_range){0, layer->outputs});
}

static void sums_to_pixels(const work_share *share)
{
    const op_context *op = share->op;
    const tile_batch *batch = share->job;
    const winograd_layer *layer = batch->layer;
    const window_axis *axes = layer->window.axes;
    const float *residual = op_input_data(op, LAYER_RESIDUAL);
    float *y = op_output(op, 0)->data;
    float *waste = memset(waste_pixel(op, layer, share->lane), 0, layer->outputs * sizeof(float));
    const conv_attributes *attributes = op_attributes(op);
    layer_epilogue epilogue = epilogue_of(&attributes->epilogue, op_input(op, LAYER_PROGRAM));
    index_range unfinished = {batch->first + share->first, 0};
    winograd_tile tile = {.side = layer->side,
                          .channels = layer->outputs,
                          .point_stride = layer->sum_stride,
                          .bias = op_input_data(op, LAYER_BIAS),
                          .low = epilogue.low,
                          .high = epilogue.high};

    for (size_t index = share->first; index < share->end; index++) {
        tile_corner corner = corner_of(layer, batch->first + index);
        for (size_t i = 0; i < layer->side; i++) {
            for (size_t j = 0; j < layer->side; j++) {
                int64_t pixel = pixel_number(corner, i, j, axes[WINDOW_DOWN].output,
                                             axes[WINDOW_ACROSS].output);
                size_t offset = (size_t)pixel * tensor_row_stride(op_output(op, 0));
                tile.pixels[i][j] = pixel < 0 ? waste : y + offset;
                tile.residuals[i][j] = !residual ? NULL : pixel < 0 ? waste : residual + offset;
            }
        }
        tile.points = batch->sums + index * layer->outputs;
        (batch->is_direct[index] ? winograd_finish_directly
                                 : op_kernels(op)->winograd_output)(&tile);
        size_t next = unfinished.first + ++unfinished.count;
        if ((epilogue.activation || epilogue.program) &&
            (index + 1 == share->end || next % layer->tiles_across == 0)) {
            finish_tiles(op, layer, &epilogue, unfinished);
            unfinished = (index_range){next, 0};
        }
    }
}

/* Those of the output channels, if any tile is direct; otherwise 0. */
static size_t direct_panels(const tile_batch *batch)
{
    return memchr(batch->is_direct, true, batch->count)
               ? divide_up(batch->layer->outputs, PANEL_WIDTH)
               : 0;
}

static void do_batches(const work_share *share)
{
    const winograd_layer *layer = share->job;

    for (size_t index = share->first; index < share->end; index++) {
        tile_batch batch = start_batch(share->op, layer, index, share->lane);
        patches_to_points(&(work_share){share->op, &batch, 0, batch.count, share->lane});
        multiply_points(&(work_share){share->op, &batch, 0, layer->points, share->lane});
        winograd_sum_directly(
            &(work_share){share->op, &batch, 0, direct_panels(&batch), share->lane});
        sums_to_pixels(&(work_share){share->op, &batch, 0, batch.count, share->lane});
    }
}

static void share_batch(const op_context *op, const winograd_layer *layer, size_t index)
{
    tile_batch batch = start_batch(op, layer, index, 0);

    op_parallel(op, patches_to_points, &batch, batch.count, 4 * layer->points * layer->inputs);
    op_parallel(op, multiply_points, &batch, layer->points,
                batch.count * layer->inputs * layer->outputs / 4);
    op_parallel(op, winograd_sum_directly, &batch, direct_panels(&batch), SIZE_MAX);
    op_parallel(op, sums_to_pixels, &batch, batch.count, 4 * layer->points * layer->outputs);
}

static ingot_status measure_winograd(op_context *op, winograd_layer *layer)
{
    const conv_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, LAYER_X);
    const tensor *weights = op_required(op, LAYER_WEIGHTS);
    const window_axis *axes = layer->window.axes;
    const int64_t *dims = weights->shape.dims;

    if (x->shape.rank != 4 || weights->shape.rank != 3 || weights->layout != LAYOUT_PANELS ||
        weights->type != INGOT_F32 || !weights->count || (dims[0] != 16 && dims[0] != 36) ||
        !dims_may_match(x->shape.dims[3], dims[2]))
        return OP_FAIL(op, "%s, channels last, does not suit the weights %s", tensor_label(x).text,
                       tensor_label(weights).text);
    TRY(window_measure(op, &attributes->window, (const int64_t[]){FILTER_SIDE, FILTER_SIDE},
                       &layer->window));
    if (axes[WINDOW_DOWN].stride != 1 || axes[WINDOW_ACROSS].stride != 1 ||
        axes[WINDOW_DOWN].dilation != 1 || axes[WINDOW_ACROSS].dilation != 1)
        return OP_FAIL(op, "the strides and dilations must be 1");
    layer->side = dims[0] == 16 ? 2 : 4;
    layer->points = (size_t)dims[0];
    layer->outputs = (size_t)dims[1];
    layer->inputs = (size_t)dims[2];
    return INGOT_OK;
}

/* For an output that is not empty. The batches do not depend on the threads. */
static void count_tiles(const op_context *op, winograd_layer *layer)
{
    size_t tile_bytes = layer->points * (layer->inputs + layer->outputs) * sizeof(float);
    size_t usual = size_max(BATCH_BYTES / tile_bytes, FEWEST_TILES);

    layer->tiles_down = divide_up((size_t)layer->window.axes[WINDOW_DOWN].output, layer->side);
    layer->tiles_across = divide_up((size_t)layer->window.axes[WINDOW_ACROSS].output, layer->side);
    layer->tiles =
        (size_t)op_output(op, 0)->shape.dims[0] * layer->tiles_down * layer->tiles_across;
    layer->batch_tiles = divide_up(layer->tiles, size_max(layer->tiles / usual, 1));
    lay_out_scratch(op, layer);
}

static ingot_status winograd_prepare(op_context *op)
{
    const conv_attributes *attributes = op_attributes(op);
    winograd_layer layer;

    TRY(measure_winograd(op, &layer));
    TRY(window_set_output(op, &layer.window, (int64_t)layer.outputs));
    op->writes_strided = true;
    TRY(epilogue_check(op, &attributes->epilogue));
    if (!op_is_sized(op))
        return INGOT_OK;
    count_tiles(op, &layer);
    return op_need_scratch(op, floats_before_flags(&layer) * sizeof(float) + layer.batch_tiles);
}

static ingot_status winograd_run(op_context *op)
{
    winograd_layer layer;

    TRY(measure_winograd(op, &layer));
    count_tiles(op, &layer);

    size_t batches = divide_up(layer.tiles, layer.batch_tiles);
    size_t whole = op->threads == 1 ? batches : batches - batches % op->threads;
    op_parallel(op, do_batches, &layer, whole, SIZE_MAX);
    for (size_t index = whole; index < batches; index++)
        share_batch(op, &layer, index);
    return INGOT_OK;
}

const op_definition op_winograd_conv_definition = {
    winograd_prepare, winograd_run, OP_TAKES_PANELS | OP_ADDS_RESIDUAL | OP_FIRST_STRIDED, NULL};
