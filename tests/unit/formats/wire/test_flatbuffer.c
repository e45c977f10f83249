#include "formats/wire/flatbuffer.h"

#include <string.h>

#include "tests/unit/formats/tflite/tables.h"

#define SAMPLE "{0:-7 2:1.5f 3:(1 -2) 4:[{0:200} {}] 5:{1:5000000000} 6:'abc'}"

static fb_file file_from_text(const char *text)
{
    byte_string bytes = flatbuffer_from_text(text);

    return (fb_file){.data = bytes.data, .size = bytes.size};
}

/* Whether all of SAMPLE is there. */
static bool reads_as_the_sample(fb_file *file)
{
    fb_table root = fb_root(file);
    fb_vector numbers = fb_vector_of(root, 3, 4);
    fb_vector tables = fb_vector_of(root, 4, FB_TABLE);
    fb_vector text = fb_vector_of(root, 6, 1);

    return fb_int32(root, 0, 0) == -7 && fb_float(root, 2) == 1.5f && numbers.count == 2 &&
           fb_signed_at(numbers, 1) == -2 && fb_unsigned_at(numbers, 1) == UINT32_MAX - 1 &&
           fb_byte(fb_table_at(tables, 0), 0) == 200 && !fb_has(fb_table_at(tables, 1), 0) &&
           fb_uint64(fb_child(root, 5), 1) == 5000000000 && text.count == 3 &&
           memcmp(text.data, "abc", 3) == 0;
}

LOOP_TEST(every_kind_of_field_is_read_at_any_alignment, 8)
{
    fb_file file = file_from_text(SAMPLE);

    file.data = memcpy((char *)test_allocate(file.size + 8) + _i, file.data, file.size);
    ck_assert(reads_as_the_sample(&file) && !file.is_damaged);
}

TEST(an_absent_field_has_its_default)
{
    fb_file file = file_from_text("{1:0}");
    fb_table root = fb_root(&file);

    ck_assert(fb_int32(root, 0, 9) == 9 && fb_int32(root, 1, 9) == 0 && fb_int32(root, 2, 9) == 9);
    ck_assert_uint_eq(fb_vector_of(fb_child(root, 7), 0, 4).count, 0);
    ck_assert(!file.is_damaged);
}

TEST(a_file_that_is_cut_anywhere_is_damaged)
{
    fb_file whole = file_from_text(SAMPLE);

    for (size_t size = 0; size < whole.size; size++) {
        fb_file file = {.data = whole.data, .size = size};
        ck_assert(!reads_as_the_sample(&file) && file.is_damaged);
    }
}

TEST(an_index_or_a_range_past_the_end_is_damage)
{
    fb_file file = file_from_text(SAMPLE);

    ck_assert(fb_range(&file, 4, 4).data == file.data + 4 && !file.is_damaged);
    ck_assert(!fb_range(&file, 4, UINT64_MAX - 1).count && file.is_damaged);
    file.is_damaged = false;
    ck_assert(!fb_signed_at(fb_vector_of(fb_root(&file), 3, 4), 2) && file.is_damaged);
}

TEST(a_vector_that_is_handed_out_again_and_again_is_damage)
{
    fb_file file = file_from_text(SAMPLE);
    fb_table root = fb_root(&file);
    size_t turns = 0;

    while (turns < 100 * file.size && fb_vector_of(root, 3, 4).count)
        turns++;
    ck_assert(file.is_damaged && turns > file.size && turns < 100 * file.size);
}
