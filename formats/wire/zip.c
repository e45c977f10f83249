#include "formats/wire/zip.h"

#include <string.h>

#include "formats/base/report.h"
#include "formats/wire/zip_records.h"

uint32_t crc32_add(uint32_t crc, const void *data, size_t bytes)
{
    uint32_t table[256];

    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    crc = ~crc;
    for (size_t i = 0; i < bytes; i++)
        crc = crc >> 8 ^ table[(crc ^ ((const uint8_t *)data)[i]) & 0xff];
    return ~crc;
}

static bool holds(const zip_reader *reader, uint64_t offset, uint64_t bytes)
{
    return offset <= reader->bytes && bytes <= reader->bytes - offset;
}

/* 0 past the end. */
static uint64_t field_at(const zip_reader *reader, uint64_t offset, size_t bytes)
{
    uint64_t value = 0;

    if (holds(reader, offset, bytes))
        memcpy(&value, reader->file + offset, bytes);
    return value;
}

static ingot_status damaged_archive(ingot_error *error)
{
    return FAIL(error, INGOT_BAD_INPUT, "the archive is truncated or damaged");
}

bool zip_has_magic(const void *data, size_t bytes)
{
    uint64_t signature = field_at(&(zip_reader){.file = data, .bytes = bytes}, 0, 4);

    return signature == LOCAL_SIGNATURE || signature == END_SIGNATURE;
}

/* The count and the directory must run out together, or damage could hide members. */
static ingot_status check_count(const zip_reader *reader, ingot_error *error)
{
    bool is_sound = reader->left ? reader->next < reader->end : reader->next == reader->end;

    return is_sound ? INGOT_OK : damaged_archive(error);
}

ingot_status zip_open(const void *data, size_t bytes, zip_reader *reader, ingot_error *error)
{
    *reader = (zip_reader){.file = data, .bytes = bytes};
    for (size_t back = END_BYTES; back <= bytes && back <= END_BYTES + UINT16_MAX; back++) {
        uint64_t end = bytes - back;
        if (field_at(reader, end, 4) != END_SIGNATURE)
            continue;
        reader->left = field_at(reader, end + END_COUNT, 2);
        reader->next = field_at(reader, end + END_OFFSET, 4);
        if (field_at(reader, end - LOCATOR_BYTES, 4) == LOCATOR_SIGNATURE) {
            end = field_at(reader, end - LOCATOR_BYTES + LOCATOR_OFFSET, 8);
            reader->left = field_at(reader, end + END64_COUNT, 8);
            reader->next = field_at(reader, end + END64_OFFSET, 8);
        }
        reader->end = end;
        if (end > bytes || reader->left > bytes / ENTRY_BYTES)
            return damaged_archive(error);
        return check_count(reader, error);
    }
    return damaged_archive(error);
}

/* Takes the 64-bit values of those fields that overflowed, in their order, from an extra field. */
static void widen_fields(const zip_reader *reader, uint64_t extra, uint64_t end, uint64_t fields[3])
{
    for (; extra + 4 <= end; extra += 4 + field_at(reader, extra + 2, 2)) {
        uint64_t next = extra + 4;
        for (int i = 0; i < 3 && field_at(reader, extra, 2) == EXTRA_ZIP64; i++) {
            if (fields[i] == UINT32_MAX) {
                fields[i] = field_at(reader, next, 8);
                next += 8;
            }
        }
    }
}

static ingot_status read_contents(const zip_reader *reader, uint64_t entry, uint64_t extra,
                                  zip_member *member, ingot_error *error)
{
    enum { SIZE, STORED_SIZE, OFFSET };
    uint64_t fields[] = {field_at(reader, entry + ENTRY_SIZE, 4),
                         field_at(reader, entry + ENTRY_STORED_SIZE, 4),
                         field_at(reader, entry + ENTRY_OFFSET, 4)};
    uint64_t method = field_at(reader, entry + ENTRY_METHOD, 2);

    widen_fields(reader, extra, extra + field_at(reader, entry + ENTRY_EXTRA_LENGTH, 2), fields);
    if (method != METHOD_STORED && (method != METHOD_DEFLATED || !reader->inflate))
        return FAIL(error, INGOT_UNSUPPORTED, "it is compressed by zip method %d", (int)method);

    uint64_t local = fields[OFFSET];
    uint64_t start = local + LOCAL_BYTES + field_at(reader, local + LOCAL_NAME_LENGTH, 2) +
                     field_at(reader, local + LOCAL_EXTRA_LENGTH, 2);
    if (field_at(reader, local, 4) != LOCAL_SIGNATURE || fields[SIZE] > SIZE_MAX / 2 ||
        !holds(reader, start, fields[method == METHOD_STORED ? SIZE : STORED_SIZE]))
        return damaged_archive(error);
    member->data = reader->file + start;
    member->bytes = (size_t)fields[SIZE];
    if (method == METHOD_DEFLATED)
        TRY(reader->inflate(reader->context, member->data, (size_t)fields[STORED_SIZE],
                            member->bytes, &member->data));
    if (crc32_add(0, member->data, member->bytes) != field_at(reader, entry + ENTRY_CRC, 4))
        return FAIL(error, INGOT_BAD_INPUT, "damaged: it does not match its checksum");
    return INGOT_OK;
}

ingot_status zip_next(zip_reader *reader, zip_member *member, ingot_error *error)
{
    uint64_t entry = reader->next;
    size_t length = (size_t)field_at(reader, entry + ENTRY_NAME_LENGTH, 2);
    uint64_t extra = entry + ENTRY_BYTES + length;

    if (field_at(reader, entry, 4) != ENTRY_SIGNATURE || !holds(reader, entry, extra - entry))
        return damaged_archive(error);
    member->name = (const char *)reader->file + entry + ENTRY_BYTES;
    member->name_length = length;
    reader->next = extra + field_at(reader, entry + ENTRY_EXTRA_LENGTH, 2) +
                   field_at(reader, entry + ENTRY_COMMENT_LENGTH, 2);
    reader->left--;
    TRY(check_count(reader, error));
    return read_contents(reader, entry, extra, member, error);
}
