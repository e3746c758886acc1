/* Visiting whole rows of a CSR that is not in memory. The edges are taken a stretch at a time, in
 * file order, and so by partition. The rows that any sample wants there are swept into one buffer,
 * and each sample then visits its own. */
#include "sampler/group.h"

enum { BLOCK_EDGES = 64 }; /* The unit of copying. It divides a page, so none passes a file's. */

typedef struct {
    const gw_group *group;
    gw_table blocks; /* the neighbours and the keys */
    gw_buffer copies[2], wanted;
    gw_rider rider;
    uint64_t first, end; /* the stretch: the rows that begin in it, from the start of a block */
} scanning;

static void scanning_free(scanning *scan) {
    gw_buffer_free(&scan->copies[0]);
    gw_buffer_free(&scan->copies[1]);
    gw_buffer_free(&scan->wanted);
    gw_rider_free(&scan->rider);
}

static const gw_range *range_at(const gw_sample *sample, size_t i) {
    const gw_rider *rider = &sample->rider;
    return &sample->visit.ranges[gw_rider_place(rider, ((const uint64_t *)rider->keys.data)[i])];
}

/* Marks each rider's rows in the next stretch as requested. Returns where the last ends, or 0. */
static uint64_t choose_stretch(scanning *scan, size_t span) {
    const gw_group *group = scan->group;
    uint64_t first = UINT64_MAX, last = 0;
    for (gw_sample *const *at = group->samples; at < group->samples + group->count; at++)
        if ((*at)->visit.visit && (*at)->rider.next < (*at)->rider.count)
            first = gw_min(first, range_at(*at, (*at)->rider.next)->begin);
    scan->first = first - first % BLOCK_EDGES;
    scan->end = scan->first + span;
    for (size_t s = 0; s < group->count && first != UINT64_MAX; s++) {
        gw_sample *sample = group->samples[s];
        gw_rider *rider = &sample->rider;
        for (; sample->visit.visit && rider->requested < rider->count &&
               range_at(sample, rider->requested)->begin < scan->end;
             rider->requested++)
            last = gw_max(last, range_at(sample, rider->requested)->end);
    }
    return last;
}

static gw_status read_stretch(scanning *scan, uint64_t last, gw_error *err) {
    const gw_group *group = scan->group;
    size_t base = scan->first / BLOCK_EDGES, blocks = gw_ceil_div(last, BLOCK_EDGES) - base;
    GW_TRY(gw_buffer_grow(&scan->wanted, blocks, 1, err));
    char *wanted = memset(scan->wanted.data, 0, blocks), *arrays[2];
    for (size_t s = 0; s < group->count; s++) {
        const gw_sample *sample = group->samples[s];
        for (size_t i = sample->rider.next; sample->visit.visit && i < sample->rider.requested;
             i++) {
            size_t begin = range_at(sample, i)->begin / BLOCK_EDGES;
            memset(wanted + begin - base, 1,
                   gw_ceil_div(range_at(sample, i)->end, BLOCK_EDGES) - begin);
        }
    }
    GW_TRY(gw_rider_reserve(&scan->rider, blocks, scan->blocks.rows, err));
    for (size_t block = 0; block < blocks; block++)
        if (wanted[block])
            gw_rider_want(&scan->rider, base + block, block);
    for (size_t c = 0; c < 2; c++) {
        const gw_column *column = &scan->blocks.columns[c];
        GW_TRY(
            gw_buffer_reserve(&scan->copies[c], column->resident ? 0 : blocks, column->width, err));
        arrays[c] = scan->copies[c].data;
    }
    scan->rider.deliver = gw_rider_scatter;
    scan->rider.context = arrays;
    gw_status status = gw_sweep_advance(group->sweep, &scan->blocks, (gw_rider *[]){&scan->rider},
                                        1, base, base + blocks, err);
    status = status == GW_OK ? gw_sweep_drain(group->sweep, err) : status;
    scan->rider.context = NULL;
    return status;
}

static const void *edge_at(const scanning *scan, size_t c, uint64_t place) {
    const gw_column *column = &scan->blocks.columns[c];
    size_t width = column->width / BLOCK_EDGES;
    return width == 0         ? NULL
           : column->resident ? column->data + place * width
                              : (char *)scan->copies[c].data + (place - scan->first) * width;
}

static gw_status visit_stretch(void *context, size_t item, int thread, gw_error *err) {
    (void)thread;
    const scanning *scan = context;
    gw_sample *sample = scan->group->samples[item];
    gw_rider *rider = &sample->rider;
    while (sample->visit.visit && rider->next < rider->requested) {
        gw_row rows[GW_ROWS_AT_ONCE];
        size_t count = gw_min(GW_ROWS_AT_ONCE, rider->requested - rider->next);
        for (size_t i = 0; i < count; i++) {
            const gw_range *range = range_at(sample, rider->next++);
            rows[i] = (gw_row){(uint32_t)(range - sample->visit.ranges), gw_range_degree(*range),
                               edge_at(scan, 0, range->begin), edge_at(scan, 1, range->begin)};
        }
        GW_TRY(sample->visit.visit(scan->group, sample, rows, count, err));
    }
    return GW_OK;
}

gw_status gw_group_scan(const gw_group *group, const gw_visit *visit, gw_error *err) {
    GW_SCOPED(scanning) scan = {group, .blocks.count = 2};
    const gw_table *tables[] = {visit->neighbors, visit->keys};
    for (size_t c = 0; c < 2; c++) {
        gw_column *column = &scan.blocks.columns[c];
        *column = tables[c] ? tables[c]->columns[0] : (gw_column){.resident = true};
        column->stride = column->width *= BLOCK_EDGES;
        scan.blocks.rows = tables[c] ? gw_ceil_div(tables[c]->rows, BLOCK_EDGES) : scan.blocks.rows;
    }
    /* A block also takes its flag and its key. */
    size_t block_bytes = gw_table_swept_width(&scan.blocks) + 1 + sizeof(uint64_t);
    size_t span = gw_max(group->visit_bytes / block_bytes, 1) * BLOCK_EDGES;
    gw_loop loop = {.count = group->count, .work = visit_stretch, .context = &scan};
    for (uint64_t last; (last = choose_stretch(&scan, span)) > 0;) {
        GW_TRY(read_stretch(&scan, last, err));
        GW_TRY(group->count == 1 ? visit_stretch(&scan, 0, 0, err)
                                 : gw_task_loop(group->task, loop, err));
    }
    return GW_OK;
}
