#include "graph/metis.h"

#include <errno.h>
#include <fcntl.h>
#include <metis.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/crew.h"

/* METIS adds weights up in 32 bits. */
#define MAX_TOTAL_WEIGHT ((uint64_t)1 << 29)

typedef struct {
    idx_t num_vertices, parts;
    idx_t *offsets, *vertex_weights, *neighbors, *edge_weights;
} metis_graph;

/* In memory shared with the child. */
typedef struct {
    atomic_int status;
    idx_t part_of[];
} metis_result;

static idx_t scaled(uint64_t weight, uint64_t total) {
    return (idx_t)gw_ceil_div(weight, total / MAX_TOTAL_WEIGHT + 1);
}

/* METIS checks nothing, and needs a symmetric graph without loops or repeats. */
static void fill_adjacency(metis_graph *graph, gw_record *edges, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        edges[count + i] = (gw_record){edges[i].key << 32 | edges[i].key >> 32, edges[i].value};
        total += 2 * edges[i].value;
    }
    count *= 2;
    const gw_record *sorted = gw_sort_records(edges, edges + count, count);
    idx_t entries = 0;
    for (size_t i = 0; i < count;) {
        uint64_t key = sorted[i].key, weight = 0;
        for (; i < count && sorted[i].key == key; i++)
            weight += sorted[i].value;
        if (key >> 32 == (uint32_t)key)
            continue;
        graph->offsets[(key >> 32) + 1]++;
        graph->neighbors[entries] = (idx_t)(uint32_t)key;
        graph->edge_weights[entries++] = scaled(weight, total);
    }
    for (idx_t v = 0; v < graph->num_vertices; v++)
        graph->offsets[v + 1] += graph->offsets[v];
}

static void leave_now(void) {
    _exit(1);
}

static _Noreturn void run_child(metis_graph *graph, metis_result *result) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    atexit(leave_now); /* before the host's handlers could run, or its buffers be flushed twice */
    signal(SIGSEGV, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    closefrom(0);
    /* METIS reports a failed allocation by raising this. */
    sigset_t aborting;
    sigemptyset(&aborting);
    sigaddset(&aborting, SIGABRT);
    sigprocmask(SIG_UNBLOCK, &aborting, NULL);
    idx_t options[METIS_NOPTIONS], constraints = 1, cut;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = 1;
    options[METIS_OPTION_UFACTOR] = 50; /* locality matters more than equal sizes */
    /* Recursive bisection numbers the parts along its tree, which keeps regions together. */
    result->status = METIS_PartGraphRecursive(
        &graph->num_vertices, &constraints, graph->offsets, graph->neighbors, graph->vertex_weights,
        NULL, graph->edge_weights, &graph->parts, NULL, NULL, options, &cut, result->part_of);
    _exit(0);
}

static gw_status run(metis_graph *graph, metis_result *result, gw_task *task, gw_error *err) {
    /* A helper that is still starting may hold an allocator's lock, which the child would keep. */
    gw_dismiss_team();
    pid_t child = fork();
    if (child < 0)
        return gw_fail_errno(err, errno, "METIS", "start");
    if (child == 0)
        run_child(graph, result);
    /* The host may reap children itself, so the verdict comes through the shared memory. */
    for (useconds_t pause = 100; waitpid(child, NULL, WNOHANG) == 0; pause += pause / 8) {
        if (task->canceled)
            kill(child, SIGKILL);
        usleep(pause = (useconds_t)gw_min(pause, 10000));
    }
    GW_TRY(gw_task_check(task, err));
    if (result->status == METIS_OK)
        return GW_OK;
    return gw_fail(err, result->status == METIS_ERROR_MEMORY ? GW_ENOMEM : GW_EIO,
                   "METIS failed or was killed (status %d) on %d vertices; the input order does "
                   "without it",
                   (int)result->status, (int)graph->num_vertices);
}

gw_status gw_metis_partition(size_t num_vertices, const uint32_t *weights, gw_record *edges,
                             size_t num_edges, size_t parts, gw_task *task, uint32_t *part_of,
                             gw_error *err) {
    if (parts < 2) { /* METIS gets this case wrong. */
        for (size_t v = 0; v < num_vertices; v++)
            part_of[v] = 0;
        return GW_OK;
    }
    GW_TRY(gw_task_report(task, "running METIS", 0, 0, err));
    GW_SCOPED(gw_buffer) arrays = {0};
    GW_TRY(gw_buffer_zeros(&arrays, 2 * num_vertices + 1 + 4 * num_edges, sizeof(idx_t), err));
    metis_graph graph = {(idx_t)num_vertices, (idx_t)parts, .offsets = arrays.data};
    graph.vertex_weights = graph.offsets + num_vertices + 1;
    graph.neighbors = graph.vertex_weights + num_vertices;
    graph.edge_weights = graph.neighbors + 2 * num_edges;
    fill_adjacency(&graph, edges, num_edges);
    uint64_t total = 0;
    for (size_t v = 0; v < num_vertices; v++)
        total += weights[v];
    for (size_t v = 0; v < num_vertices; v++)
        graph.vertex_weights[v] = scaled(weights[v], total);

    size_t bytes = sizeof(metis_result) + num_vertices * sizeof(idx_t);
    metis_result *result =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (result == MAP_FAILED)
        return gw_fail_errno(err, errno, "METIS", "share memory");
    gw_status status = run(&graph, result, task, err);
    for (size_t v = 0; v < num_vertices; v++)
        part_of[v] = (uint32_t)gw_min((uint32_t)result->part_of[v], parts - 1);
    munmap(result, bytes);
    return status;
}
