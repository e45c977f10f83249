/* select_boxes(boxes[B,N,4], scores[B,C,N], most, overlap_limit, score_limit): non-maximum
 * suppression (NMS). For each image and class it lists the boxes that are kept, the best first, and
 * then -1 up to a length of min(most, N). */
#include "runtime/ops/reduction/order.h"

typedef struct {
    float low[2];
    float high[2];
} box_corners;

typedef struct {
    const tensor *scores;
    size_t start;
    const float *limit;
} class_scores;

static ingot_status select_boxes_prepare(op_context *op)
{
    const tensor *boxes = op_required(op, 0);
    const tensor *scores = op_required(op, 1);
    const int64_t *sizes = scores->shape.dims;
    integer_list most;

    for (uint32_t i = 0; i < op->input_count; i++) {
        TRY(op_expect_type(op, op_input(op, i), i == 2 ? INGOT_I64 : INGOT_F32));
        if (i >= 2)
            TRY(op_expect_count(op, op_input(op, i), 1));
    }
    if (boxes->shape.rank == RANK_UNKNOWN || scores->shape.rank == RANK_UNKNOWN)
        return op_output_unknown(op, INGOT_I64, 3);
    if (boxes->shape.rank != 3 || scores->shape.rank != 3 ||
        !dims_may_match(boxes->shape.dims[0], sizes[0]) ||
        !dims_may_match(boxes->shape.dims[1], sizes[2]) || !dims_may_match(boxes->shape.dims[2], 4))
        return OP_FAIL(op, "expected boxes [B,N,4] and scores [B,C,N], got %s and %s",
                       tensor_label(boxes).text, tensor_label(scores).text);
    TRY(op_integers(op, 2, &most));

    tensor_shape shape = scores->shape;
    if (most.count != 1 || dim_is_symbol(most.values[0]) || sizes[2] < 0)
        shape.dims[2] = DIM_UNKNOWN;
    else if (most.values[0] < sizes[2])
        shape.dims[2] = most.values[0] < 0 ? 0 : most.values[0];
    TRY(op_set_output(op, 0, INGOT_I64, &shape));
    return op_is_sized(op) ? sort_need_scratch(op, (size_t)sizes[2]) : INGOT_OK;
}

static float lesser_float(float a, float b)
{
    return a < b ? a : b;
}

static float greater_float(float a, float b)
{
    return a > b ? a : b;
}

static box_corners corners_of(const op_context *op, size_t index)
{
    const select_boxes_attributes *attributes = op_attributes(op);
    const float *box = (const float *)op_required(op, 0)->data + 4 * index;
    box_corners corners;

    for (int axis = 0; axis < 2; axis++) {
        float a = box[axis];
        float b = box[axis + 2];
        corners.low[axis] = attributes->is_centered ? a - b / 2 : lesser_float(a, b);
        corners.high[axis] = attributes->is_centered ? a + b / 2 : greater_float(a, b);
    }
    return corners;
}

static float box_area(box_corners box)
{
    return (box.high[0] - box.low[0]) * (box.high[1] - box.low[1]);
}

/* Whether the intersection over union (IoU) is above the limit. */
static bool boxes_overlap(box_corners a, box_corners b, float limit)
{
    float shared = 1;

    for (int axis = 0; axis < 2; axis++) {
        float side =
            lesser_float(a.high[axis], b.high[axis]) - greater_float(a.low[axis], b.low[axis]);
        if (side <= 0)
            return false;
        shared *= side;
    }
    return shared / (box_area(a) + box_area(b) - shared) > limit;
}

static int compare_scores(const void *context, size_t a, size_t b)
{
    const class_scores *line = context;

    return compare_elements(line->scores, line->start + b, line->start + a, -1);
}

static bool score_is_enough(const void *context, size_t box)
{
    const class_scores *line = context;

    return ((const float *)line->scores->data)[line->start + box] > *line->limit;
}

static void select_for_class(const op_context *op, size_t row, size_t *candidates)
{
    const tensor *scores = op_required(op, 1);
    size_t boxes = (size_t)scores->shape.dims[2];
    size_t first_box = row / (size_t)scores->shape.dims[1] * boxes;
    size_t most = (size_t)op_output(op, 0)->shape.dims[2];
    int64_t *y = (int64_t *)op_output(op, 0)->data + row * most;
    float limit = *(const float *)op_required(op, 3)->data;
    class_scores line = {scores, row * boxes, op_input_data(op, 4)};
    item_order order = {&line, boxes, compare_scores, line.limit ? score_is_enough : NULL};
    size_t count = sort_items(op, &order, candidates, boxes);
    size_t kept = 0;

    for (size_t i = 0; i < count && kept < most && !arena_is_cancelled(op->call); i++) {
        box_corners box = corners_of(op, first_box + candidates[i]);
        bool is_hidden = false;
        for (size_t j = 0; j < kept && !is_hidden; j++)
            is_hidden = boxes_overlap(box, corners_of(op, first_box + (size_t)y[j]), limit);
        if (!is_hidden)
            y[kept++] = (int64_t)candidates[i];
    }
    while (kept < most)
        y[kept++] = -1;
}

static void select_boxes_share(const work_share *share)
{
    for (size_t row = share->first; row < share->end; row++)
        select_for_class(share->op, row, op_scratch(share->op, share->lane));
}

static ingot_status select_boxes_run(op_context *op)
{
    const tensor_shape *scores = &op_required(op, 1)->shape;

    op_parallel(op, select_boxes_share, NULL, shape_product(scores, 0, 2),
                32 * (size_t)scores->dims[2]);
    return INGOT_OK;
}

const op_definition op_select_boxes_definition = {select_boxes_prepare, select_boxes_run,
                                                  OP_ANY_RANK, NULL};
