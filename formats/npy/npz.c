#include "formats/npy/npz.h"

#include <string.h>

#include "formats/flat/report.h"

#define MEMBER_SUFFIX ".npy"

/* The records of a zip file: their signatures, the sizes of their fixed parts, and field offsets.
 */
enum {
    LOCAL_SIGNATURE = 0x04034b50,
    LOCAL_BYTES = 30,
    LOCAL_NAME_LENGTH = 26,
    LOCAL_EXTRA_LENGTH = 28,

    ENTRY_SIGNATURE = 0x02014b50,
    ENTRY_BYTES = 46,
    ENTRY_METHOD = 10,
    ENTRY_CRC = 16,
    ENTRY_STORED_SIZE = 20,
    ENTRY_SIZE = 24,
    ENTRY_NAME_LENGTH = 28,
    ENTRY_EXTRA_LENGTH = 30,
    ENTRY_COMMENT_LENGTH = 32,
    ENTRY_OFFSET = 42,

    END_SIGNATURE = 0x06054b50,
    END_BYTES = 22,
    END_COUNT = 10,
    END_OFFSET = 16,

    LOCATOR_SIGNATURE = 0x07064b50,
    LOCATOR_BYTES = 20,
    LOCATOR_OFFSET = 8,
    END64_COUNT = 32,
    END64_OFFSET = 48,
    EXTRA_ZIP64 = 1,

    METHOD_STORED = 0,
    METHOD_DEFLATED = 8,

    ZIP_VERSION = 20,
    UTF8_NAMES = 1 << 11,
    FIRST_DAY = 1 << 5 | 1, /* of 1980, so that equal arrays give equal files */
    SUFFIX_BYTES = sizeof MEMBER_SUFFIX - 1,
};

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

/* ---- Reading --------------------------------------------------------------------------------- */

static bool holds(const npz_reader *reader, uint64_t offset, uint64_t bytes)
{
    return offset <= reader->bytes && bytes <= reader->bytes - offset;
}

/* 0 past the end. */
static uint64_t field_at(const npz_reader *reader, uint64_t offset, size_t bytes)
{
    uint64_t value = 0;

    if (holds(reader, offset, bytes))
        memcpy(&value, reader->file + offset, bytes);
    return value;
}

static ingot_status damaged_archive(ingot_error *error)
{
    return FAIL(error, INGOT_BAD_INPUT, "the .npz file is truncated or damaged");
}

bool npz_has_magic(const void *data, size_t bytes)
{
    uint64_t signature = field_at(&(npz_reader){.file = data, .bytes = bytes}, 0, 4);

    return signature == LOCAL_SIGNATURE || signature == END_SIGNATURE;
}

/* The count and the directory must run out together, or damage could hide arrays. */
static ingot_status check_count(const npz_reader *reader, ingot_error *error)
{
    bool is_sound = reader->left ? reader->next < reader->end : reader->next == reader->end;

    return is_sound ? INGOT_OK : damaged_archive(error);
}

