#include "formats/wire/flatbuffer.h"

#include <string.h>

enum { OFFSET_BYTES = 4, VTABLE_HEADER_BYTES = 4, VTABLE_ENTRY_BYTES = 2, MOST_SHARING = 16 };
enum { MASK_BITS = 64 };

static uint64_t little_endian(const uint8_t *bytes, size_t width)
{
    uint64_t number = 0;

    while (width--)
        number = number << 8 | bytes[width];
    return number;
}

static int64_t with_sign(uint64_t bits, size_t width)
{
    uint64_t sign = (uint64_t)1 << (8 * width - 1);

    return (int64_t)((bits ^ sign) - sign);
}

static float float_from_bits(uint64_t bits)
{
    float number = 0;

    memcpy(&number, &(uint32_t){(uint32_t)bits}, sizeof number);
    return number;
}

static bool holds(fb_file *file, uint64_t offset, uint64_t size)
{
    bool fits = offset <= file->size && size <= file->size - offset;

    file->is_damaged |= !fits;
    return fits;
}

static uint64_t number_at(fb_file *file, uint64_t offset, size_t width)
{
    return holds(file, offset, width) ? little_endian(file->data + offset, width) : 0;
}

static uint64_t follow(fb_file *file, uint64_t offset)
{
    return offset + number_at(file, offset, OFFSET_BYTES);
}

static fb_table table_at(fb_file *file, uint64_t start)
{
    uint64_t back = (uint64_t)with_sign(number_at(file, start, OFFSET_BYTES), OFFSET_BYTES);
    uint64_t vtable = start - back;
    size_t vtable_bytes = (size_t)number_at(file, vtable, VTABLE_ENTRY_BYTES);

    file->is_damaged |= vtable_bytes < VTABLE_HEADER_BYTES;
    if (!holds(file, vtable, vtable_bytes) || file->is_damaged)
        return (fb_table){0};
    return (fb_table){file, (size_t)start, (size_t)vtable,
                      (vtable_bytes - VTABLE_HEADER_BYTES) / VTABLE_ENTRY_BYTES, NULL};
}

static uint64_t bit_of(unsigned field)
{
    return field < MASK_BITS ? (uint64_t)1 << field : 0;
}

/* Where a field lies in the file, or 0. */
static uint64_t place_of(fb_table table, unsigned field)
{
    if (table.asked)
        *table.asked |= bit_of(field);
    if (field >= table.field_count)
        return 0;

    size_t entry = table.vtable + VTABLE_HEADER_BYTES + (size_t)field * VTABLE_ENTRY_BYTES;
    uint64_t offset = number_at(table.file, entry, VTABLE_ENTRY_BYTES);
    return offset ? table.start + offset : 0;
}

static uint64_t scalar(fb_table table, unsigned field, size_t width)
{
    uint64_t place = place_of(table, field);

    return place ? number_at(table.file, place, width) : 0;
}

bool fb_has_identifier(const void *data, size_t size, const char identifier[4])
{
    return size >= OFFSET_BYTES + 4 &&
           memcmp((const char *)data + OFFSET_BYTES, identifier, 4) == 0;
}

fb_table fb_root(fb_file *file)
{
    return table_at(file, follow(file, 0));
}

uint8_t fb_byte(fb_table table, unsigned field)
{
    return (uint8_t)scalar(table, field, 1);
}

int32_t fb_int32(fb_table table, unsigned field, int32_t fallback)
{
    return fb_has(table, field) ? (int32_t)with_sign(scalar(table, field, 4), 4) : fallback;
}

uint64_t fb_uint64(fb_table table, unsigned field)
{
    return scalar(table, field, 8);
}

float fb_float(fb_table table, unsigned field)
{
    return float_from_bits(scalar(table, field, sizeof(float)));
}

bool fb_has(fb_table table, unsigned field)
{
    return place_of(table, field) != 0;
}

bool fb_find_unknown(fb_table table, uint64_t known, unsigned *field)
{
    /* Writers end a vtable with a field that is present, so a long one need not be searched. */
    if (table.field_count > MASK_BITS) {
        *field = (unsigned)table.field_count - 1;
        return true;
    }
    for (*field = 0; *field < table.field_count; ++*field)
        if (!(known & bit_of(*field)) && fb_has(table, *field))
            return true;
    return false;
}

fb_table fb_child(fb_table table, unsigned field)
{
    uint64_t place = place_of(table, field);

    return place ? table_at(table.file, follow(table.file, place)) : (fb_table){0};
}

static fb_vector hand_out(fb_file *file, uint64_t offset, uint64_t count, size_t width)
{
    if (holds(file, offset, count * width))
        file->handed_out += count * width;
    file->is_damaged |= file->handed_out / MOST_SHARING > file->size;
    if (file->is_damaged)
        return (fb_vector){0};
    return (fb_vector){file, file->data + offset, (size_t)count, width};
}

fb_vector fb_vector_of(fb_table table, unsigned field, size_t width)
{
    uint64_t place = place_of(table, field);

    if (!place)
        return (fb_vector){0};

    uint64_t start = follow(table.file, place);
    uint64_t count = number_at(table.file, start, OFFSET_BYTES);
    return hand_out(table.file, start + OFFSET_BYTES, count, width);
}

fb_vector fb_range(fb_file *file, uint64_t offset, uint64_t size)
{
    return hand_out(file, offset, size, 1);
}

static bool has_element(fb_vector vector, size_t index)
{
    if (index >= vector.count && vector.file)
        vector.file->is_damaged = true;
    return index < vector.count;
}

uint64_t fb_unsigned_at(fb_vector vector, size_t index)
{
    if (!has_element(vector, index))
        return 0;
    return little_endian(vector.data + index * vector.width, vector.width);
}

int64_t fb_signed_at(fb_vector vector, size_t index)
{
    return has_element(vector, index) ? with_sign(fb_unsigned_at(vector, index), vector.width) : 0;
}

float fb_float_at(fb_vector vector, size_t index)
{
    return float_from_bits(fb_unsigned_at(vector, index));
}

fb_table fb_table_at(fb_vector vector, size_t index)
{
    if (!has_element(vector, index))
        return (fb_table){0};

    size_t place = (size_t)(vector.data - vector.file->data) + index * FB_TABLE;
    return table_at(vector.file, follow(vector.file, place));
}
