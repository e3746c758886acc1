#include "graph/clusters.h"

enum { MAX_ROUNDS = 24, CHUNK = 256 };

typedef struct {
    const gw_sketch *sketch;
    uint32_t max_size;
    uint32_t *labels;
    uint32_t *sizes;
    uint32_t *choices; /* for the nodes of rows */
    gw_sketch_rows rows;
    int round;
} propagating;

/* The label that most neighbours have. Ties go to the larger cluster, which lets one label run
 * away with a community long before chance would. */
GW_DISPATCHED static uint32_t choose_label(const propagating *job, uint32_t own,
                                           const uint32_t *seen, uint32_t degree) {
    uint32_t votes[GW_SKETCH_MAX_DEGREE] = {0}, most = 0, own_votes = 0;
    for (uint32_t i = 0; i < degree; i++)
        own_votes += seen[i] == own;
    if (2 * own_votes > degree)
        return own;
    for (uint32_t i = 0; i < degree; i++)
#pragma omp simd
        for (uint32_t j = 0; j < GW_SKETCH_MAX_DEGREE; j++)
            votes[j] += seen[j] == seen[i];
    for (uint32_t i = 0; i < degree; i++)
        most = votes[i] > most ? votes[i] : most;
    uint64_t best = (uint64_t)own_votes << 32 | job->sizes[own];
    for (uint32_t i = 0, current = own; i < degree; i++) {
        if (votes[i] < most || seen[i] == current)
            continue;
        uint64_t size = job->sizes[seen[i]], score = (uint64_t)votes[i] << 32 | size;
        if (score >= best && size < job->max_size) {
            best = score;
            own = seen[i];
        }
    }
    return own;
}

/* In the first round every label has one vote, and nodes gather round their best-linked neighbour.
 */
static uint32_t choose_hub(const propagating *job, uint32_t node, const uint32_t *neighbors,
                           uint32_t degree) {
    const uint8_t *ranks = job->sketch->ranks.data;
    for (uint32_t i = 0; i < degree; i++)
        node = ranks[neighbors[i]] > ranks[node] ? neighbors[i] : node;
    return node;
}

static gw_status choose_chunk(void *context, size_t chunk, int thread, gw_error *err) {
    (void)thread, (void)err;
    const propagating *job = context;
    const gw_sketch_rows *rows = &job->rows;
    size_t first = chunk * CHUNK, end = gw_min(first + CHUNK, rows->count);
    const uint32_t *neighbors = rows->neighbors + rows->offsets[first];
    /* Fetching all the labels first keeps many cache misses in flight. */
    uint32_t seen[(CHUNK + 1) * GW_SKETCH_MAX_DEGREE];
    size_t entries = rows->offsets[end] - rows->offsets[first];
    for (size_t i = 0; i < entries; i++)
        seen[i] = job->round ? job->labels[neighbors[i]] : neighbors[i];
    for (size_t i = 0; i < GW_SKETCH_MAX_DEGREE; i++)
        seen[entries + i] = 0;
    for (size_t i = first; i < end; i++) {
        const uint32_t *row = seen + (rows->offsets[i] - rows->offsets[first]);
        uint32_t own = job->labels[rows->first + i],
                 degree = rows->offsets[i + 1] - rows->offsets[i];
        job->choices[i] =
            job->round ? choose_label(job, own, row, degree) : choose_hub(job, own, row, degree);
    }
    return GW_OK;
}

static size_t apply_choices(propagating *job) {
    size_t moved = 0;
    uint32_t *labels = job->labels + job->rows.first;
    for (size_t i = 0; i < job->rows.count; i++) {
        uint32_t choice = job->choices[i];
        if (choice == labels[i] || job->sizes[choice] >= job->max_size)
            continue;
        job->sizes[labels[i]]--;
        job->sizes[labels[i] = choice]++;
        moved++;
    }
    return moved;
}

/* A block of nodes chooses in parallel and then moves in order, so threads change nothing. */
static gw_status run_round(propagating *job, size_t block, gw_task *task, size_t *moved,
                           gw_error *err) {
    gw_sketch_rows *rows = &job->rows;
    rows->first = rows->count = rows->position = 0;
    do {
        GW_TRY(gw_sketch_next(job->sketch, block, rows, err));
        gw_loop loop = {
            .count = gw_ceil_div(rows->count, CHUNK), .work = choose_chunk, .context = job};
        GW_TRY(gw_task_loop(task, loop, err));
        *moved += apply_choices(job);
    } while (rows->count > 0);
    return GW_OK;
}

static gw_status propagate(propagating *job, size_t block, gw_task *task, gw_error *err) {
    for (; job->round < MAX_ROUNDS; job->round++) {
        size_t moved = 0;
        /* With no total, since it settles long before the last round. */
        GW_TRY(gw_task_report(task, "clustering", 0, 0, err));
        GW_TRY(run_round(job, block, task, &moved, err));
        if (job->round > 0 && moved <= job->sketch->num_nodes / 100)
            break;
    }
    return GW_OK;
}

/* Numbers the clusters in place of their sizes. Those below least_size are packed together, in
 * order, until they reach it. */
static size_t number_clusters(uint32_t *sizes, size_t count, uint64_t least_size, bool write) {
    size_t clusters = 0, pack = 0;
    uint64_t packed = least_size;
    for (size_t label = 0; label < count; label++) {
        if (sizes[label] == 0)
            continue;
        bool small = sizes[label] < least_size;
        if (small && packed >= least_size) {
            pack = clusters++;
            packed = 0;
        }
        packed += small ? sizes[label] : 0;
        size_t number = small ? pack : clusters++;
        if (write)
            sizes[label] = (uint32_t)number;
    }
    return clusters;
}

gw_status gw_clusters_find(const gw_sketch *sketch, uint32_t max_size, size_t max_clusters,
                           gw_task *task, uint32_t *cluster_of, size_t *count, gw_error *err) {
    size_t nodes = sketch->num_nodes, block = gw_clamp(nodes / 128, CHUNK, 1 << 16);
    GW_SCOPED(gw_buffer) space = {0};
    GW_TRY(gw_buffer_reserve(&space, nodes + block, sizeof(uint32_t), err));
    propagating job = {sketch, max_size, cluster_of, space.data,
                       .choices = (uint32_t *)space.data + nodes};
    for (size_t v = 0; v < nodes; v++) {
        job.labels[v] = (uint32_t)v;
        job.sizes[v] = 1;
    }
    gw_status status = propagate(&job, block, task, err);
    gw_sketch_rows_free(&job.rows);
    GW_TRY(status);
    uint64_t least_size = 1;
    while (number_clusters(job.sizes, nodes, least_size, false) > max_clusters)
        least_size *= 2;
    *count = number_clusters(job.sizes, nodes, least_size, true);
    for (size_t v = 0; v < nodes; v++)
        cluster_of[v] = job.sizes[cluster_of[v]];
    return GW_OK;
}
