#include "features/gather.h"

#include "base/random.h"
#include "tests/support/support.h"

SUITE(gather);

Test(gather, large_outputs_are_exact_for_any_width_and_alignment) {
    enum { SOURCE = 1 << 16, OUTPUT = 5 << 20, MARGIN = 128 };
    GW_SCOPED(gw_buffer) source = {0}, out = {0}, list = {0};
    OK(gw_buffer_reserve(&source, SOURCE, 1, &err));
    OK(gw_buffer_reserve(&out, OUTPUT + 2 * MARGIN, 1, &err));
    OK(gw_buffer_reserve(&list, OUTPUT / 63, sizeof(uint32_t), &err));
    gw_random random = gw_random_seed(0);
    for (size_t at = 0; at < SOURCE; at++)
        ((uint8_t *)source.data)[at] = (uint8_t)(1 + gw_random_below(&random, 255));
    const size_t cases[][2] = {{63, 0},  {64, 0},  {64, 16}, {64, 1},    {65, 0},   {80, 48},
                               {127, 3}, {400, 0}, {400, 8}, {5732, 16}, {4096, 32}};
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        size_t width = cases[c][0], count = OUTPUT / width, wrong = 0;
        gw_column column = {.data = source.data, .width = width, .stride = width};
        uint32_t *rows = list.data;
        for (size_t i = 0; i < count; i++)
            rows[i] = (uint32_t)gw_random_below(&random, SOURCE / width);
        char *first = (char *)memset(out.data, 0, out.bytes) + MARGIN / 2 + cases[c][1];
        gw_gather(&column, rows, count, first);
        for (size_t i = 0; i < count; i++)
            wrong += memcmp(first + i * width, column.data + rows[i] * width, width) != 0;
        cr_assert(wrong == 0 && !first[-1] && !first[count * width], "width %zu", width);
    }
}
