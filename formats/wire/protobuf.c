#include "formats/wire/protobuf.h"

#include <string.h>

enum { LARGEST_FIELD_NUMBER = (1 << 29) - 1 };

static bool give_up(pb_bytes *from)
{
    *from->is_damaged = true;
    from->size = 0;
    return false;
}

static bool take(pb_bytes *from, uint64_t size, pb_bytes *taken)
{
    if (size > from->size)
        return give_up(from);
    *taken = (pb_bytes){from->data, (size_t)size, from->is_damaged};
    from->data += size;
    from->size -= (size_t)size;
    return true;
}

static bool read_scalar(pb_bytes *from, pb_kind kind, uint64_t *scalar)
{
    pb_bytes taken;

    *scalar = 0;
    if (kind != PB_VARINT) {
        if (!take(from, kind == PB_FIXED32 ? 4 : 8, &taken))
            return false;
        memcpy(scalar, taken.data, taken.size);
        return true;
    }
    for (int shift = 0; shift < 64 && take(from, 1, &taken); shift += 7) {
        *scalar |= (uint64_t)(*taken.data & 0x7f) << shift;
        if (*taken.data < 0x80)
            return true;
    }
    return give_up(from);
}

bool pb_next(pb_bytes *message, pb_field *field)
{
    uint64_t tag = 0;
    uint64_t size = 0;

    if (!message->size || !read_scalar(message, PB_VARINT, &tag))
        return false;
    if (tag >> 3 == 0 || tag >> 3 > LARGEST_FIELD_NUMBER)
        return give_up(message);
    *field = (pb_field){.number = (uint32_t)(tag >> 3), .kind = (pb_kind)(tag & 7)};
    if (field->kind == PB_BYTES)
        return read_scalar(message, PB_VARINT, &size) && take(message, size, &field->bytes);
    if (field->kind != PB_VARINT && field->kind != PB_FIXED32 && field->kind != PB_FIXED64)
        return give_up(message);
    return read_scalar(message, field->kind, &field->scalar);
}

bool pb_next_of(pb_bytes *message, uint32_t number, pb_field *field)
{
    while (pb_next(message, field))
        if (field->number == number)
            return true;
    return false;
}

pb_field pb_find(pb_bytes message, uint32_t number)
{
    pb_field last = {0};

    for (pb_field field; pb_next_of(&message, number, &field);)
        last = field;
    return last;
}

size_t pb_count(pb_bytes message, uint32_t number)
{
    size_t count = 0;

    for (pb_field field; pb_next_of(&message, number, &field);)
        count++;
    return count;
}

pb_bytes pb_nth(pb_bytes message, uint32_t number, size_t index)
{
    for (pb_field field; pb_next_of(&message, number, &field);)
        if (index-- == 0)
            return field.bytes;
    return (pb_bytes){0};
}

pb_bytes pb_lookup(pb_bytes message, uint32_t number, pb_bytes key)
{
    enum { KEY = 1, VALUE };

    for (pb_field entry; pb_next_of(&message, number, &entry);)
        if (pb_same(pb_find(entry.bytes, KEY).bytes, key))
            return pb_find(entry.bytes, VALUE).bytes;
    return (pb_bytes){0};
}

pb_field pb_choice(pb_bytes message, uint32_t first)
{
    pb_field last = {0};

    for (pb_field field; pb_next(&message, &field);)
        if (field.number >= first && field.kind == PB_BYTES)
            last = field;
    return last;
}

pb_scalars pb_scalars_of(pb_bytes message, uint32_t number, pb_kind kind)
{
    return (pb_scalars){.rest = message, .number = number, .kind = kind};
}

bool pb_next_scalar(pb_scalars *scalars, uint64_t *scalar)
{
    while (!scalars->packed.size) {
        pb_field field;
        if (!pb_next_of(&scalars->rest, scalars->number, &field))
            return false;
        *scalar = field.scalar;
        if (field.kind != PB_BYTES)
            return field.kind == scalars->kind || give_up(&scalars->rest);
        scalars->packed = field.bytes;
    }
    return read_scalar(&scalars->packed, scalars->kind, scalar);
}

size_t pb_scalar_count(pb_scalars scalars)
{
    size_t count = 0;

    for (uint64_t scalar = 0; pb_next_scalar(&scalars, &scalar);)
        count++;
    return count;
}

float pb_float(uint64_t scalar)
{
    uint32_t bits = (uint32_t)scalar;
    float number;

    memcpy(&number, &bits, sizeof number);
    return number;
}

double pb_double(uint64_t scalar)
{
    double number;

    memcpy(&number, &scalar, sizeof number);
    return number;
}

bool pb_same(pb_bytes a, pb_bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

pb_bytes pb_text(const char *text)
{
    return (pb_bytes){(const uint8_t *)text, strlen(text), NULL};
}

bool pb_is(pb_bytes bytes, const char *text)
{
    return pb_same(bytes, pb_text(text));
}
