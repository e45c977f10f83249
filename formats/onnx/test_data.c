/* The .pb files of ONNX's test_data_set folders. */
#include "formats/onnx/importer.h"
#include "formats/onnx/onnx.h"
#include "formats/onnx/schema.h"

static value_list read_tensors(model_graph *graph, pb_bytes proto, uint32_t flags)
{
    size_t count = flags ? pb_count(proto, CONTAINER_TENSOR) : 1;
    graph_value **items = graph_allocate(graph, count, sizeof(graph_value *));
    pb_field element = {.bytes = proto};

    for (size_t i = 0; items && i < count; i++)
        if (!flags || pb_next_of(&proto, CONTAINER_TENSOR, &element))
            items[i] = onnx_tensor(graph, element.bytes);
    return (value_list){items, items ? count : 0};
}

value_list onnx_read_test_data(model_graph *graph, const void *data, size_t bytes, uint32_t flags)
{
    bool is_damaged = false;
    pb_bytes proto = {data, bytes, &is_damaged};
    pb_field sequence = pb_find(proto, CONTAINER_SEQUENCE);
    value_list values = {0};

    if (flags & INGOT_PORT_OPTIONAL && sequence.number)
        values = read_tensors(graph, sequence.bytes, flags);
    else if (!(flags & INGOT_PORT_OPTIONAL) || pb_count(proto, CONTAINER_TENSOR))
        values = read_tensors(graph, proto, flags);
    if (is_damaged)
        graph->status = FAIL(graph->error, INGOT_BAD_INPUT, "not a whole ONNX .pb file");
    return values;
}
