/* An ML Program's types and constants, which lie in the program or in a file of weights. */
#include <string.h>

#include "formats/coreml/program/program.h"
#include "formats/graph/rewrite.h"
#include "formats/source/constants.h"
#include "formats/source/listing.h"

#define MODEL_FOLDER "@model_path/"
#define BLOB_MARK 0xDEADBEEFu

enum { TYPE_TENSOR = 1, TYPE_LIST, TYPE_STATE = 5, TYPE_INSIDE = 1 };
enum { TENSOR_ELEMENT = 1, TENSOR_RANK, TENSOR_SIZE, SIZE_CONSTANT = 1, CONSTANT_SIZE = 1 };
enum { ELEMENT_STRING = 2 };
enum { BLOB_FILE = 1, BLOB_OFFSET };

/* The start of a record in the file of weights. The rest of its 64 bytes may be garbage. */
typedef struct {
    uint32_t mark;
    uint32_t type;
    uint64_t bytes;
    uint64_t offset;
} blob_record;

/* By DataType. */
static const struct {
    uint8_t type;
    uint8_t bits;
} element_types[] = {
    [1] = {INGOT_BOOL, 8},  [10] = {INGOT_F16, 16},     [11] = {INGOT_F32, 32},
    [12] = {INGOT_F64, 64}, [13] = {INGOT_BF16, 16},    [21] = {INGOT_I8, 8},
    [22] = {INGOT_I16, 16}, [23] = {INGOT_I32, 32},     [24] = {INGOT_I64, 64},
    [25] = {INGOT_I8, 4},   [31] = {INGOT_U8, 8},       [32] = {INGOT_U16, 16},
    [33] = {INGOT_U32, 32}, [34] = {INGOT_U64, 64},     [35] = {INGOT_U8, 4},
    [36] = {INGOT_U8, 2},   [37] = {INGOT_U8, 1},       [38] = {INGOT_U8, 6},
    [39] = {INGOT_U8, 3},   [40] = {INGOT_F8E4M3FN, 8}, [41] = {INGOT_F8E5M2, 8},
};

static ingot_type kept_type(ingot_type type)
{
    if (!type || type_is_float(type))
        return type ? INGOT_F32 : INGOT_NO_TYPE;
    return ingot_type_bits(type) == 8 ? type : INGOT_I64;
}

mil_type mil_read_type(model_graph *graph, pb_bytes type)
{
    pb_field choice = pb_choice(type, TYPE_TENSOR);
    mil_type result = {.is_list = choice.number == TYPE_LIST};

    if (choice.number == TYPE_LIST || choice.number == TYPE_STATE)
        choice = pb_choice(pb_find(choice.bytes, TYPE_INSIDE).bytes, TYPE_TENSOR);
    if (choice.number != TYPE_TENSOR)
        return result;

    uint64_t element = pb_find(choice.bytes, TENSOR_ELEMENT).scalar;
    if (element < COUNT_OF(element_types)) {
        result.type = element_types[element].type;
        result.bits = element_types[element].bits;
        result.kept = kept_type(result.type);
    }
    if (!result.type && element != ELEMENT_STRING)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "data type %llu is unknown",
                         (unsigned long long)element);
    if (pb_count(choice.bytes, TENSOR_SIZE) > INGOT_MAX_RANK) {
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "a rank is over the limit of %d",
                         INGOT_MAX_RANK);
        return result;
    }
    for (pb_field dim; pb_next_of(&choice.bytes, TENSOR_SIZE, &dim);) {
        pb_field constant = pb_find(dim.bytes, SIZE_CONSTANT);
        int64_t size = (int64_t)pb_find(constant.bytes, CONSTANT_SIZE).scalar;
        result.shape.dims[result.shape.rank++] = constant.number && size >= 0 ? size : DIM_UNKNOWN;
    }
    return result;
}

