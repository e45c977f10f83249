#include "formats/npy/npz.h"

#include <string.h>

#include "formats/base/report.h"
#include "formats/wire/zip_records.h"

#define MEMBER_SUFFIX ".npy"

enum {
    ZIP_VERSION = 20,
    UTF8_NAMES = 1 << 11,
    FIRST_DAY = 1 << 5 | 1, /* of 1980, so that equal arrays give equal files */
    SUFFIX_BYTES = sizeof MEMBER_SUFFIX - 1,
};

ingot_status npz_next(zip_reader *reader, npz_member *member, ingot_error *error)
{
    zip_member found = {0};
    ingot_status status = zip_next(reader, &found, error);
    size_t length = found.name_length;

    if (length >= SUFFIX_BYTES &&
        memcmp(found.name + length - SUFFIX_BYTES, MEMBER_SUFFIX, SUFFIX_BYTES) == 0)
        length -= SUFFIX_BYTES;
    *member = (npz_member){
        .name = found.name, .name_length = length, .file = found.data, .file_bytes = found.bytes};
    if (status == INGOT_OK)
        status = npy_read(found.data, found.bytes, &member->array, error);
    if (status != INGOT_OK && found.name)
        report_prepend(error, "array \"%.*s\": ", (int)length, found.name);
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
