/* WAV files as an input. */
#include <math.h>
#include <string.h>

#include "tools/cli/sound/sound.h"

#define MAKE_PLAIN "`ffmpeg -i FILE sound.wav` makes it plain PCM"

enum {
    RIFF_BYTES = 12,
    CHUNK_HEADER_BYTES = 8,

    /* Offsets in the "fmt " chunk, and in the "ds64" chunk of a file that may pass 4 GiB. */
    FORMAT_CHANNELS = 2,
    FORMAT_RATE = 4,
    FORMAT_FRAME_BYTES = 12,
    FORMAT_BITS = 14,
    FORMAT_TRUE_CODEC = 24,
    LARGE_DATA_BYTES = 8,

    CODEC_PCM = 1,
    CODEC_FLOAT = 3,
    CODEC_EXTENSIBLE = 0xFFFE,

    /* What writes to a pipe cannot know the size, and declares about 2 or 4 GiB. */
    LEAST_STREAMED_BYTES = 0x7FFF0000,
};

typedef struct {
    const uint8_t *data; /* NULL if the file has no such chunk */
    size_t bytes;        /* from there to the end of the file */
    uint64_t declared_bytes;
} wav_chunk;

typedef struct {
    unsigned codec;
    unsigned channels;
    unsigned sample_bytes;
    uint32_t rate;
} wav_format;

bool is_wav(const void *data, size_t bytes)
{
    return bytes >= RIFF_BYTES && (memcmp(data, "RIFF", 4) == 0 || memcmp(data, "RF64", 4) == 0) &&
           memcmp((const char *)data + 8, "WAVE", 4) == 0;
}

/* 0 past the end. */
static uint64_t field_at(wav_chunk chunk, size_t offset, size_t bytes)
{
    uint64_t value = 0;

    if (offset + bytes <= chunk.bytes && offset + bytes <= chunk.declared_bytes)
        memcpy(&value, chunk.data + offset, bytes);
    return value;
}

static wav_chunk find_chunk(const input_file *file, const char *name)
{
    const uint8_t *data = file->data;

    for (uint64_t at = RIFF_BYTES; at + CHUNK_HEADER_BYTES <= file->bytes;) {
        const uint8_t *header = data + at;
        uint32_t bytes;
        memcpy(&bytes, header + 4, sizeof bytes);
        at += CHUNK_HEADER_BYTES;
        if (memcmp(header, name, 4) == 0)
            return (wav_chunk){data + at, file->bytes - (size_t)at, bytes};
        at += bytes;
        at += bytes % 2 && at < file->bytes && !data[at]; /* some writers leave the padding out */
    }
    return (wav_chunk){0};
}

static ingot_status read_format(const input_file *file, wav_format *format)
{
    wav_chunk chunk = find_chunk(file, "fmt ");
    unsigned bits = (unsigned)field_at(chunk, FORMAT_BITS, 2);

    *format = (wav_format){.codec = (unsigned)field_at(chunk, 0, 2),
                           .channels = (unsigned)field_at(chunk, FORMAT_CHANNELS, 2),
                           .sample_bytes = (bits + 7) / 8,
                           .rate = (uint32_t)field_at(chunk, FORMAT_RATE, 4)};
    if (format->codec == CODEC_EXTENSIBLE)
        format->codec = (unsigned)field_at(chunk, FORMAT_TRUE_CODEC, 2);
    if (format->codec && format->codec != CODEC_PCM && format->codec != CODEC_FLOAT)
        return BAD_FILE(file, "the WAV file is compressed, by codec %u; " MAKE_PLAIN,
                        format->codec);
    if (!format->codec || !format->channels || !format->rate || !bits ||
        field_at(chunk, FORMAT_FRAME_BYTES, 2) != (uint64_t)format->channels * format->sample_bytes)
        return BAD_FILE(file, "the WAV file's format chunk is missing, cut short or damaged");
    if (format->codec == CODEC_FLOAT ? bits != 32 && bits != 64 : bits > 32)
        return BAD_FILE(file, "the WAV file has %s of %u bits; " MAKE_PLAIN,
                        format->codec == CODEC_FLOAT ? "floats" : "integers", bits);
    return INGOT_OK;
}

/* Narrows the chunk's `bytes` to the samples. */
static ingot_status find_samples(const input_file *file, wav_chunk *chunk)
{
    uint64_t large = field_at(find_chunk(file, "ds64"), LARGE_DATA_BYTES, 8);
    uint32_t whole;

    memcpy(&whole, (const char *)file->data + 4, sizeof whole);
    *chunk = find_chunk(file, "data");
    if (!chunk->data)
        return BAD_FILE(file, "truncated: the WAV file has no data chunk");

    uint64_t bytes = large ? large : chunk->declared_bytes;
    bool is_unfinished = !bytes && whole != file->bytes - CHUNK_HEADER_BYTES;
    if (bytes > chunk->bytes && (large || bytes < LEAST_STREAMED_BYTES))
        return BAD_FILE(file, "truncated: the WAV file has %zu of its %llu bytes of samples",
                        chunk->bytes, (unsigned long long)bytes);
    if (bytes < chunk->bytes && !is_unfinished)
        chunk->bytes = (size_t)bytes;
    return INGOT_OK;
}

static double sample_at(const wav_format *format, const uint8_t *data)
{
    union {
        float f32;
        double f64;
        int32_t i32;
        uint8_t bytes[8];
    } sample = {.bytes = {0}};

    if (format->codec == CODEC_FLOAT) {
        memcpy(&sample, data, format->sample_bytes);
        return format->sample_bytes == sizeof(float) ? sample.f32 : sample.f64;
    }
    if (format->sample_bytes == 1) /* the one size that has no sign */
        return (*data - 128) / 128.0;
    memcpy(sample.bytes + sizeof sample.i32 - format->sample_bytes, data, format->sample_bytes);
    return sample.i32 / 0x1p31;
}

ingot_status read_wav(const input_file *file, ingot_tensor *tensor)
{
    wav_format format;
    wav_chunk chunk;

    TRY(read_format(file, &format));
    TRY(find_samples(file, &chunk));
    file->program->has_read_media = true;

    sound clip = {.rate = format.rate};
    size_t count = chunk.bytes / format.channels / format.sample_bytes;
    if (!count)
        return BAD_FILE(file, "the WAV file has no samples");
    TRY(allocate_samples(file, count, &clip));
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (unsigned channel = 0; channel < format.channels; channel++) {
            sum += sample_at(&format, chunk.data);
            chunk.data += format.sample_bytes;
        }
        if (!isfinite(sum))
            return BAD_FILE(file, "damaged: sample %zu is not a finite number", i);
        clip.samples[i] = sum / format.channels;
    }
    return fit_sound(file, clip, tensor);
}
