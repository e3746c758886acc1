#include "store/shard.h"

#include <string.h>
#include <xxhash.h>

static uint64_t cut(const gw_node_type *type, gw_slots slots, size_t i, size_t pieces) {
    uint64_t length = slots.end - slots.first, even = slots.first + length * i / pieces;
    uint64_t best = even, reach = i == 0 || i == pieces ? 0 : length / pieces / 16;
    const uint32_t *bounds = type->bounds.array.data;
    for (int64_t part = 0; part < type->bounds.array.shape[0]; part++) {
        uint64_t distance = gw_max(bounds[part], even) - gw_min(bounds[part], even);
        if (distance < reach) {
            best = bounds[part];
            reach = distance;
        }
    }
    return best;
}

gw_slots gw_slots_piece(const gw_node_type *type, gw_slots slots, size_t i, size_t pieces) {
    return (gw_slots){cut(type, slots, i, pieces), cut(type, slots, i + 1, pieces)};
}

bool gw_tensor_is_divisible(const gw_named_array *tensor) {
    gw_array rows = gw_tensor_rows(tensor);
    return gw_array_row_bytes(&rows) > gw_dtype_size(rows.dtype);
}

static gw_status add_checksum(gw_array_file *file, void *sum, gw_error *err) {
    (void)err;
    *(uint64_t *)sum += XXH3_64bits_withSeed(file->name, strlen(file->name), file->checksum);
    return GW_OK;
}

uint64_t gw_manifest_identity(const gw_manifest *manifest) {
    uint64_t sum = 0;
    gw_manifest_visit(manifest, add_checksum, &sum, NULL);
    return manifest->shard.count > 0 ? manifest->shard.origin : sum >> 1;
}

gw_status gw_manifest_check_whole(const gw_manifest *manifest, const char *action, gw_error *err) {
    return manifest->shard.count == 0
               ? GW_OK
               : gw_fail(err, GW_EINVAL, "%s: is shard %d of %d, and only a whole store can be %s",
                         manifest->path, manifest->shard.index, manifest->shard.count, action);
}
