/* The field numbers are written out here, so that the importer's own are put to the test. */
#include "tests/unit/support/notation.h"

#include <stdlib.h>
#include <string.h>

#include "formats/base/shape.h"

/* ---- Words ----------------------------------------------------------------------------------- */

typedef struct {
    const char *start;
    size_t length;
} word;

static bool skip(const char **text, const char *literal)
{
    *text += strspn(*text, " \n");
    if (strncmp(*text, literal, strlen(literal)) != 0)
        return false;
    *text += strlen(literal);
    return true;
}

static word next_word(const char **text)
{
    skip(text, "");

    word found = {*text, strcspn(*text, " \n,;=()[]{}'")};
    *text += found.length;
    return found;
}

static bool word_is(word found, const char *literal)
{
    return found.length == strlen(literal) && strncmp(found.start, literal, found.length) == 0;
}

static void expect(const char **text, const char *literal)
{
    if (!skip(text, literal))
        ck_abort_msg("expected \"%s\" at \"%.40s\"", literal, *text);
}

/* ---- Tensors --------------------------------------------------------------------------------- */

static ingot_type next_type(const char **text)
{
    word name = next_word(text);
    ingot_type type = 1;

    while (type < INGOT_TYPE_COUNT && !word_is(name, ingot_type_name(type)))
        type++;
    if (type == INGOT_TYPE_COUNT)
        ck_abort_msg("expected a type at \"%.40s\"", name.start);
    expect(text, "[");
    return type;
}

static void store_element(ingot_type type, uint8_t *data, size_t index, const char **text,
                          bool is_random)
{
    size_t width = ingot_type_bits(type);
    void *element = data + index * width / 8;
    word number = is_random ? (word){"0", 1} : next_word(text);
    double real = is_random ? test_random() : strtod(number.start, NULL);

    if (!number.length)
        ck_abort_msg("too few elements at \"%.40s\"", number.start);
    if (type == INGOT_F32)
        *(float *)element = (float)real;
    else if (type == INGOT_F64)
        *(double *)element = real;
    else if (width < 8)
        *(uint8_t *)element |=
            (uint8_t)(((unsigned)(int)real % (1u << width)) << index * width % 8);
    else
        memcpy(element, &(uint64_t){strtoull(number.start, NULL, 0)}, type_bytes(type, 1));
}

ingot_tensor next_tensor(const char **text)
{
    ingot_tensor tensor = {.type = next_type(text)};
    size_t count = 1;

    for (; !skip(text, "]"); skip(text, ",")) {
        tensor.shape[tensor.rank] = strtoll(next_word(text).start, NULL, 10);
        count *= (size_t)tensor.shape[tensor.rank++];
    }
    tensor.bytes = type_bytes(tensor.type, count);

    uint8_t *data = test_allocate(tensor.bytes);
    bool is_random = skip(text, "random");
    for (size_t i = 0; i < count; i++)
        store_element(tensor.type, data, i, text, is_random);
    tensor.data = data;
    if (!skip(text, ";") && **text && **text != '}')
        ck_abort_msg("too many elements at \"%.40s\"", *text);
    return tensor;
}

ingot_tensor tensor_from_text(const char *text)
{
    return next_tensor(&text);
}

/* ---- Protocol buffers ------------------------------------------------------------------------ */

typedef struct {
    uint8_t *data; /* from malloc */
    size_t size;
    size_t capacity;
} message;

static void put_raw(message *to, const void *data, size_t size)
{
    if (!size)
        return;
    if (to->size + size > to->capacity) {
        to->capacity = 2 * (to->size + size);
        to->data = realloc(to->data, to->capacity);
    }
    if (!to->data)
        abort();
    memcpy(to->data + to->size, data, size);
    to->size += size;
}

static void put_varint(message *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_raw(to, &(uint8_t){(uint8_t)(value | 0x80)}, 1);
    put_raw(to, &(uint8_t){(uint8_t)value}, 1);
}

static void put_int(message *to, unsigned field, int64_t value)
{
    put_varint(to, field << 3);
    put_varint(to, (uint64_t)value);
}

static void put_bytes(message *to, unsigned field, const void *data, size_t size)
{
    put_varint(to, field << 3 | 2);
    put_varint(to, size);
    put_raw(to, data, size);
}

static void put_word(message *to, unsigned field, word text)
{
    put_bytes(to, field, text.start, text.length);
}

/* It frees `inner`. */
static void put_message(message *to, unsigned field, message inner)
{
    put_bytes(to, field, inner.data, inner.size);
    free(inner.data);
}

/* ---- ONNX ------------------------------------------------------------------------------------ */

