#include "formats/tflite/model.h"

#include <math.h>
#include <string.h>

#include "formats/tflite/schema.h"

typedef struct {
    tflite_builtin builtin;
    const char *name;
} operator_kind;

typedef struct {
    model_graph *graph;
    fb_file *file;
    fb_vector *buffers;
    size_t buffer_count;
    operator_kind *kinds;
    size_t kind_count;
} model_reader;

#define BUILTIN_NAME(name) #name,
static const char *const builtin_names[] = {BUILTIN_LIST(BUILTIN_NAME)};

#define KNOWN_CUSTOM(name, text) {BUILTIN_##name, text},
static const operator_kind known_customs[] = {KNOWN_CUSTOM_LIST(KNOWN_CUSTOM)};

/* By the schema's numbers. The gaps are strings, complex numbers and variants. */
static const ingot_type element_types[] = {
    INGOT_F32,  INGOT_F16, INGOT_I32, INGOT_U8,       INGOT_I64,   0,
    INGOT_BOOL, INGOT_I16, 0,         INGOT_I8,       INGOT_F64,   0,
    INGOT_U64,  INGOT_I32, 0,         INGOT_U32,      INGOT_U16,   INGOT_I4,
    INGOT_BF16, INGOT_I2,  INGOT_U4,  INGOT_F8E4M3FN, INGOT_F8E5M2};

static bool is_sound(const model_reader *reader)
{
    return reader->graph->status == INGOT_OK && !reader->file->is_damaged;
}

static bool check_index(model_reader *reader, const char *what, int64_t index, size_t count)
{
    if (index < 0 || (uint64_t)index >= count)
        (void)GRAPH_FAIL(reader->graph, INGOT_BAD_MODEL, "it refers to %s %lld of %zu", what,
                         (long long)index, count);
    return is_sound(reader);
}

static const char *text_of(model_reader *reader, fb_table table, unsigned field)
{
    fb_vector text = fb_vector_of(table, field, 1);

    return graph_text(reader->graph, text.data, text.count);
}

/* A file over 2 GB has such bytes after its tables, and their size in the field after the offset.
 * An offset of 1 is a placeholder. */
static fb_vector bytes_of(model_reader *reader, fb_table table, unsigned field,
                          unsigned offset_field)
{
    uint64_t offset = fb_uint64(table, offset_field);

    if (offset > 1)
        return fb_range(reader->file, offset, fb_uint64(table, offset_field + 1));
    return fb_vector_of(table, field, 1);
}

static void read_buffers(model_reader *reader, fb_vector tables)
{
    reader->buffers = graph_allocate(reader->graph, tables.count, sizeof *reader->buffers);
    for (size_t i = 0; i < tables.count && is_sound(reader); i++)
        reader->buffers[reader->buffer_count++] =
            bytes_of(reader, fb_table_at(tables, i), TFL_BUFFER_DATA, TFL_BUFFER_OFFSET);
}

/* Buffer 0 is empty by convention, and need not be there. */
static fb_vector buffer_of(model_reader *reader, fb_table table, unsigned field)
{
    int32_t index = fb_int32(table, field, 0);

    if ((index || reader->buffer_count) &&
        check_index(reader, "buffer", index, reader->buffer_count))
        return reader->buffers[index];
    return (fb_vector){0};
}

static operator_kind read_kind(model_reader *reader, fb_table table)
{
    /* The old field is a byte, which stops at 127; old files leave the new one 0. */
    size_t code = size_max(fb_byte(table, TFL_CODE_OLD_BUILTIN),
                           (uint32_t)fb_int32(table, TFL_CODE_BUILTIN, 0));

    if (code >= COUNT_OF(builtin_names))
        return (operator_kind){BUILTIN_UNKNOWN,
                               graph_numbered_text(reader->graph, "built-in ", (int64_t)code)};
    if (code != BUILTIN_CUSTOM)
        return (operator_kind){(tflite_builtin)code, builtin_names[code]};

    const char *name = text_of(reader, table, TFL_CODE_CUSTOM);
    for (size_t i = 0; i < COUNT_OF(known_customs); i++)
        if (strcmp(name, known_customs[i].name) == 0)
            return known_customs[i];
    return (operator_kind){BUILTIN_CUSTOM, *name ? name : builtin_names[code]};
}

