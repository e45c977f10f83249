#include "formats/source/constants.h"

#include <string.h>

graph_value *graph_scalars(model_graph *graph, ingot_type type, const tensor_shape *shape,
                           pb_scalars scalars)
{
    size_t bytes = type_bytes(type, 1); /* elements under 8 bits come a byte at a time */
    size_t count = 0;

    if (!shape_count(shape, &count))
        return graph_constant(graph, type, shape, LAYOUT_ROWS); /* which tells why not */
    count = type_bytes(type, count) / size_max(bytes, 1);

    pb_bytes packed = pb_find(scalars.rest, scalars.number).bytes;
    if (type == INGOT_F32 && scalars.kind == PB_FIXED32 && count && packed.size == count * bytes &&
        pb_count(scalars.rest, scalars.number) == 1)
        return graph_borrow(graph, type, shape, packed.data);
    /* Counting first keeps a small file from claiming much memory. */
    if (pb_scalar_count(scalars) != count)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s has %zu elements, but %zu are given",
                          describe_tensor(type, shape).text, count, pb_scalar_count(scalars));

    graph_value *value = graph_constant(graph, type, shape, LAYOUT_ROWS);
    char *next = value->block;
    for (uint64_t scalar = 0; next && pb_next_scalar(&scalars, &scalar); next += bytes)
        memcpy(next, &scalar, bytes);
    return value;
}

graph_value *graph_scalar_vector(model_graph *graph, ingot_type type, pb_scalars scalars)
{
    return graph_scalars(graph, type, &(tensor_shape){1, {(int64_t)pb_scalar_count(scalars)}},
                         scalars);
}

static bool has_right_size(model_graph *graph, ingot_type type, uint32_t bits,
                           const tensor_shape *shape, size_t bytes)
{
    size_t count = 0;

    if (shape_count(shape, &count) && count / 8 * bits + divide_up(count % 8 * bits, 8) == bytes)
        return true;
    (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%zu bytes do not hold %s, of %u bits each", bytes,
                     describe_tensor(type, shape).text, (unsigned)bits);
    return false;
}

static uint8_t element_at(bit_coding coding, pb_bytes stream, size_t index)
{
    size_t at = index * coding.bits / 8;
    unsigned skipped = (unsigned)(index * coding.bits % 8);
    unsigned first = stream.data[at];
    unsigned second = at + 1 < stream.size ? stream.data[at + 1] : 0;
    unsigned bits = coding.high_bits_first ? (first << 8 | second) >> (16 - skipped - coding.bits)
                                           : (second << 8 | first) >> skipped;
    unsigned sign = coding.is_signed ? 1u << (coding.bits - 1) : 0;

    return (uint8_t)(((bits & ((1u << coding.bits) - 1)) ^ sign) - sign);
}

graph_value *graph_unpack_bits(model_graph *graph, bit_coding coding, const tensor_shape *shape,
                               pb_bytes stream)
{
    ingot_type type = coding.is_signed ? INGOT_I8 : INGOT_U8;

    if (coding.bits < 1 || coding.bits > 8)
        return GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "elements cannot have %u bits",
                          (unsigned)coding.bits);
    if (!has_right_size(graph, type, coding.bits, shape, stream.size))
        return &graph->broken;

    graph_value *value = graph_constant(graph, type, shape, LAYOUT_ROWS);
    uint8_t *bytes = value->block;
    for (size_t i = 0, count = shape_product(shape, 0, shape->rank); bytes && i < count; i++)
        bytes[i] = element_at(coding, stream, i);
    return value;
}

graph_value *graph_borrow_bytes(model_graph *graph, ingot_type type, const tensor_shape *shape,
                                pb_bytes bytes)
{
    if (!has_right_size(graph, type, ingot_type_bits(type), shape, bytes.size))
        return &graph->broken;
    return graph_borrow(graph, type, shape, bytes.size ? bytes.data : NULL);
}
