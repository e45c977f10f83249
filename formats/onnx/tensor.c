/* ONNX's element types and tensors. */
#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"
#include "formats/source/constants.h"
#include "formats/source/listing.h"

/* By TensorProto.DataType. */
static const struct {
    ingot_type type;
    const char *refusal;
} element_types[] = {
    [1] = {INGOT_F32, NULL},       [2] = {INGOT_U8, NULL},
    [3] = {INGOT_I8, NULL},        [4] = {INGOT_U16, NULL},
    [5] = {INGOT_I16, NULL},       [6] = {INGOT_I32, NULL},
    [7] = {INGOT_I64, NULL},       [8] = {0, "string"},
    [9] = {INGOT_BOOL, NULL},      [10] = {INGOT_F16, NULL},
    [11] = {INGOT_F64, NULL},      [12] = {INGOT_U32, NULL},
    [13] = {INGOT_U64, NULL},      [14] = {0, "complex64"},
    [15] = {0, "complex128"},      [16] = {INGOT_BF16, NULL},
    [17] = {INGOT_F8E4M3FN, NULL}, [18] = {INGOT_F8E4M3FNUZ, NULL},
    [19] = {INGOT_F8E5M2, NULL},   [20] = {INGOT_F8E5M2FNUZ, NULL},
    [21] = {INGOT_U4, NULL},       [22] = {INGOT_I4, NULL},
    [23] = {INGOT_F4E2M1, NULL},   [24] = {INGOT_F8E8M0, NULL},
    [25] = {INGOT_U2, NULL},       [26] = {INGOT_I2, NULL},
};

ingot_type onnx_element_type(model_graph *graph, uint64_t number)
{
    size_t index = number < COUNT_OF(element_types) ? (size_t)number : 0;

    if (element_types[index].refusal)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "%s tensors are not supported",
                         element_types[index].refusal);
    else if (!element_types[index].type)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "unknown element type %llu",
                         (unsigned long long)number);
    return element_types[index].type;
}

/* Where a tensor without raw data keeps its elements. Short floats are bits among the int32s. */
static pb_scalars typed_field(pb_bytes proto, ingot_type type)
{
    switch (type) {
    case INGOT_F32:
        return pb_scalars_of(proto, TENSOR_FLOATS, PB_FIXED32);
    case INGOT_F64:
        return pb_scalars_of(proto, TENSOR_DOUBLES, PB_FIXED64);
    case INGOT_I64:
        return pb_scalars_of(proto, TENSOR_INT64S, PB_VARINT);
    case INGOT_U32:
    case INGOT_U64:
        return pb_scalars_of(proto, TENSOR_UINT64S, PB_VARINT);
    default:
        return pb_scalars_of(proto, TENSOR_INT32S, PB_VARINT);
    }
}

static pb_bytes external_entry(pb_bytes proto, const char *key)
{
    for (pb_field entry; pb_next_of(&proto, TENSOR_EXTERNAL, &entry);)
        if (pb_is(pb_find(entry.bytes, ENTRY_KEY).bytes, key))
            return pb_find(entry.bytes, ENTRY_VALUE).bytes;
    return (pb_bytes){0};
}

static uint64_t external_number(model_graph *graph, pb_bytes proto, const char *key,
                                uint64_t fallback)
{
    pb_bytes text = external_entry(proto, key);
    uint64_t number = 0;

    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9' || number > UINT64_MAX / 16)
            (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "its external %s, \"%.*s\", is no number", key,
                             PB_SHOW(text));
        number = 10 * number + (uint64_t)(text.data[i] - '0');
    }
    return text.size ? number : fallback;
}

static pb_bytes external_data(model_graph *graph, pb_bytes proto, size_t expected)
{
    pb_bytes location = external_entry(proto, "location");
    const char *name = graph_text(graph, location.data, location.size);
    uint64_t offset = external_number(graph, proto, "offset", 0);
    uint64_t length = external_number(graph, proto, "length", expected);
    const void *data = NULL;
    size_t bytes = 0;

    if (graph->status == INGOT_OK)
        graph->status = graph->host.open_file(graph->host.context, name, &data, &bytes);
    if (length)
        graph_refuse_stand_in(graph, name, (member_bytes){data, bytes});
    if (offset > bytes || length > bytes - offset)
        (void)GRAPH_FAIL(
            graph, INGOT_BAD_MODEL,
            "\"%s\" is too short: it has %zu bytes, and %llu are needed at offset %llu", name,
            bytes, (unsigned long long)length, (unsigned long long)offset);
    if (graph->status != INGOT_OK || !length)
        return (pb_bytes){0};
    return (pb_bytes){(const uint8_t *)data + offset, (size_t)length, NULL};
}

graph_value *onnx_tensor(model_graph *graph, pb_bytes proto)
{
    ingot_type type = onnx_element_type(graph, pb_find(proto, TENSOR_TYPE).scalar);
    pb_scalars dims = pb_scalars_of(proto, TENSOR_DIMS, PB_VARINT);
    pb_field raw = pb_find(proto, TENSOR_RAW);
    tensor_shape shape = {0};
    size_t count = 0;

    for (uint64_t dim = 0; pb_next_scalar(&dims, &dim);) {
        if (shape.rank == INGOT_MAX_RANK)
            return GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "its rank is over the limit of %d",
                              INGOT_MAX_RANK);
        shape.dims[shape.rank++] = (int64_t)dim;
    }
    if (!shape_count(&shape, &count))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s has a negative size or too many elements",
                          describe_tensor(type, &shape).text);
    if (pb_find(proto, TENSOR_IS_EXTERNAL).scalar)
        raw.bytes = external_data(graph, proto, type_bytes(type, count));
    else if (!raw.number)
        return graph_scalars(graph, type, &shape, typed_field(proto, type));
    if (raw.bytes.size != type_bytes(type, count))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s takes %zu bytes, but %zu are given",
                          describe_tensor(type, &shape).text, type_bytes(type, count),
                          raw.bytes.size);
    return graph_borrow(graph, type, &shape, raw.bytes.data);
}