static void read_kinds(model_reader *reader, fb_vector tables)
{
    reader->kinds = graph_allocate(reader->graph, tables.count, sizeof *reader->kinds);
    for (size_t i = 0; i < tables.count && is_sound(reader); i++)
        reader->kinds[reader->kind_count++] = read_kind(reader, fb_table_at(tables, i));
}

static void read_shape(model_reader *reader, fb_table table, tflite_tensor *tensor)
{
    fb_vector sizes = fb_vector_of(table, TFL_TENSOR_SHAPE, sizeof(int32_t));
    fb_vector signature = fb_vector_of(table, TFL_TENSOR_SIGNATURE, sizeof(int32_t));

    if (sizes.count > INGOT_MAX_RANK) {
        (void)GRAPH_FAIL(reader->graph, INGOT_UNSUPPORTED, "rank %zu is over the limit of %d",
                         sizes.count, INGOT_MAX_RANK);
        return;
    }
    tensor->shape.rank = (int)sizes.count;
    for (size_t axis = 0; axis < sizes.count; axis++) {
        int64_t size = fb_signed_at(sizes, axis);
        if (size == -1 || (signature.count == sizes.count && fb_signed_at(signature, axis) == -1))
            tensor->free_axes |= 1u << axis;
        tensor->shape.dims[axis] = size == -1 ? 1 : size;
    }
    if (!shape_count(&tensor->shape, &(size_t){0}))
        (void)GRAPH_FAIL(reader->graph, INGOT_BAD_MODEL,
                         "it has a negative size or too many elements");
}

static bool type_holds(ingot_type type, int64_t number)
{
    int64_t values = (int64_t)1 << size_min(ingot_type_bits(type), 32);
    bool is_unsigned = type == INGOT_U4 || type == INGOT_U8 || type == INGOT_U16;

    return is_unsigned ? number >= 0 && number < values
                       : number >= -values / 2 && number < values / 2;
}

static void check_quantization(model_reader *reader, const tflite_tensor *tensor)
{
    const tflite_quantization *quantization = &tensor->quantization;

    if (quantization->count > 1 &&
        (quantization->axis < 0 || quantization->axis >= tensor->shape.rank ||
         tensor->shape.dims[quantization->axis] != (int64_t)quantization->count))
        (void)GRAPH_FAIL(reader->graph, INGOT_BAD_MODEL, "%zu scales do not fit axis %d of %s",
                         quantization->count, quantization->axis,
                         describe_tensor(tensor->type, &tensor->shape).text);
    for (size_t i = 0; i < quantization->count; i++)
        if (!isfinite(quantization->scales[i]) || quantization->scales[i] < 0)
            (void)GRAPH_FAIL(reader->graph, INGOT_BAD_MODEL, "a scale is negative or not finite");
}

/* A field that a later schema has added may change what the tensor's bytes mean. */
static void note_later_field(model_reader *reader, fb_table table, unsigned known_count,
                             const char *stem, tflite_tensor *tensor)
{
    unsigned field = 0;

    if (fb_find_unknown(table, (1U << known_count) - 1, &field))
        tensor->obstacle = graph_numbered_text(reader->graph, stem, field);
}

static void read_quantization(model_reader *reader, fb_table table, tflite_tensor *tensor)
{
    fb_vector scales = fb_vector_of(table, TFL_QUANTIZATION_SCALES, sizeof(float));
    fb_vector zeros = fb_vector_of(table, TFL_QUANTIZATION_ZERO_POINTS, sizeof(int64_t));

    note_later_field(reader, table, TFL_QUANTIZATION_FIELDS, "sets quantization field ", tensor);
    if (fb_byte(table, TFL_QUANTIZATION_DETAILS_KIND))
        tensor->obstacle = "is quantized by blocks, or in a custom way";
    if (!tensor->type || type_is_float(tensor->type) || tensor->type == INGOT_BOOL ||
        !scales.count || (scales.count == 1 && fb_float_at(scales, 0) == 0))
        return;

    float *scale = graph_allocate(reader->graph, scales.count, sizeof *scale);
    int32_t *zero = graph_allocate(reader->graph, scales.count, sizeof *zero);
    if (!scale || !zero)
        return;
    for (size_t i = 0; i < scales.count; i++) {
        int64_t point = zeros.count ? fb_signed_at(zeros, zeros.count == 1 ? 0 : i) : 0;
        if (!type_holds(tensor->type, point))
            (void)GRAPH_FAIL(reader->graph, INGOT_BAD_MODEL, "%s cannot hold the zero point %lld",
                             ingot_type_name(tensor->type), (long long)point);
        scale[i] = fb_float_at(scales, i);
        zero[i] = (int32_t)point;
    }

    /* Early converters gave a bias the axis of its weights. */
    int axis = tensor->shape.rank > 1 ? fb_int32(table, TFL_QUANTIZATION_AXIS, 0) : 0;
    tensor->quantization =
        (tflite_quantization){scales.count, scale, zero, scales.count > 1 ? axis : 0};
    check_quantization(reader, tensor);
}