ingot_status npz_open(const void *data, size_t bytes, npz_reader *reader, ingot_error *error)
{
    *reader = (npz_reader){.file = data, .bytes = bytes};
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
static void widen_fields(const npz_reader *reader, uint64_t extra, uint64_t end, uint64_t fields[3])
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

static ingot_status read_contents(const npz_reader *reader, uint64_t entry, uint64_t extra,
                                  npz_member *member, ingot_error *error)
{
    enum { SIZE, STORED_SIZE, OFFSET };
    uint64_t fields[] = {field_at(reader, entry + ENTRY_SIZE, 4),
                         field_at(reader, entry + ENTRY_STORED_SIZE, 4),
                         field_at(reader, entry + ENTRY_OFFSET, 4)};
    uint64_t method = field_at(reader, entry + ENTRY_METHOD, 2);

    widen_fields(reader, extra, extra + field_at(reader, entry + ENTRY_EXTRA_LENGTH, 2), fields);
    if (method != METHOD_STORED && (method != METHOD_DEFLATED || !reader->inflate))
        return FAIL(error, INGOT_UNSUPPORTED,
                    "it is compressed by zip method %d; save it with numpy.savez", (int)method);

    uint64_t local = fields[OFFSET];
    uint64_t start = local + LOCAL_BYTES + field_at(reader, local + LOCAL_NAME_LENGTH, 2) +
                     field_at(reader, local + LOCAL_EXTRA_LENGTH, 2);
    if (field_at(reader, local, 4) != LOCAL_SIGNATURE || fields[SIZE] > SIZE_MAX / 2 ||
        !holds(reader, start, fields[method == METHOD_STORED ? SIZE : STORED_SIZE]))
        return damaged_archive(error);
    member->file = reader->file + start;
    member->file_bytes = (size_t)fields[SIZE];
    if (method == METHOD_DEFLATED)
        TRY(reader->inflate(reader->context, member->file, (size_t)fields[STORED_SIZE],
                            member->file_bytes, &member->file));
    if (crc32_add(0, member->file, member->file_bytes) != field_at(reader, entry + ENTRY_CRC, 4))
        return FAIL(error, INGOT_BAD_INPUT, "damaged: it does not match its checksum");
    return npy_read(member->file, member->file_bytes, &member->array, error);
}

ingot_status npz_next(npz_reader *reader, npz_member *member, ingot_error *error)
{
    uint64_t entry = reader->next;
    size_t length = (size_t)field_at(reader, entry + ENTRY_NAME_LENGTH, 2);
    uint64_t extra = entry + ENTRY_BYTES + length;

    if (field_at(reader, entry, 4) != ENTRY_SIGNATURE || !holds(reader, entry, extra - entry))
        return damaged_archive(error);
    member->name = (const char *)reader->file + entry + ENTRY_BYTES;
    if (length >= SUFFIX_BYTES &&
        memcmp(member->name + length - SUFFIX_BYTES, MEMBER_SUFFIX, SUFFIX_BYTES) == 0)
        length -= SUFFIX_BYTES;
    member->name_length = length;
    reader->next = extra + field_at(reader, entry + ENTRY_EXTRA_LENGTH, 2) +
                   field_at(reader, entry + ENTRY_COMMENT_LENGTH, 2);
    reader->left--;
    TRY(check_count(reader, error));

    ingot_status status = read_contents(reader, entry, extra, member, error);
    if (status != INGOT_OK)
        report_prepend(error, "array \"%.*s\": ", (int)length, member->name);
    return status;
}

/* ---- Writing --------------------------------------------------------------------------------- */

typedef struct {
    byte_sink *sink;
    void *context;
    ingot_status status;
    uint64_t offset;
} zip_stream;

static void emit(zip_stream *zip, const void *data, size_t bytes)
{
    if (zip->status == INGOT_OK)
        zip->status = zip->sink(zip->context, data, bytes);
    zip->offset += bytes;
}

static void emit_field(zip_stream *zip, uint64_t value, size_t bytes)
{
    emit(zip, &value, bytes);
}

/* The fields that a member's header and its entry in the directory have in common. */
static void emit_description(zip_stream *zip, const ingot_tensor *tensor, const npy_header *header)
{
    uint32_t crc = crc32_add(0, header->bytes, header->size);

    emit_field(zip, ZIP_VERSION, 2);
    emit_field(zip, UTF8_NAMES, 2);
    emit_field(zip, 0, 4); /* no compression, midnight */
    emit_field(zip, FIRST_DAY, 2);
    emit_field(zip, crc32_add(crc, tensor->data, tensor->bytes), 4);
    emit_field(zip, header->size + tensor->bytes, 4);
    emit_field(zip, header->size + tensor->bytes, 4);
    emit_field(zip, strlen(tensor->name) + SUFFIX_BYTES, 2);
    emit_field(zip, 0, 2); /* no extra field */
}

static void emit_name(zip_stream *zip, const ingot_tensor *tensor)
{
    emit(zip, tensor->name, strlen(tensor->name));
    emit(zip, MEMBER_SUFFIX, SUFFIX_BYTES);
}

static ingot_status emit_directory(zip_stream *zip, const ingot_tensor *tensors, size_t count,
                                   ingot_error *error)
{
    uint64_t start = zip->offset;
    uint64_t local = 0;

    for (const ingot_tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        npy_header header;
        TRY(npy_make_header(tensor, &header, error));
        emit_field(zip, ENTRY_SIGNATURE, 4);
        emit_field(zip, ZIP_VERSION, 2);
        emit_description(zip, tensor, &header);
        emit(zip, (const char[10]){0}, 10); /* no comment, disk or attributes */
        emit_field(zip, local, 4);
        emit_name(zip, tensor);
        local += LOCAL_BYTES + strlen(tensor->name) + SUFFIX_BYTES + header.size + tensor->bytes;
    }

    uint64_t bytes = zip->offset - start;
    emit_field(zip, END_SIGNATURE, 8); /* and disk 0 */
    emit_field(zip, count, 2);
    emit_field(zip, count, 2);
    emit_field(zip, bytes, 4);
    emit_field(zip, start, 6); /* and no comment */
    return zip->status;
}

ingot_status npz_write(const ingot_tensor *tensors, size_t count, byte_sink *sink, void *context,
                       ingot_error *error)
{
    zip_stream zip = {sink, context, INGOT_OK, 0};

    for (const ingot_tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        npy_header header;
        TRY(npy_make_header(tensor, &header, error));
        if (count >= UINT16_MAX || strlen(tensor->name) > UINT16_MAX - SUFFIX_BYTES ||
            zip.offset + tensor->bytes > UINT32_MAX - 2 * UINT16_MAX)
            return FAIL(error, INGOT_UNSUPPORTED,
                        "over the limit of a .npz file: 4 GiB, in 65,534 arrays");
        emit_field(&zip, LOCAL_SIGNATURE, 4);
        emit_description(&zip, tensor, &header);
        emit_name(&zip, tensor);
        emit(&zip, header.bytes, header.size);
        emit(&zip, tensor->data, tensor->bytes);
    }
    return emit_directory(&zip, tensors, count, error);
}
