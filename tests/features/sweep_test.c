#include <unistd.h>

#include "features/gather.h"
#include "store/store.h"
#include "tests/support/support.h"

SUITE(sweep);

static void check_widths(bool direct) {
    const int64_t widths[] = {1, 25, 1024, 9001};
    for (size_t w = 0; w < GW_COUNT(widths); w++) {
        graph g = make_graph(2000000 / (widths[w] + 9), 0, widths[w]);
        gw_import_options options = import_options(&g);
        options.order = GW_ORDER_INPUT;
        char path[] = {(char)('a' + w), 0};
        OK(gw_import(path, &options, &err));
        if (direct && !has_direct_io(path))
            cr_skip_test("%s", err.message);
        gw_store *store = open_store(path, (gw_store_options){0});
        gw_table table = {{gw_column_of(&store->manifest.node_types->tensors.items[0].file)},
                          1,
                          (uint64_t)g.nodes};
        size_t width = table.columns[0].width;
        gw_traffic counters = {0};
        gw_sweep *sweep;
        OK(gw_sweep_create(
            (gw_sweep_options){direct, gw_sweep_minimum(&table), .counters = &counters}, &sweep,
            &err));
        for (size_t count = 2; count <= 2000; count *= 10) {
            uint32_t *rows = allot(count, sizeof *rows);
            char *out = allot(count, width);
            rows[0] = (uint32_t)g.nodes - 1;
            for (size_t i = 2; i < count; i++)
                rows[i] = (uint32_t)(gw_hash(i) % (uint64_t)g.nodes);
            OK(gw_gather_table(&table, rows, count, &out, sweep, &err));
            for (size_t i = 0; i < count; i++)
                cr_assert(memcmp(out + i * width, (char *)g.x + rows[i] * width, width) == 0);
            if (count == 2)
                cr_assert_leq(counters.bytes, 2 * (width + 2 * GW_PAGE), "the gap was read");
        }
        gw_sweep_destroy(sweep);
        gw_store_close(store);
    }
}

Test(sweep, the_mapped_reader_delivers_rows_of_any_width) {
    check_widths(false);
}

Test(sweep, the_direct_reader_delivers_rows_of_any_width) {
    check_widths(true);
}

Test(sweep, a_file_cut_short_is_an_error) {
    graph g = make_graph(4000, 0, 256);
    gw_store_close(store_of(&g));
    for (gw_io io = has_direct_io("g.gw") ? GW_IO_DIRECT : GW_IO_MMAP; io >= GW_IO_MMAP; io--) {
        gw_store *store = open_store("g.gw", (gw_store_options){GW_MIB, .io = io});
        const gw_file *file = &store->manifest.node_types->tensors.items[0].file.file;
        cr_assert(truncate(file->path, GW_PAGE) == 0);
        cr_assert_neq(gw_store_gather(store, "x", (int64_t[]){3999}, 1, g.x, &err), GW_OK);
        cr_assert(strstr(err.message, file->path) && truncate(file->path, (off_t)file->size) == 0);
        gw_store_close(store);
    }
}
