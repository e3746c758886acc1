#include <fcntl.h>
#include <unistd.h>

#include "io/source.h"
#include "tests/support/support.h"

SUITE(source);

static gw_status open_written(gw_source *source, const char *dict, const void *data, size_t bytes) {
    FILE *file = fopen("a.npy", "w");
    fprintf(file, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(dict), 0, dict);
    fwrite(data, 1, bytes, file);
    fclose(file);
    gw_source_free(source);
    GW_SCOPED(gw_file) opened = {0};
    OK(gw_file_open(&opened, NULL, "a.npy", O_RDONLY, &err));
    return gw_source_of_npy(source, &opened, "a.npy", &err);
}

Test(source, reads_any_order_and_byte_order) {
    GW_SCOPED(gw_source) source = {0};
    uint16_t stored[12], rows[6];
    for (int i = 0; i < 12; i++) /* element [a][b][c] is 100 a + 10 b + c */
        stored[i] = __builtin_bswap16((uint16_t)(100 * (i % 2) + 10 * (i / 2 % 3) + i / 6));
    OK(open_written(&source, "{'descr': '>u2', 'fortran_order': True, 'shape': (2L, 3L, 2L), }\n",
                    stored, 24));
    OK(gw_source_read(&source, 1, 1, rows, &err));
    cr_assert_arr_eq(rows, ((uint16_t[]){100, 101, 110, 111, 120, 121}), sizeof rows);
}

Test(source, refuses_what_it_cannot_read_exactly) {
    GW_SCOPED(gw_source) source = {0};
    const char data[16] = "";
    FAILS(open_written(&source, "{'descr': '|O', 'fortran_order': False, 'shape': (2,)}", data, 16),
          GW_EFORMAT, "dtype '|O' is not supported");
    FAILS(
        open_written(&source, "{'descr': '<i8', 'fortran_order': False, 'shape': (3,)}", data, 16),
        GW_EFORMAT, "holds 16 bytes of data, but int64 (3,) needs 24");
    FAILS(open_written(&source, "{'descr': '<i8', 'fortran_order': False, 'shape': ()}", data, 8),
          GW_EINVAL, "0 dimensions");
    FAILS(open_written(&source, "{'descr': '<i8', 'shape': (2,)}", data, 16), GW_EFORMAT,
          "malformed");
    FAILS(
        open_written(&source,
                     "{'descr': '<i8', 'fortran_order': False, 'shape': (4611686018427387904, 4)}",
                     data, 0),
        GW_ERANGE, "impossible");
}
