#include <limits.h>
#include <string.h>

#include "tests/unit/support/test.h"

static const char *repeated(char letter, size_t count)
{
    return memset(test_allocate(count + 1), letter, count);
}

TEST(a_report_formats_as_printf_does)
{
#define SAMPLE                                                                                 \
    "%s|%.*s|%.*s|%d %d %d|%u|%zu|%lld|%llu", "text", 2, "abc", 9, "abc", 0, INT_MIN, INT_MAX, \
        UINT_MAX, SIZE_MAX, LLONG_MIN, ULLONG_MAX
    ingot_error error;

    report(&error, INGOT_BAD_INPUT, SAMPLE);
    ck_assert_str_eq(error.message, test_format(SAMPLE));
}

TEST(a_report_replaces_all_of_the_one_before)
{
    ingot_error error = {.node = 3, .needed_bytes = 9, .message = "old"};

    ck_assert_int_eq(FAIL(&error, INGOT_BUSY, "new"), INGOT_BUSY);
    ck_assert_int_eq(error.status, INGOT_BUSY);
    ck_assert_uint_eq(error.node, INGOT_NO_NODE);
    ck_assert_uint_eq(error.needed_bytes, 0);
    ck_assert_str_eq(error.message, "new");
}

TEST(a_report_may_have_no_place_to_go)
{
    report_append(NULL, "more");
    report_prepend(NULL, "before");
    report_needed(NULL, 1);
    ck_assert_int_eq(FAIL(NULL, INGOT_BUSY, "text"), INGOT_BUSY);
}

TEST(a_name_cannot_bring_control_characters_or_formats)
{
    ingot_error error;

    report(&error, INGOT_BAD_MODEL, "\"%s\"", "a\n\033c\177%s é");
    ck_assert_str_eq(error.message, "\"a??c?%s é\"");
}

TEST(context_goes_before_and_after_the_cause)
{
    ingot_error error;

    report(&error, INGOT_BAD_MODEL, "cause");
    report_prepend(&error, "node %d: ", 7);
    report_prepend(&error, "%s: ", "file");
    report_append(&error, " %s", "hint");
    ck_assert_str_eq(error.message, "file: node 7: cause hint");
}

TEST(a_long_report_is_cut_and_still_takes_its_context)
{
    ingot_error error = {0};

    report(&error, INGOT_BAD_MODEL, "%s", repeated('a', 3000));
    report_append(&error, "%d", 12345);
    ck_assert_str_eq(error.message, repeated('a', sizeof error.message - 1));
    report_prepend(&error, "file: ");
    ck_assert_int_eq(strncmp(error.message, "file: aaa", 9), 0);
    ck_assert_uint_eq(error.reserved[0], 0);
}

TEST(a_long_context_does_not_push_out_the_cause)
{
    ingot_error error;

    report(&error, INGOT_BAD_MODEL, "cause");
    report_prepend(&error, "%s", repeated('a', 3000));
    ck_assert_str_eq(error.message,
                     test_format("%scause", repeated('a', sizeof error.message - 6)));
}

LOOP_TEST(text_is_cut_to_its_capacity, 12)
{
    char text[16] = "";

    text_append(text, (size_t)_i + 1, "ab%dcd%s", -123, "ef");
    ck_assert_str_eq(text, test_format("%.*s", _i, "ab-123cdef"));
}