static int onnx_type(ingot_type type)
{
    static const int numbers[INGOT_TYPE_COUNT] = {
        [INGOT_F32] = 1,     [INGOT_U8] = 2,          [INGOT_I8] = 3,
        [INGOT_U16] = 4,     [INGOT_I16] = 5,         [INGOT_I32] = 6,
        [INGOT_I64] = 7,     [INGOT_BOOL] = 9,        [INGOT_F16] = 10,
        [INGOT_F64] = 11,    [INGOT_U32] = 12,        [INGOT_U64] = 13,
        [INGOT_BF16] = 16,   [INGOT_F8E4M3FN] = 17,   [INGOT_F8E4M3FNUZ] = 18,
        [INGOT_F8E5M2] = 19, [INGOT_F8E5M2FNUZ] = 20, [INGOT_U4] = 21,
        [INGOT_I4] = 22,     [INGOT_F4E2M1] = 23,     [INGOT_F8E8M0] = 24,
        [INGOT_U2] = 25,     [INGOT_I2] = 26};

    return numbers[type];
}

static message wrapped(unsigned field, message inner)
{
    message outer = {0};

    put_message(&outer, field, inner);
    return outer;
}

static message type_proto(const char **text)
{
    bool is_optional = skip(text, "optional ");
    bool is_sequence = skip(text, "sequence ");
    message shape = {0};
    message tensor = {0};

    put_int(&tensor, 1, onnx_type(next_type(text)));

    bool has_shape = !skip(text, "...");
    for (; !skip(text, "]"); skip(text, ",")) {
        word size = next_word(text);
        message dim = {0};
        if (*size.start >= '0' && *size.start <= '9')
            put_int(&dim, 1, strtoll(size.start, NULL, 10));
        else if (*size.start != '?')
            put_word(&dim, 2, size);
        put_message(&shape, 1, dim);
    }
    if (has_shape)
        put_message(&tensor, 2, shape);
    else
        free(shape.data);

    message type = wrapped(1, tensor);
    if (is_sequence)
        type = wrapped(4, wrapped(1, type));
    return is_optional ? wrapped(9, wrapped(1, type)) : type;
}

static message value_info(const char **text)
{
    message info = {0};

    put_word(&info, 1, next_word(text));
    if (skip(text, ";"))
        return info;
    put_message(&info, 2, type_proto(text));
    expect(text, ";");
    return info;
}

static void put_listed(message *proto, const ingot_tensor *tensor)
{
    size_t width = type_bytes(tensor->type, 1);
    bool is_wide_unsigned = tensor->type == INGOT_U32 || tensor->type == INGOT_U64;

    if (tensor->type == INGOT_F32 || tensor->type == INGOT_F64) {
        put_bytes(proto, tensor->type == INGOT_F32 ? 4 : 10, tensor->data, tensor->bytes);
        return;
    }
    for (size_t at = 0; at < tensor->bytes; at += width) {
        int64_t bits = 0;
        memcpy(&bits, (const char *)tensor->data + at, width);
        put_int(proto, tensor->type == INGOT_I64 ? 7 : is_wide_unsigned ? 11 : 5, bits);
    }
}

static message tensor_proto(const char **text, word name, bool is_listed)
{
    ingot_tensor tensor = next_tensor(text);
    message proto = {0};

    for (int axis = 0; axis < tensor.rank; axis++)
        put_int(&proto, 1, tensor.shape[axis]);
    put_int(&proto, 2, onnx_type(tensor.type));
    put_word(&proto, 8, name);
    if (is_listed)
        put_listed(&proto, &tensor);
    else
        put_bytes(&proto, 9, tensor.data, tensor.bytes);
    return proto;
}

static message external_proto(const char **text)
{
    static const char *const keys[] = {"location", "offset"};
    message proto = {0};

    put_word(&proto, 8, next_word(text));
    put_int(&proto, 2, onnx_type(next_type(text)));
    for (; !skip(text, "]"); skip(text, ","))
        put_int(&proto, 1, strtoll(next_word(text).start, NULL, 10));
    for (size_t i = 0; !skip(text, ";") && i < COUNT_OF(keys); i++) {
        message entry = {0};
        put_bytes(&entry, 1, keys[i], strlen(keys[i]));
        put_word(&entry, 2, next_word(text));
        put_message(&proto, 13, entry);
    }
    put_int(&proto, 14, 1);
    return proto;
}

/* One number or text, in the field for one or for a list. Returns that field. */
static unsigned put_attribute_item(message *proto, const char **text, bool in_list)
{
    unsigned field = in_list ? 5 : 0;

    if (skip(text, "'")) {
        word string = {*text, strcspn(*text, "'")};
        *text += string.length + 1;
        put_word(proto, field + 4, string);
        return field + 4;
    }

    word number = next_word(text);
    if (!memchr(number.start, '.', number.length)) {
        put_int(proto, field + 3, strtoll(number.start, NULL, 10));
        return field + 3;
    }
    put_varint(proto, (field + 2) << 3 | 5);
    put_raw(proto, &(float){strtof(number.start, NULL)}, sizeof(float));
    return field + 2;
}

