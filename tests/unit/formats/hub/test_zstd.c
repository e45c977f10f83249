#include <string.h>

#include "tests/unit/formats/npy/arrays.h"
#include "tests/unit/support/embedders.h"

/* A frame that does not tell its size: the contents as a raw block, then so many spaces as a run.
 */
static byte_string frame_of(byte_string contents, uint32_t spaces)
{
    byte_string frame = {test_allocate(contents.size + 13), contents.size + 13};
    uint32_t raw = (uint32_t)contents.size << 3;
    uint32_t run = spaces << 3 | 3;

    memcpy(frame.data, "\x28\xB5\x2F\xFD\x00\x58", 6);
    memcpy(frame.data + 6, &raw, 3);
    memcpy(frame.data + 9, contents.data, contents.size);
    memcpy(frame.data + 9 + contents.size, &run, 3);
    frame.data[frame.size - 1] = ' ';
    return frame;
}

TEST(compressed_files_are_read_and_a_cut_one_is_named)
{
    byte_string table = frame_of(npy_from_text(SAMPLE_TABLE), 1);
    byte_string model;
    ingot_error error;

    given_json("plain.json", sample_tokenizer(""));
    given_member("m/tokenizer.json.zst", frame_of(test_read_file(test_path("plain.json")), 50000));
    given_member("m/fp32.d2.npy.zst", table);
    assert_embeds(converted_embedder("m/fp32.d2.npy.zst", NULL), "a", "f32[2] 0.6 0.8");
    table.size -= 9;
    given_member("m/fp32.d2.npy.zst", table);
    ASSERT_FAILS(try_embedder("m", NULL, &model, &error), error, INGOT_BAD_MODEL,
                 "fp32.d2.npy.zst is truncated");
}
