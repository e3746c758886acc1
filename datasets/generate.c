/* A synthetic graph with the traits that matter to a sampler and a disk: heavy-tailed degrees,
 * communities within regions, and ids that give neither away.
 *
 * Nodes are made in community order, at "places", and a keyed permutation turns places into ids.
 * Every value is a function of the seed and its own number, so threads change nothing. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "base/task.h"
#include "io/array_file.h"
#include "io/draft.h"

enum {
    COMMUNITY = 4096,
    REGION = 64 * COMMUNITY,
    LOCAL_NODES = 2 * REGION,
    MAX_FEATURES = 1 << 16
};
#define BLOCK_BYTES GW_MIB
#define INSIDE_COMMUNITY 0.65
#define INSIDE_REGION 0.25
#define STRAY_LABELS 0.15 /* of nodes whose class is not their community's */

typedef struct {
    const char *name;
    int64_t nodes, edges;
    int features, classes;
    double train_share;
} workload;

static const workload workloads[] = {
    {"small", 100000, 2000000, 32, 8, 0.08},
    {"P", 2450000, 125000000, 100, 47, 0.08},
    {"L", 28000000, 400000000, 128, 172, 0.01},
};

enum { SHUFFLE, EDGES, CLASSES, LABELS, NOISE, CENTROIDS, SPLITS };

typedef struct generating generating;
typedef size_t (*row_fn)(const generating *job, uint64_t number, void *row); /* returns rows made */

struct generating {
    const char *path;
    workload size;
    uint64_t nodes;
    gw_random streams[SPLITS + 1];
    gw_buffer centroids; /* float [classes][features] */
    gw_draft draft;
    /* The file being written. */
    row_fn make;
    size_t count, row_bytes, block_items;
    double from, to; /* a split's stretch of the nodes' lots */
    uint64_t places; /* and the places that it is drawn from */
    gw_per_thread blocks;
    size_t made[GW_MAX_THREADS];
    gw_array_writer writer;
};

/* A Feistel network over the next power of two, repeated until it lands among the nodes. */
static uint64_t permute(const generating *job, uint64_t value, bool backwards) {
    unsigned bits = gw_bit_width(job->nodes), low_bits = bits / 2;
    uint64_t masks[2] = {((uint64_t)1 << low_bits) - 1, ((uint64_t)1 << (bits - low_bits)) - 1};
    do {
        uint64_t halves[2] = {value & masks[0], value >> low_bits};
        for (uint64_t step = 0; step < 3; step++) {
            uint64_t round = backwards ? 2 - step : step, side = round % 2;
            halves[side] ^=
                gw_hash(job->streams[SHUFFLE].state + (halves[!side] << 2) + round) & masks[side];
        }
        value = halves[1] << low_bits | halves[0];
    } while (value >= job->nodes);
    return value;
}

/* A node from the block of span places that holds near. A community's first nodes are its hubs. */
static uint64_t pick_node(const generating *job, gw_random *random, uint64_t near, uint64_t span) {
    uint64_t first = near - near % span;
    uint64_t place = first + gw_random_below(random, gw_min(span, job->nodes - first));
    place -= place % COMMUNITY;
    double lot = gw_random_unit(random);
    return place + (uint64_t)(lot * lot * (double)gw_min(COMMUNITY, job->nodes - place));
}

static size_t make_edge_pair(const generating *job, uint64_t number, void *rows) {
    gw_random random = gw_random_branch(job->streams[EDGES], number);
    uint64_t one = pick_node(job, &random, 0, job->nodes);
    double reach = gw_random_unit(&random);
    uint64_t other = pick_node(job, &random, one,
                               reach < INSIDE_COMMUNITY                   ? COMMUNITY
                               : reach < INSIDE_COMMUNITY + INSIDE_REGION ? REGION
                                                                          : job->nodes);
    int64_t *ids = rows;
    ids[0] = ids[3] = (int64_t)permute(job, one, false);
    ids[1] = ids[2] = (int64_t)permute(job, other, false);
    return gw_min(2, (uint64_t)job->size.edges - 2 * number);
}

static size_t make_community(const generating *job, uint64_t id, void *row) {
    *(int64_t *)row = (int64_t)(permute(job, id, true) / COMMUNITY);
    return 1;
}

static size_t make_label(const generating *job, uint64_t id, void *row) {
    gw_random random = gw_random_branch(job->streams[LABELS], id);
    if (gw_random_unit(&random) >= STRAY_LABELS)
        random = gw_random_branch(job->streams[CLASSES], permute(job, id, true) / COMMUNITY);
    *(int64_t *)row = (int64_t)gw_random_below(&random, (uint64_t)job->size.classes);
    return 1;
}

static size_t make_features(const generating *job, uint64_t id, void *row) {
    int64_t label;
    make_label(job, id, &label);
    const float *centroid = (const float *)job->centroids.data + label * job->size.features;
    gw_random random = gw_random_branch(job->streams[NOISE], id);
    uint64_t bits = 0;
    for (int f = 0; f < job->size.features; f++, bits >>= 16) {
        if (f % 4 == 0)
            bits = gw_random_next(&random);
        ((float *)row)[f] = centroid[f] + (float)(int16_t)bits * 0x1p-14F;
    }
    return 1;
}

static size_t make_member(const generating *job, uint64_t id, void *row) {
    gw_random random = gw_random_branch(job->streams[SPLITS], id);
    double lot = gw_random_unit(&random);
    *(int64_t *)row = (int64_t)id;
    return lot >= job->from && lot < job->to && permute(job, id, true) < job->places;
}

