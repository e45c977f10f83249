/* Features: the named values that go into a model and come out of it, as it declares them. */
#include "formats/coreml/importer.h"
#include "formats/graph/rewrite.h"

static ingot_type array_type(uint64_t code)
{
    enum { FLOATS = 0x10000, INTEGERS = 0x20000 };

    switch (code) {
    case FLOATS | 16:
        return INGOT_F16;
    case FLOATS | 32:
        return INGOT_F32;
    case FLOATS | 64:
        return INGOT_F64;
    case INTEGERS | 8:
        return INGOT_I8;
    case INTEGERS | 32:
        return INGOT_I32;
    default:
        return INGOT_NO_TYPE;
    }
}

/* With no sizes, or too many, its rank is unknown. */
static tensor_shape read_sizes(pb_bytes message)
{
    pb_scalars sizes = pb_scalars_of(message, ARRAY_SHAPE, PB_VARINT);
    size_t count = pb_scalar_count(sizes);
    tensor_shape shape = {count && count <= INGOT_MAX_RANK ? 0 : RANK_UNKNOWN, {0}};

    for (uint64_t size = 0; shape.rank >= 0 && pb_next_scalar(&sizes, &size);)
        shape.dims[shape.rank++] = (int64_t)size > 0 ? (int64_t)size : DIM_UNKNOWN;
    return shape;
}

static int64_t size_in_range(pb_bytes range)
{
    uint64_t low = pb_find(range, RANGE_LOW).scalar;

    return (int64_t)low > 0 && low == pb_find(range, RANGE_HIGH).scalar ? (int64_t)low
                                                                        : DIM_UNKNOWN;
}

static tensor_shape array_shape(pb_bytes array)
{
    tensor_shape shape = read_sizes(array);
    pb_bytes listed = pb_find(array, ARRAY_SHAPES).bytes;
    pb_bytes ranges = pb_find(array, ARRAY_RANGES).bytes;
    size_t count = pb_count(ranges, VECTOR_ITEM);
    pb_field item;

    while (pb_next_of(&listed, VECTOR_ITEM, &item)) {
        tensor_shape other = read_sizes(item.bytes);
        shape = shape.rank == RANK_UNKNOWN ? other : shape;
        for (int axis = 0; axis < shape.rank && other.rank == shape.rank; axis++)
            shape.dims[axis] =
                shape.dims[axis] == other.dims[axis] ? other.dims[axis] : DIM_UNKNOWN;
    }
    if (count && count <= INGOT_MAX_RANK)
        for (shape.rank = 0; pb_next_of(&ranges, VECTOR_ITEM, &item);)
            shape.dims[shape.rank++] = size_in_range(item.bytes);
    return shape;
}

/* `field` is IMAGE_WIDTH or IMAGE_HEIGHT, which the lists of flexible sizes number alike. */
static int64_t image_size(pb_bytes image, uint32_t field)
{
    uint64_t size = pb_find(image, field).scalar;
    pb_bytes listed = pb_find(image, IMAGE_SIZES).bytes;
    pb_field ranges = pb_find(image, IMAGE_RANGES);

    for (pb_field item; pb_next_of(&listed, VECTOR_ITEM, &item);)
        size = pb_find(item.bytes, field).scalar == size ? size : 0;
    if (ranges.number)
        return size_in_range(pb_find(ranges.bytes, field).bytes);
    return (int64_t)size > 0 ? (int64_t)size : DIM_UNKNOWN;
}

static void describe_image(coreml_feature *feature)
{
    uint64_t colours = pb_find(feature->details, IMAGE_COLOURS).scalar;
    bool has_colours = colours == COLOURS_RGB || colours == COLOURS_BGR;

    feature->is_bgr = colours == COLOURS_BGR;
    if (has_colours || colours == COLOURS_GRAY || colours == COLOURS_GRAY_HALF)
        feature->type = colours == COLOURS_GRAY_HALF ? INGOT_F16 : INGOT_U8;
    feature->shape =
        (tensor_shape){3,
                       {image_size(feature->details, IMAGE_HEIGHT),
                        image_size(feature->details, IMAGE_WIDTH), has_colours ? 3 : 1}};
}

static tensor_shape usual_shape(const coreml_feature *feature)
{
    tensor_shape shape = feature->shape;
    tensor_shape declared = shape;

    if (feature->kind == FEATURE_IMAGE) {
        declared.dims[0] = (int64_t)pb_find(feature->details, IMAGE_HEIGHT).scalar;
        declared.dims[1] = (int64_t)pb_find(feature->details, IMAGE_WIDTH).scalar;
    } else if (feature->kind == FEATURE_ARRAY || feature->kind == FEATURE_STATE) {
        declared = read_sizes(feature->details);
    }
    for (int axis = 0; axis < shape.rank && declared.rank == shape.rank; axis++)
        if (shape.dims[axis] < 0 && declared.dims[axis] > 0)
            shape.dims[axis] = declared.dims[axis];
    return shape;
}

