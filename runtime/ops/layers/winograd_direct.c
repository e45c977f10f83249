/* The tiles that Winograd's transforms would get wrong; see WINOGRAD_MOST_CONTRAST. They are
 * convolved directly, with filters that are recovered from their values at the points. */
#include <math.h>
#include <string.h>

#include "runtime/ops/layers/winograd.h"

bool winograd_patch_is_zero(const winograd_patch *patch, const float *zeros)
{
    for (size_t i = 0; i < patch->side + 2; i++)
        for (size_t j = 0; j < patch->side + 2; j++)
            if (memcmp((const void *)patch->pixels[i][j], (const void *)zeros,
                       patch->channels * sizeof(float)) != 0)
                return false;
    return true;
}

bool winograd_windows_are_level(const op_context *op, const winograd_patch *patch, size_t rows,
                                size_t columns)
{
    float energies[WINOGRAD_MOST_PATCH][WINOGRAD_MOST_PATCH] = {{0}};
    float whole = 0;
    float least = INFINITY;

    for (size_t i = 0; i < patch->side + 2; i++) {
        for (size_t j = 0; j < patch->side + 2; j++) {
            const float *pixel = patch->pixels[i][j];
            energies[i][j] = op_kernels(op)->dot_f32(pixel, pixel, patch->channels);
            whole += energies[i][j];
        }
    }
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            float window = 0;
            for (size_t row = i; row < i + FILTER_SIDE; row++)
                window += energies[row][j] + energies[row][j + 1] + energies[row][j + 2];
            least = window < least ? window : least;
        }
    }
    return winograd_is_level(whole, least);
}

/* Along one axis, a tap is a factor times the filter's value at one point, or times the difference
 * of its values at that and the next. A tap of 0 so comes back as exactly 0. */
typedef struct {
    size_t point;
    size_t count;
    float factor;
} tap_formula;

static tap_formula formula_for(size_t side, size_t tap)
{
    const float near = WINOGRAD_NEAR;
    const float far = WINOGRAD_FAR;

    if (tap == 0)
        return (tap_formula){0, 1, side == 2 ? -1 : near * near * far * far};
    if (tap == 1)
        return (tap_formula){1, 2, side == 2 ? 1 : near * (near * near - far * far)};
    return (tap_formula){side + 1, 1, 1};
}

/* `panel` is that of the first point. */
static void recover_tap(const op_context *op, const winograd_layer *layer, const float *panel,
                        size_t tap, float *weights)
{
    tap_formula down = formula_for(layer->side, tap / FILTER_SIDE);
    tap_formula across = formula_for(layer->side, tap % FILTER_SIDE);
    size_t point_weights = round_up(layer->outputs, PANEL_WIDTH) * layer->inputs;
    size_t count = layer->inputs * PANEL_WIDTH;
    float factor = down.factor * across.factor;

    memset(weights, 0, count * sizeof(float));
    for (size_t i = 0; i < down.count; i++) {
        for (size_t j = 0; j < across.count; j++) {
            size_t point = (down.point + i) * (layer->side + 2) + across.point + j;
            op_kernels(op)->add_row_f32(ROW_F32, panel + point * point_weights, i == j ? 1 : -1,
                                        weights, count);
        }
    }
    op_kernels(op)->arithmetic_f32(ARITHMETIC_MULTIPLY, (operand_f32){weights, false},
                                   (operand_f32){&factor, true}, weights, count);
}

/* One GEMM serves a whole tile, by running on past the end of each of its rows. */
void winograd_sum_directly(const work_share *share)
{
    const op_context *op = share->op;
    const tile_batch *batch = share->job;
    const winograd_layer *layer = batch->layer;
    const float *panels = op_input_data(op, LAYER_WEIGHTS);
    float *scratch = op_scratch(op, share->lane);
    size_t size = layer->side + 2;
    gemm_block block = {.rows = layer->side * size - 2,
                        .depth = layer->inputs,
                        .a_stride = layer->input_stride,
                        .b = scratch + layer->tap_scratch,
                        .panel_stride = layer->inputs * PANEL_WIDTH,
                        .c_stride = layer->sum_stride,
                        .low = -INFINITY,
                        .high = INFINITY,
                        .scratch = scratch + layer->kernel_scratch};

    for (size_t panel = share->first; panel < share->end; panel++) {
        block.columns = size_min(layer->outputs - panel * PANEL_WIDTH, PANEL_WIDTH);
        for (size_t tap = 0; tap < (size_t)FILTER_SIDE * FILTER_SIDE; tap++) {
            size_t pixel = tap / FILTER_SIDE * size + tap % FILTER_SIDE;
            recover_tap(op, layer, panels + panel * block.panel_stride, tap,
                        scratch + layer->tap_scratch);
            block.resume = tap > 0;
            for (size_t tile = 0; tile < batch->count; tile++) {
                block.a = batch->points + pixel * layer->input_stride + tile * layer->inputs;
                block.c = batch->sums + tile * layer->outputs + panel * PANEL_WIDTH;
                if (batch->is_direct[tile])
                    op_kernels(op)->gemm_f32(&block);
            }
        }
    }
}

void winograd_finish_directly(const winograd_tile *tile)
{
    for (size_t i = 0; i < tile->side; i++) {
        for (size_t j = 0; j < tile->side; j++) {
            const float *sums = tile->points + (i * (tile->side + 2) + j) * tile->point_stride;
            for (size_t channel = 0; channel < tile->channels; channel++)
                winograd_store(tile, i, j, channel, sums[channel]);
        }
    }
}
