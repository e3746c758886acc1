#include "graph/ids.h"

int64_t gw_ids_index(const int64_t *ids, size_t count, int64_t id) {
    if (!ids)
        return (uint64_t)id < count ? id : -1;
    size_t low = 0;
    for (size_t left = count; left > 0; left /= 2)
        low += ids[low + left / 2] < id ? left - left / 2 : 0;
    return low < count && ids[low] == id ? (int64_t)low : -1;
}

gw_status gw_id_map_append(gw_id_map *map, int64_t id, gw_error *err) {
    GW_TRY(gw_buffer_grow(&map->ids, map->count + 1, sizeof id, err));
    ((int64_t *)map->ids.data)[map->count++] = id;
    return GW_OK;
}

static uint64_t cell_of(const gw_id_map *map, int64_t id) {
    return ((uint64_t)id - *(const uint64_t *)map->ids.data) >> map->shift;
}

gw_status gw_id_map_seal(gw_id_map *map, gw_error *err) {
    if (map->count == 0)
        return GW_OK;
    const int64_t *ids = map->ids.data;
    while (cell_of(map, ids[map->count - 1]) >= map->count)
        map->shift++;
    GW_TRY(gw_buffer_reserve(&map->starts, map->count + 1, sizeof(uint32_t), err));
    uint32_t *starts = map->starts.data;
    for (size_t cell = 0, index = 0; cell <= map->count; cell++) {
        while (index < map->count && cell_of(map, ids[index]) < cell)
            index++;
        starts[cell] = (uint32_t)index;
    }
    return GW_OK;
}

void gw_id_map_free(gw_id_map *map) {
    gw_buffer_free(&map->ids);
    gw_buffer_free(&map->starts);
    *map = (gw_id_map){0};
}

void gw_id_map_translate(const gw_id_map *map, int64_t *ids, size_t count) {
    enum { AHEAD = 16 };
    const int64_t *known = map->ids.data;
    const uint32_t *starts = map->starts.data;
    size_t last = map->count - 1;
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * AHEAD < count) {
            __builtin_prefetch(&starts[gw_min(cell_of(map, ids[i + 2 * AHEAD]), last)]);
            __builtin_prefetch(&known[starts[gw_min(cell_of(map, ids[i + AHEAD]), last)]]);
        }
        const uint32_t *start = &starts[gw_min(cell_of(map, ids[i]), last)];
        int64_t found = gw_ids_index(known + start[0], start[1] - start[0], ids[i]);
        ids[i] = found < 0 ? -1 : start[0] + found;
    }
}