static void read_tensor(model_reader *reader, fb_table table, tflite_tensor *tensor)
{
    uint8_t type = fb_byte(table, TFL_TENSOR_TYPE);

    tensor->name = text_of(reader, table, TFL_TENSOR_NAME);
    if (!*tensor->name)
        tensor->name = graph_numbered_text(reader->graph, "tensor_", (int64_t)tensor->index);
    tensor->type = type < COUNT_OF(element_types) ? element_types[type] : INGOT_NO_TYPE;
    tensor->is_variable = fb_byte(table, TFL_TENSOR_IS_VARIABLE);
    tensor->data = buffer_of(reader, table, TFL_TENSOR_BUFFER);
    tensor->sparsity = fb_child(table, TFL_TENSOR_SPARSITY);
    read_shape(reader, table, tensor);
    read_quantization(reader, fb_child(table, TFL_TENSOR_QUANTIZATION), tensor);
    note_later_field(reader, table, TFL_TENSOR_FIELDS, "sets field ", tensor);
    if (fb_int32(table, TFL_TENSOR_EXTERNAL_BUFFER, 0))
        tensor->obstacle = "has its data in another file";
    if (!tensor->type)
        tensor->obstacle = "holds strings, complex numbers, variants or an unknown type";
    if (reader->graph->status != INGOT_OK)
        report_prepend(reader->graph->error, "tensor \"%s\": ", tensor->name);
}

static tflite_tensors tensor_list(model_reader *reader, const tflite_subgraph *subgraph,
                                  fb_table table, unsigned field, bool may_omit)
{
    fb_vector indices = fb_vector_of(table, field, sizeof(int32_t));
    tflite_tensor **items = graph_allocate(reader->graph, indices.count, sizeof(tflite_tensor *));

    for (size_t i = 0; i < indices.count && is_sound(reader); i++) {
        int64_t index = fb_signed_at(indices, i);
        if (!(may_omit && index == -1) &&
            check_index(reader, "tensor", index, subgraph->tensor_count))
            items[i] = &subgraph->tensors[index];
    }
    return (tflite_tensors){items, indices.count};
}

static tflite_operator read_operator(model_reader *reader, const tflite_subgraph *subgraph,
                                     fb_table table)
{
    int32_t kind = fb_int32(table, TFL_OPERATOR_CODE, 0);
    bool is_later = fb_has(table, TFL_OPERATOR_LATER_OPTIONS);

    if (!check_index(reader, "operator code", kind, reader->kind_count))
        return (tflite_operator){0};

    tflite_operator op = {
        .builtin = reader->kinds[kind].builtin, .kind = reader->kinds[kind].name, .table = table};
    op.inputs = tensor_list(reader, subgraph, table, TFL_OPERATOR_INPUTS, true);
    op.outputs = tensor_list(reader, subgraph, table, TFL_OPERATOR_OUTPUTS, false);
    op.options = fb_child(table, is_later ? TFL_OPERATOR_LATER_OPTIONS : TFL_OPERATOR_OPTIONS);
    op.options.asked = graph_allocate(reader->graph, 1, sizeof *op.options.asked);
    op.options_kind = is_later ? TFL_LATER_KINDS + fb_byte(table, TFL_OPERATOR_LATER_OPTIONS_KIND)
                               : fb_byte(table, TFL_OPERATOR_OPTIONS_KIND);
    op.custom_options =
        bytes_of(reader, table, TFL_OPERATOR_CUSTOM_OPTIONS, TFL_OPERATOR_CUSTOM_OFFSET);
    /* TensorFlow has an operator of the same name as MediaPipe's, whose indices are integers. */
    if (op.builtin == BUILTIN_MaxUnpooling2D && is_sound(reader) && op.inputs.count > 1 &&
        op.inputs.items[1] && op.inputs.items[1]->type != INGOT_F32)
        op.builtin = BUILTIN_CUSTOM;
    return op;
}

