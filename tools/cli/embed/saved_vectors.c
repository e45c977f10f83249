#include "tools/cli/embed/saved_vectors.h"

#include <string.h>

#include "formats/base/checksum.h"
#include "formats/base/report.h"

static uint32_t checksum_vector(const float *vector, size_t width)
{
    return (uint32_t)checksum_of(vector, width * sizeof *vector);
}

row_record record_row(ingot_text line, const float *vector, size_t width, bool was_cut)
{
    return (row_record){checksum_of(line.data, line.bytes), checksum_vector(vector, width),
                        was_cut};
}

/* Records that are cut short, or of a later kind, vouch for no row. Their stamp stays zero. */
static void find_records(saved_vectors *saved, const uint8_t *end)
{
    const uint8_t *rest = saved->array.data + saved->array.bytes;
    vectors_stamp stamp;

    saved->records = rest == end ? NULL : rest;
    if ((uint64_t)(end - rest) != (uint64_t)saved->rows * sizeof(row_record) + sizeof stamp)
        return;
    memcpy(&stamp, end - sizeof stamp, sizeof stamp);
    if (memcmp(stamp.magic, VECTORS_MAGIC, sizeof stamp.magic) == 0)
        saved->stamp = stamp;
}

ingot_status saved_vectors_read(arena_call *memory, const void *data, size_t bytes, size_t width,
                                saved_vectors *saved)
{
    npy_array *array = &saved->array;

    *saved = (saved_vectors){.memory = memory, .width = width};
    TRY(npy_read(data, bytes, array, memory->error));
    if (array->type != INGOT_F32 || array->shape.rank != 2 ||
        array->shape.dims[1] != (int64_t)width)
        return FAIL(memory->error, INGOT_BAD_INPUT, "expected this model's f32[lines,%zu], got %s",
                    width, describe_tensor(array->type, &array->shape).text);
    if (array->is_column_major)
        return FAIL(memory->error, INGOT_BAD_INPUT, "expected C order, got Fortran order");
    saved->rows = (size_t)array->shape.dims[0];
    find_records(saved, (const uint8_t *)data + bytes);
    return INGOT_OK;
}

void saved_vectors_copy(const saved_vectors *saved, size_t first, size_t count, float *to)
{
    npy_array rows = saved->array;

    rows.data += first * saved->width * sizeof *to;
    rows.bytes = count * saved->width * sizeof *to;
    npy_copy(&rows, to);
}

static row_record record_at(const saved_vectors *saved, size_t row)
{
    row_record record;

    memcpy(&record, saved->records + row * sizeof record, sizeof record);
    return record;
}

/* The slot that has a row with this checksum, or else the empty one where that would go. */
static uint32_t *slot_for(const saved_vectors *saved, uint64_t line)
{
    size_t at = (size_t)(line % saved->slot_count);

    while (saved->slots[at] && record_at(saved, saved->slots[at] - 1).line != line)
        at = at + 1 == saved->slot_count ? 0 : at + 1;
    return &saved->slots[at];
}

static ingot_status index_rows(saved_vectors *saved)
{
    size_t rows = size_min(saved->rows, UINT32_MAX);

    saved->slot_count = 2 * rows + 1;
    saved->slots = arena_allocate(saved->memory, saved->slot_count, sizeof *saved->slots);
    if (!saved->slots)
        return INGOT_NO_MEMORY;
    for (size_t row = rows; row--;)
        *slot_for(saved, record_at(saved, row).line) = (uint32_t)row + 1;
    return INGOT_OK;
}

ingot_status saved_vectors_find(saved_vectors *saved, ingot_text line, float *vector,
                                ingot_text_info *info, bool *is_found)
{
    uint64_t sum = checksum_of(line.data, line.bytes);
    size_t row = saved->next_row;

    *is_found = false;
    if (row >= saved->rows || record_at(saved, row).line != sum) {
        if (!saved->slots)
            TRY(index_rows(saved));
        row = *slot_for(saved, sum);
        if (!row--)
            return INGOT_OK;
    }

    row_record record = record_at(saved, row);
    saved_vectors_copy(saved, row, 1, vector);
    saved->next_row = row + 1;
    *info = (ingot_text_info){.was_cut = record.was_cut};
    *is_found = record.vector == checksum_vector(vector, saved->width);
    return INGOT_OK;
}