static coreml_feature read_feature(pb_bytes proto)
{
    pb_bytes type = pb_find(proto, FEATURE_TYPE).bytes;
    coreml_feature feature = {.name = pb_find(proto, FEATURE_NAME).bytes,
                              .description = pb_find(proto, FEATURE_DESCRIPTION).bytes,
                              .is_optional = pb_find(type, FEATURE_IS_OPTIONAL).scalar != 0};

    for (pb_field field; pb_next(&type, &field);) {
        if (field.number <= FEATURE_STATE) {
            feature.kind = (feature_kind)field.number;
            feature.details = field.bytes;
        }
    }
    if (feature.kind == FEATURE_STATE)
        feature.details = pb_find(feature.details, STATE_ARRAY).bytes;
    if (feature.kind == FEATURE_ARRAY || feature.kind == FEATURE_STATE) {
        feature.type = array_type(pb_find(feature.details, ARRAY_TYPE).scalar);
        feature.shape = array_shape(feature.details);
    } else if (feature.kind == FEATURE_IMAGE) {
        describe_image(&feature);
    } else if (feature.kind == FEATURE_INTEGER || feature.kind == FEATURE_DOUBLE) {
        feature.type = feature.kind == FEATURE_INTEGER ? INGOT_I64 : INGOT_F64;
    }
    feature.usual = usual_shape(&feature);
    return feature;
}

static void check_details(model_graph *graph, const coreml_feature *feature)
{
    if (feature->kind == FEATURE_IMAGE)
        EXPECT_FIELDS(graph, "its image type", feature->details, IMAGE_WIDTH, IMAGE_HEIGHT,
                      IMAGE_COLOURS, IMAGE_SIZES, IMAGE_RANGES);
    if (feature->kind == FEATURE_ARRAY || feature->kind == FEATURE_STATE)
        EXPECT_FIELDS(graph, "its array type", feature->details, ARRAY_SHAPE, ARRAY_TYPE,
                      ARRAY_SHAPES, ARRAY_RANGES, ARRAY_INTEGER_DEFAULT, ARRAY_FLOAT_DEFAULT,
                      ARRAY_DOUBLE_DEFAULT);
    if (graph->status != INGOT_OK)
        report_prepend(graph->error, "\"%.*s\": ", PB_SHOW(feature->name));
}

bool next_feature(const coreml_stage *stage, feature_side side, pb_bytes *rest,
                  coreml_feature *feature)
{
    static const uint32_t fields[2][3] = {{INTERFACE_INPUT, INTERFACE_OUTPUT, INTERFACE_STATE},
                                          {SIGNATURE_INPUT, SIGNATURE_OUTPUT, SIGNATURE_STATE}};
    pb_field field;

    if (stage->graph->status != INGOT_OK ||
        !pb_next_of(rest, fields[stage->function.size != 0][side], &field))
        return false;
    *feature = read_feature(field.bytes);
    check_details(stage->graph, feature);
    return stage->graph->status == INGOT_OK;
}

graph_value *feature_default(model_graph *graph, const coreml_feature *feature, double number)
{
    tensor_shape shape = feature->shape;
    pb_bytes rest = feature->kind == FEATURE_ARRAY ? feature->details : (pb_bytes){0};

    for (pb_field field; pb_next(&rest, &field);) {
        if (field.number == ARRAY_INTEGER_DEFAULT)
            number = (int32_t)(uint32_t)field.scalar;
        else if (field.number == ARRAY_FLOAT_DEFAULT)
            number = pb_float(field.scalar);
        else if (field.number == ARRAY_DOUBLE_DEFAULT)
            number = pb_double(field.scalar);
    }
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] < 0)
            shape.dims[axis] = feature->usual.dims[axis] > 0 ? feature->usual.dims[axis] : 1;
    return graph_fold(graph, graph_fill(graph, feature->type, number,
                                        graph_integers(graph, shape.dims, (size_t)shape.rank)));
}

graph_value *refuse_feature(model_graph *graph, const coreml_feature *feature)
{
    static const char *const kinds[FEATURE_STATE + 1] = {[FEATURE_STRING] = "a string",
                                                         [FEATURE_DICTIONARY] = "a dictionary",
                                                         [FEATURE_SEQUENCE] = "a sequence"};

    return GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                      "\"%.*s\" is %s; features must be numbers or images", PB_SHOW(feature->name),
                      kinds[feature->kind] ? kinds[feature->kind] : "of an unknown type or shape");
}