static void read_subgraph(model_reader *reader, fb_table table, tflite_subgraph *subgraph)
{
    fb_vector tensors = fb_vector_of(table, TFL_SUBGRAPH_TENSORS, FB_TABLE);
    fb_vector operators = fb_vector_of(table, TFL_SUBGRAPH_OPERATORS, FB_TABLE);

    subgraph->tensors = graph_allocate(reader->graph, tensors.count, sizeof(tflite_tensor));
    subgraph->tensor_count = tensors.count;
    for (size_t i = 0; i < tensors.count && is_sound(reader); i++) {
        subgraph->tensors[i].index = i;
        read_tensor(reader, fb_table_at(tensors, i), &subgraph->tensors[i]);
    }
    subgraph->operators = graph_allocate(reader->graph, operators.count, sizeof(tflite_operator));
    subgraph->operator_count = operators.count;
    for (size_t i = 0; i < operators.count && is_sound(reader); i++) {
        subgraph->operators[i] = read_operator(reader, subgraph, fb_table_at(operators, i));
        if (reader->graph->status != INGOT_OK)
            report_prepend(reader->graph->error, "operator %zu: ", i);
    }
    subgraph->inputs = tensor_list(reader, subgraph, table, TFL_SUBGRAPH_INPUTS, false);
    subgraph->outputs = tensor_list(reader, subgraph, table, TFL_SUBGRAPH_OUTPUTS, false);
}

/* The length of a text that may be padded with NULs; 0 if the bytes are something else. */
static size_t printable_length(fb_vector bytes)
{
    while (bytes.count && !bytes.data[bytes.count - 1])
        bytes.count--;
    for (size_t i = 0; i < bytes.count; i++)
        if (bytes.data[i] < ' ' && bytes.data[i] != '\n' && bytes.data[i] != '\t')
            return 0;
    return bytes.count;
}

static void read_metadata(model_reader *reader, fb_table root, tflite_model *model)
{
    fb_vector description = fb_vector_of(root, TFL_MODEL_DESCRIPTION, 1);
    fb_vector entries = fb_vector_of(root, TFL_MODEL_METADATA, FB_TABLE);

    graph_keep_note(reader->graph, "description", description.data, description.count);
    for (size_t i = 0; i < entries.count && is_sound(reader); i++) {
        fb_table entry = fb_table_at(entries, i);
        const char *name = text_of(reader, entry, TFL_METADATA_NAME);
        fb_vector text = buffer_of(reader, entry, TFL_METADATA_BUFFER);
        reader->file->handed_out += text.count; /* entries may share a buffer */
        graph_keep_note(reader->graph, name, text.data, printable_length(text));
        if (strcmp(name, "TFLITE_METADATA") == 0)
            model->metadata = text;
    }
}

tflite_model tflite_read_model(model_graph *graph, fb_file *file)
{
    model_reader reader = {.graph = graph, .file = file};
    fb_table root = fb_root(file);
    int32_t version = fb_int32(root, TFL_MODEL_VERSION, 0);
    fb_vector subgraphs = fb_vector_of(root, TFL_MODEL_SUBGRAPHS, FB_TABLE);

    if (version != TFLITE_VERSION)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "its schema has version %d, not %d", version,
                         TFLITE_VERSION);
    if (!subgraphs.count)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the model has no subgraph");
    read_buffers(&reader, fb_vector_of(root, TFL_MODEL_BUFFERS, FB_TABLE));
    read_kinds(&reader, fb_vector_of(root, TFL_MODEL_CODES, FB_TABLE));

    tflite_model model = {.subgraphs =
                              graph_allocate(graph, subgraphs.count, sizeof(tflite_subgraph)),
                          .subgraph_count = subgraphs.count};
    for (size_t i = 0; i < subgraphs.count && is_sound(&reader); i++)
        read_subgraph(&reader, fb_table_at(subgraphs, i), &model.subgraphs[i]);
    read_metadata(&reader, root, &model);
    if (!is_sound(&reader))
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the file is damaged");
    return graph->status == INGOT_OK ? model : (tflite_model){0};
}