static gw_status make_block(void *context, size_t block, int thread, gw_error *err) {
    (void)err;
    generating *job = context;
    char *rows = gw_per_thread_at(&job->blocks, thread);
    size_t made = 0, first = block * job->block_items;
    for (size_t item = first; item < gw_min(first + job->block_items, job->count); item++)
        made += job->make(job, item, rows + made * job->row_bytes);
    job->made[thread] = made;
    return GW_OK;
}

static gw_status write_block(void *context, size_t block, int thread, gw_error *err) {
    (void)block;
    generating *job = context;
    return gw_array_writer_append(&job->writer, gw_per_thread_at(&job->blocks, thread),
                                  job->made[thread] * job->row_bytes, err);
}

static gw_status write_file(generating *job, gw_task *task, const char *name, gw_array row,
                            row_fn make, size_t count, gw_error *err) {
    gw_array_file file;
    job->make = make;
    job->count = count;
    job->row_bytes = gw_array_row_bytes(&row);
    job->block_items = BLOCK_BYTES / 2 / job->row_bytes;
    GW_TRY(gw_array_writer_open(&job->writer, &job->draft.directory, name, row, task->memory, &file,
                                err));
    gw_loop loop = {name, gw_ceil_div(count, job->block_items), make_block, write_block, job};
    GW_TRY(gw_task_loop(task, loop, err));
    return gw_array_writer_close(&job->writer,
                                 gw_array_writer_written(&job->writer) / job->row_bytes, err);
}

static gw_status write_splits(generating *job, gw_task *task, gw_error *err) {
    double share = job->size.train_share;
    double local = fmin(share * (double)job->nodes / (double)gw_min(job->nodes, LOCAL_NODES), 1);
    const struct {
        const char *name;
        double from, to;
        uint64_t places;
    } splits[] = {{"train.npy", 0, share, job->nodes},
                  {"val.npy", 1 - share / 4, 1, job->nodes},
                  {"test.npy", 1 - share / 2, 1 - share / 4, job->nodes},
                  {"local.npy", 0, local, LOCAL_NODES}};
    for (size_t s = 0; s < GW_COUNT(splits); s++) {
        job->from = splits[s].from;
        job->to = splits[s].to;
        job->places = splits[s].places;
        GW_TRY(write_file(job, task, splits[s].name, gw_vector(GW_I64, NULL, 0), make_member,
                          job->nodes, err));
    }
    return GW_OK;
}

static gw_status generate(gw_task *task, void *argument, gw_error *err) {
    generating *job = argument;
    size_t values = (size_t)job->size.classes * (size_t)job->size.features;
    GW_TRY(gw_buffer_reserve(&job->centroids, values, sizeof(float), err));
    for (size_t i = 0; i < values; i++)
        ((float *)job->centroids.data)[i] = (float)gw_random_unit(&job->streams[CENTROIDS]) - 0.5F;
    GW_TRY(gw_per_thread_create(&job->blocks, task->threads, BLOCK_BYTES, err));
    GW_TRY(gw_draft_begin(&job->draft, job->path, err));
    gw_array pair = {.dtype = GW_I64, .ndim = 2, .shape = {0, 2}}, one = gw_vector(GW_I64, NULL, 0);
    gw_array features = {.dtype = GW_F32, .ndim = 2, .shape = {0, job->size.features}};
    GW_TRY(write_file(job, task, "edges.npy", pair, make_edge_pair,
                      gw_ceil_div((uint64_t)job->size.edges, 2), err));
    GW_TRY(write_file(job, task, "x.npy", features, make_features, job->nodes, err));
    GW_TRY(write_file(job, task, "y.npy", one, make_label, job->nodes, err));
    GW_TRY(write_file(job, task, "community.npy", one, make_community, job->nodes, err));
    GW_TRY(write_splits(job, task, err));
    GW_TRY(gw_task_report(task, "flushing", 0, 0, err));
    return gw_draft_publish(&job->draft, err);
}

static gw_status choose_size(const gw_generate_options *options, workload *size, gw_error *err) {
    const char *name = options->workload ? options->workload : workloads[0].name;
    size_t w = 0;
    while (w < GW_COUNT(workloads) && strcasecmp(workloads[w].name, name) != 0)
        w++;
    if (w == GW_COUNT(workloads))
        return gw_fail(err, GW_EINVAL, "'%s' is not a workload: choose small, P or L", name);
    *size = workloads[w];
    double degree = (double)size->edges / (double)size->nodes;
    size->nodes = options->num_nodes ? options->num_nodes : size->nodes;
    size->features = options->features ? options->features : size->features;
    size->classes = options->classes ? options->classes : size->classes;
    if (size->nodes < 1 || size->nodes > GW_MAX_NODES || options->num_edges < 0 ||
        size->features < 1 || size->features > MAX_FEATURES || size->classes < 1 ||
        size->classes > MAX_FEATURES)
        return gw_fail(err, GW_ERANGE,
                       "a graph can have 1 to %" PRId64 " nodes, and 1 to %d features "
                       "and classes",
                       GW_MAX_NODES, MAX_FEATURES);
    size->edges =
        options->num_edges ? options->num_edges : 2 * llround(degree * (double)size->nodes / 2);
    return GW_OK;
}

gw_status gw_generate(const char *path, const gw_generate_options *options, gw_error *err) {
    generating job = {.path = path};
    GW_TRY(choose_size(options, &job.size, err));
    job.nodes = (uint64_t)job.size.nodes;
    for (size_t s = 0; s < GW_COUNT(job.streams); s++)
        job.streams[s] = gw_random_branch(gw_random_seed(options->seed), s);
    gw_status status = gw_task_run(&options->resources, generate, &job, err);
    gw_array_writer_free(&job.writer);
    gw_per_thread_free(&job.blocks);
    gw_buffer_free(&job.centroids);
    gw_draft_free(&job.draft);
    return status;
}
