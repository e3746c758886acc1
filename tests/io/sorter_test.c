#include "base/task.h"
#include "io/sorter.h"
#include "tests/support/support.h"

SUITE(sorter);

static gw_status append(void *context, const gw_record *records, size_t count, gw_error *error) {
    (void)error;
    gw_record **end = context;
    memcpy(*end, records, count * sizeof *records);
    *end += count;
    return GW_OK;
}

static int compare(const void *a, const void *b) {
    const gw_record *left = a, *right = b;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return (left->value > right->value) - (left->value < right->value);
}

Test(sorter, agrees_with_qsort_for_any_memory_and_skew) {
    enum { COUNT = 100000 };
    const gw_record masks[] = {
        {UINT64_MAX, UINT64_MAX}, {0xff, 0xffff}, {0, UINT64_MAX}, {1ULL << 63, 0}, {0, 0}};
    gw_record *records = allot(COUNT, sizeof *records), *sorted = allot(COUNT, sizeof *sorted);
    gw_random random = gw_random_seed(1);
    for (size_t trial = 0; trial < 2 * GW_COUNT(masks); trial++) {
        gw_task task = {.threads = 3};
        GW_SCOPED(gw_sorter) sorter = {0};
        OK(gw_sorter_create(
            &sorter, (gw_sorter_options){0, UINT64_MAX, COUNT, trial % 2 ? GW_GIB : 0, 3, "."},
            &err));
        for (size_t i = 0; i < COUNT; i++)
            records[i] = (gw_record){gw_random_next(&random) & masks[trial / 2].key,
                                     gw_random_next(&random) & masks[trial / 2].value};
        for (size_t i = 0; i < COUNT; i += 1000)
            OK(gw_sorter_add(&sorter, (int)(i % 3), records + i, 1000, &err));
        gw_record *end = sorted;
        OK(gw_sorter_drain(&sorter, &task, NULL, append, &end, &err));
        qsort(records, COUNT, sizeof *records, compare);
        cr_assert(end == sorted + COUNT && memcmp(records, sorted, COUNT * sizeof *sorted) == 0);
        cr_assert_eq(count_entries("."), 0);
    }
}