/* NOLINTBEGIN(misc-no-recursion): graphs nest */
static void read_statement(const char **text, message *graph);

static message attribute_proto(const char **text)
{
    message proto = {0};
    unsigned field = 8;

    put_word(&proto, 1, next_word(text));
    expect(text, "=");
    if (skip(text, "@")) {
        put_word(&proto, 21, next_word(text));
        return proto;
    }
    if (skip(text, "(")) {
        message graph = {0};
        while (!skip(text, ")"))
            read_statement(text, &graph);
        field = 6;
        put_message(&proto, field, graph);
    } else if (skip(text, "<")) {
        field = 14;
        put_message(&proto, field, type_proto(text));
        expect(text, ">");
    } else if (skip(text, "{")) {
        field = 5;
        put_message(&proto, field, tensor_proto(text, (word){0}, false));
        expect(text, "}");
    } else if (skip(text, "[")) {
        for (; !skip(text, "]"); skip(text, ","))
            field = put_attribute_item(&proto, text, true);
    } else {
        field = put_attribute_item(&proto, text, false);
    }
    put_int(&proto, 20, field - 1);
    return proto;
}

/* Splits "my.domain.Type" at its last dot. */
static void put_operator(message *proto, unsigned type_field, unsigned domain_field, word type)
{
    size_t domain = type.length;

    while (domain && type.start[domain - 1] != '.')
        domain--;
    put_word(proto, type_field, (word){type.start + domain, type.length - domain});
    if (domain)
        put_word(proto, domain_field, (word){type.start, domain - 1});
}

static message node_proto(const char **text, word output)
{
    message proto = {0};

    put_word(&proto, 3, output);
    for (put_word(&proto, 2, output); skip(text, ",");)
        put_word(&proto, 2, next_word(text));
    expect(text, "=");
    put_operator(&proto, 4, 7, next_word(text));
    expect(text, "(");
    for (bool is_first = true; !skip(text, ")"); is_first = false) {
        expect(text, is_first ? "" : ",");
        put_word(&proto, 1, next_word(text));
    }
    while (!skip(text, ";"))
        put_message(&proto, 5, attribute_proto(text));
    return proto;
}

static void read_statement(const char **text, message *graph)
{
    word first = next_word(text);

    if (word_is(first, "input")) {
        put_message(graph, 11, value_info(text));
    } else if (word_is(first, "output")) {
        put_message(graph, 12, value_info(text));
    } else if (word_is(first, "declare")) {
        put_message(graph, 13, value_info(text));
    } else if (word_is(first, "weight") || word_is(first, "listed")) {
        put_message(graph, 5, tensor_proto(text, next_word(text), word_is(first, "listed")));
    } else if (word_is(first, "external")) {
        put_message(graph, 5, external_proto(text));
    } else {
        put_message(graph, 1, node_proto(text, first));
    }
}
/* NOLINTEND(misc-no-recursion) */

static message function_proto(const char **text)
{
    message proto = {0};

    put_operator(&proto, 1, 10, next_word(text));
    while (!skip(text, "("))
        put_message(&proto, 11, attribute_proto(text));
    while (!skip(text, ")")) {
        word first = next_word(text);
        if (word_is(first, "input") || word_is(first, "output")) {
            put_word(&proto, word_is(first, "input") ? 4 : 5, next_word(text));
            expect(text, ";");
        } else {
            put_message(&proto, 7, node_proto(text, first));
        }
    }
    expect(text, ";");
    return proto;
}

byte_string onnx_from_text(const char *text)
{
    message graph = {0};
    message opset = {0};
    message model = {0};
    int64_t version = 17;

    put_int(&model, 1, 8);
    while (skip(&text, "") && *text) {
        if (skip(&text, "opset ")) {
            version = strtoll(next_word(&text).start, NULL, 10);
            expect(&text, ";");
        } else if (skip(&text, "from ")) {
            word producer = next_word(&text);
            put_bytes(&model, 2, producer.start, producer.length);
            expect(&text, ";");
        } else if (skip(&text, "function ")) {
            put_message(&model, 25, function_proto(&text));
        } else {
            read_statement(&text, &graph);
        }
    }
    put_int(&opset, 2, version);
    put_message(&model, 7, graph);
    put_message(&model, 8, opset);

    byte_string bytes = {memcpy(test_allocate(model.size), model.data, model.size), model.size};
    free(model.data);
    return test_save_seed(bytes, "onnx");
}
