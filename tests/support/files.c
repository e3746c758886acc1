#include "tests/support/files.h"

#include "base/dtype.h"

static void put_aside(const char *path) {
    static int count;
    char name[32];
    sprintf(name, "old%d", count++);
    rename(path, name);
}

gw_status import_anew(gw_import_options options) {
    put_aside("g.gw");
    return gw_import("g.gw", &options, &err);
}

char *exported(const char *name) {
    char path[256];
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    put_aside("out");
    OK(gw_export(store, "out", NULL, &err));
    gw_store_close(store);
    snprintf(path, sizeof path, "out/%s", name);
    return read_file(path, NULL);
}

char *tensor_text(const char *name) {
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    const gw_tensor_info *tensor;
    OK(gw_store_tensor(store, name, &tensor, &err));
    size_t width = gw_array_row_bytes(&tensor->array) / gw_dtype_size(tensor->array.dtype);
    char *text = allot((size_t)tensor->array.shape[0] * width + 1, 32), *end = text;
    double *row = allot(2 * width, sizeof *row);
    for (int64_t node = 0; node < tensor->array.shape[0]; node++) {
        OK(gw_store_gather(store, name, &node, 1, row + width, &err));
        gw_convert_to_double(row + width, tensor->array.dtype, width, row);
        for (size_t c = 0; c < width; c++)
            end += sprintf(end, "%s%g", c ? " " : node ? ";" : "", row[c]);
    }
    gw_store_close(store);
    return text;
}

char *split_text(const char *name) {
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    const gw_split *split;
    OK(gw_store_split(store, name, &split, &err));
    char *text = allot((size_t)split->count + 1, 24), *end = text;
    for (int64_t i = 0; i < split->count; i++)
        end += sprintf(end, "%s%ld", i ? " " : "", split->nodes[i]);
    gw_store_close(store);
    return text;
}

void write_bytes(const char *path, const void *data, size_t bytes) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0);
}