static pb_bytes blob_bytes(model_graph *graph, pb_bytes place)
{
    pb_bytes path = pb_find(place, BLOB_FILE).bytes;
    const char *name = graph_text(graph, path.data, path.size);
    uint64_t offset = pb_find(place, BLOB_OFFSET).scalar;
    member_bytes file = {0};
    blob_record record = {0};

    if (strncmp(name, MODEL_FOLDER, strlen(MODEL_FOLDER)) == 0)
        name += strlen(MODEL_FOLDER);
    if (graph->status == INGOT_OK)
        graph->status = graph->host.open_file(graph->host.context, name, &file.data, &file.bytes);
    graph_refuse_stand_in(graph, name, file);

    bool has_record = offset <= file.bytes && sizeof record <= file.bytes - offset;
    if (has_record)
        memcpy(&record, (const char *)file.data + offset, sizeof record);
    if (has_record && record.mark != BLOB_MARK)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                         "\"%s\" is damaged, or another model's: no weights begin at offset %llu",
                         name, (unsigned long long)offset);
    if (!has_record || record.offset > file.bytes || record.bytes > file.bytes - record.offset)
        (void)GRAPH_FAIL(
            graph, INGOT_BAD_MODEL,
            "\"%s\" is too short: its %zu bytes do not hold the weights at offset %llu", name,
            file.bytes, (unsigned long long)offset);
    if (graph->status != INGOT_OK)
        return (pb_bytes){0};
    return (pb_bytes){(const uint8_t *)file.data + record.offset, (size_t)record.bytes, NULL};
}

static graph_value *from_bytes(model_graph *graph, const mil_type *type, pb_bytes bytes)
{
    if (type->bits >= 8)
        return graph_borrow_bytes(graph, type->type, &type->shape, bytes);
    return graph_unpack_bits(graph, (bit_coding){type->bits, type->type == INGOT_I8, false},
                             &type->shape, bytes);
}

static pb_field elements_of(pb_bytes value)
{
    return pb_choice(pb_find(pb_find(value, VALUE_IMMEDIATE).bytes, IMMEDIATE_TENSOR).bytes,
                     ELEMENTS_FLOAT);
}

static graph_value *from_elements(model_graph *graph, const mil_type *type, pb_field elements)
{
    pb_scalars scalars = pb_scalars_of(elements.bytes, VECTOR_ITEM, PB_VARINT);

    if (elements.number == ELEMENTS_BYTES)
        return from_bytes(graph, type, pb_find(elements.bytes, VECTOR_ITEM).bytes);
    if (elements.number != ELEMENTS_FLOAT && elements.number != ELEMENTS_DOUBLE)
        return graph_scalars(graph, INGOT_I64, &type->shape, scalars);
    scalars.kind = elements.number == ELEMENTS_FLOAT ? PB_FIXED32 : PB_FIXED64;
    return graph_scalars(graph, elements.number == ELEMENTS_FLOAT ? INGOT_F32 : INGOT_F64,
                         &type->shape, scalars);
}

graph_value *mil_read_value(model_graph *graph, pb_bytes value)
{
    mil_type type = mil_read_type(graph, pb_find(value, VALUE_TYPE).bytes);
    pb_field blob = pb_find(value, VALUE_IN_BLOB);

    if (!type.type || type.is_list)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "expected a tensor of numbers");

    graph_value *stored = blob.number ? from_bytes(graph, &type, blob_bytes(graph, blob.bytes))
                                      : from_elements(graph, &type, elements_of(value));
    return graph_fold(graph, graph_cast(graph, stored, type.kept));
}

pb_bytes mil_list_items(pb_bytes value)
{
    return pb_find(pb_find(value, VALUE_IMMEDIATE).bytes, IMMEDIATE_LIST).bytes;
}

pb_bytes mil_string_of(pb_bytes value)
{
    pb_field elements = elements_of(value);

    return elements.number == ELEMENTS_STRING ? pb_find(elements.bytes, VECTOR_ITEM).bytes
                                              : (pb_bytes){0};
}
