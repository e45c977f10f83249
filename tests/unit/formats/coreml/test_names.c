#include "formats/coreml/names.h"
#include "tests/unit/formats/hub/weights.h"

TEST(later_bindings_hide_earlier_ones_until_they_are_undone_across_growth)
{
    enum { COUNT = 1000 };
    weight_bench *bench = begin_weight_bench();
    name_table table = {.graph = bench->graph};
    graph_value *values = test_allocate(COUNT * sizeof *values);
    const name_binding *mark = NULL;

    for (size_t i = 0; i < COUNT; i++) {
        mark = i == 30 ? table.latest : mark;
        names_bind(&table, pb_text(test_format("%zu", i % 20)), &values[i]);
    }
    ck_assert_ptr_eq(names_find(&table, pb_text("7"))->value, &values[987]);
    names_undo(&table, mark);
    ck_assert_ptr_eq(names_find(&table, pb_text("7"))->value, &values[27]);
    ck_assert_ptr_eq(names_find(&table, pb_text("17"))->value, &values[17]);
    ck_assert_ptr_null(names_find(&table, pb_text("20")));
    end_weight_bench(bench);
}
