#include "loader/plan.h"

#include <math.h>

#include "loader/assemble.h"

enum { MAX_GROUP = 255 /* counts are bytes */, MAX_RIDERS = 4096 };

/* Threads' stacks and malloc arenas, page tables and lookups beside the loader. */
static size_t usable(const gw_recipe *recipe, size_t memory) {
    size_t stacks = (size_t)recipe->store->info.threads * 512 * GW_KIB;
    return gw_minus(memory, gw_min(memory / 32, 32 * GW_MIB) + memory / 512 +
                                gw_min(memory / 8, GW_MIB + stacks));
}

static size_t unpaid_bytes(const gw_column *columns, size_t count) {
    size_t bytes = 0;
    for (size_t c = 0; c < count; c++)
        bytes += columns[c].resident ? 0 : gw_array_file_charge(columns[c].file);
    return bytes;
}

static size_t unpaid_tensor_bytes(const gw_recipe *recipe) {
    size_t bytes = 0;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        bytes += unpaid_bytes(recipe->own[t].columns, recipe->own[t].count);
    return bytes;
}

static void describe(const gw_recipe *recipe, const gw_demand *demand, gw_loader_plan *plan) {
    gw_plan *shown = &plan->shown;
    size_t tensors = unpaid_tensor_bytes(recipe),
           topology = gw_recipe_swept_bytes(recipe) - tensors;
    shown->budget = recipe->store->info.memory;
    shown->resident = gw_recipe_stored_bytes(recipe) - topology - tensors;
    shown->batches = plan->buffers * demand->batch + demand->fixed;
    shown->window = plan->row_memory;
    shown->topology_resident = topology == 0;
    shown->tensors_resident = tensors == 0;
    shown->shares_sweeps = gw_recipe_is_divided(recipe);
    shown->sampled_together = (int64_t)plan->group;
    shown->reader = plan->in_memory                          ? "memory"
                    : gw_store_reads_directly(recipe->store) ? "direct"
                                                             : "mmap";
    plan->own_bytes = shown->batches + shown->sampling + shown->window;
}

bool gw_plan_in_memory(const gw_recipe *recipe, const gw_demand *demand, size_t memory,
                       gw_loader_plan *plan) {
    size_t worker = demand->job + demand->map;
    size_t least =
        gw_recipe_swept_bytes(recipe) + demand->fixed + GW_BATCHES_IN_HAND * demand->batch + worker;
    if (least > usable(recipe, memory) || gw_recipe_is_divided(recipe))
        return false;
    size_t spare = usable(recipe, memory) - least, threads = (size_t)recipe->store->info.threads;
    size_t more_workers = gw_min(spare / (worker + demand->batch), threads - 1);
    spare -= more_workers * (worker + demand->batch);
    /* Small batches come so fast that a longer queue saves waking the workers for each. */
    size_t queued = gw_clamp(8 * GW_MIB / demand->batch, 1, 4 * threads);
    *plan = (gw_loader_plan){.shown.sampling = (1 + more_workers) * worker,
                             .in_memory = true,
                             .buffers = GW_BATCHES_IN_HAND + more_workers +
                                        gw_min(spare / demand->batch, queued),
                             .workers = 1 + (int)more_workers,
                             .group = 1};
    gw_recipe_set_resident(recipe, true);
    describe(recipe, demand, plan);
    return true;
}

/* A division of the memory that is left once the least of everything is paid for. */
typedef struct {
    size_t more_workers, more_jobs, sampling_bytes, row_memory;
    double cost; /* bytes of disk traffic for each batch */
} division;

typedef struct {
    const gw_recipe *recipe;
    const gw_demand *demand;
    size_t job, worker, scratch;
} dividing;

/* The hot rows are not known yet. With heavy-tailed degrees, the hottest share f of the rows gets
 * about the square root of f of the draws. */
static double guess_row_cost(const dividing *given, size_t memory) {
    double cost = INFINITY, table_bytes = (double)unpaid_tensor_bytes(given->recipe);
    for (size_t quarters = 0; quarters < 4; quarters++) {
        size_t hot = memory / 4 * quarters;
        double miss_rate = 1 - fmin(sqrt((double)hot / table_bytes), 0.9);
        cost = fmin(cost, gw_plan_window(given->recipe, given->demand, miss_rate, memory - hot,
                                         given->scratch)
                              .cost);
    }
    return cost;
}

/* The traffic of sampling so many batches together. */
static double sampling_cost(const dividing *given, const gw_use *use, double batches) {
    const gw_scheme *scheme = &given->recipe->scheme;
    double seeds = batches * (double)given->demand->sizes.seeds;
    double expanded =
        batches * (double)given->demand->expanded / (double)given->recipe->num_edge_types;
    if (use->reach == GW_FOR_SEEDS)
        return gw_sweep_cost(&use->table, seeds * (1 + scheme->links.negatives));
    if (use->reach == GW_EACH_STEP)
        return (double)scheme->walks.length * gw_sweep_cost(&use->table, seeds);
    /* The last hop has most of the nodes, but the earlier ones have their own sweeps. */
    double cost = gw_sweep_cost(&use->table, expanded);
    for (int hop = 1; use->reach == GW_EACH_HOP && hop < scheme->hops; hop++)
        cost += gw_sweep_cost(&use->table, expanded /= 8);
    return cost;
}

static division divide_at(const dividing *given, size_t spare, size_t for_sampling) {
    const gw_recipe *recipe = given->recipe;
    const gw_demand *demand = given->demand;
    /* Part of a group may still be waiting when the next is sampled. */
    size_t job = given->job + given->job / GW_GROUP_OVERLAP;
    division split = {
        gw_min(for_sampling / 4 / given->worker, (size_t)recipe->store->info.threads - 1)};
    split.more_jobs = gw_min((for_sampling - split.more_workers * given->worker) / job,
                             gw_clamp((size_t)demand->batches, 1, MAX_GROUP) - 1);
    split.sampling_bytes = split.more_workers * given->worker + split.more_jobs * job;
    double group = 1 + (double)split.more_jobs;
    for (const gw_use *use = recipe->uses; use; use = use->next)
        split.cost += use->table.rows > 0 ? sampling_cost(given, use, group) / group : 0;
    if (unpaid_tensor_bytes(recipe) > 0) {
        split.row_memory = spare - split.sampling_bytes;
        split.cost += guess_row_cost(given, split.row_memory);
    }
    return split;
}

static division divide(const dividing *given, size_t spare) {
    division best = divide_at(given, spare, spare);
    /* Never less than a twelfth: the hot rows are chosen from a group's batches too. */
    for (size_t for_sampling = spare / 2; for_sampling > spare / 12;
         for_sampling = for_sampling / 4 * 3) {
        division trial = divide_at(given, spare, for_sampling);
        best = trial.cost < best.cost ? trial : best;
    }
    return best;
}

/* Makes the columns resident if that saves more reading than their memory would elsewhere. */
static void hold_if_better(const dividing *given, gw_column *columns, size_t count, size_t *spare) {
    size_t bytes = unpaid_bytes(columns, count);
    if (bytes == 0 || bytes > *spare)
        return;
    gw_column before[GW_MAX_COLUMNS];
    memcpy(before, columns, count * sizeof *columns);
    double cost = divide(given, *spare).cost;
    for (size_t c = 0; c < count; c++)
        columns[c].resident = true;
    if (divide(given, *spare - bytes).cost < cost)
        *spare -= bytes;
    else
        memcpy(columns, before, count * sizeof *columns);
}

static void choose_resident(const dividing *given, size_t *spare) {
    const gw_recipe *recipe = given->recipe;
    gw_table *nodes = recipe->own, *end = nodes + recipe->num_node_types;
    for (gw_table *table = nodes; table < end; table++)
        hold_if_better(given, table->columns, table->count, spare);
    for (int reach = GW_EACH_STEP; reach >= GW_FOR_SEEDS; reach--)
        for (gw_use *use = recipe->uses; use; use = use->next)
            for (size_t c = 0; c < use->table.count && (int)use->reach == reach; c++)
                hold_if_better(given, &use->table.columns[c], 1, spare);
    for (gw_table *table = nodes; table < end; table++)
        for (size_t c = 0; c < table->count; c++)
            hold_if_better(given, &table->columns[c], 1, spare);
}

bool gw_plan_swept(const gw_recipe *recipe, const gw_demand *demand, size_t memory, size_t scratch,
                   gw_loader_plan *plan) {
    size_t sweep = gw_max(recipe->sweep_minimum, gw_min(memory / 128, 40 * GW_MIB));
    size_t window_sweep = gw_max(sweep, gw_min(memory / 40, 128 * GW_MIB));
    /* A worker lists the rows to sweep, and sorts the list. */
    dividing given = {recipe, demand, demand->swept_job, gw_max(demand->map + 2 * demand->keys, 1),
                      scratch};
    /* One job is being sampled, and one assembled, with a list to sort. */
    size_t sampling = (1U + !gw_recipe_is_divided(recipe) + (scratch > 0)) * sweep + window_sweep +
                      given.worker + 2 * given.job + demand->keys;
    sampling += recipe->longest_row > 0 ? sweep + recipe->longest_row : 0;
    size_t least = demand->fixed + GW_BATCHES_IN_HAND * demand->batch + sampling;
    if (least > usable(recipe, memory))
        return scratch && gw_plan_swept(recipe, demand, memory, 0, plan);
    size_t spare = usable(recipe, memory) - least;
    *plan = (gw_loader_plan){
        .buffers = GW_BATCHES_IN_HAND, .sweep_bytes = sweep, .window_sweep_bytes = window_sweep};
    choose_resident(&given, &spare);
    if (demand->batch < spare / 32) {
        plan->buffers++;
        spare -= demand->batch;
    }
    division split = divide(&given, spare);
    plan->workers = 1 + (int)split.more_workers;
    plan->group = 1 + split.more_jobs;
    if (gw_recipe_swept_bytes(recipe) == 0) /* A longer group would only come later. */
        plan->group = gw_min(plan->group, 2 * GW_GROUP_OVERLAP * (size_t)plan->workers);
    plan->row_memory = split.row_memory;
    plan->shown.sampling = sampling + split.sampling_bytes;
    describe(recipe, demand, plan);
    if (split.row_memory > 0) {
        plan->shown.scratch = scratch;
        plan->shown.window_batches =
            (int64_t)gw_plan_window(recipe, demand, 1, split.row_memory, scratch).riders;
    }
    return true;
}

size_t gw_plan_minimum(const gw_recipe *recipe, const gw_demand *demand) {
    gw_loader_plan plan;
    for (size_t memory = GW_PAGE;; memory += memory / 64) {
        gw_recipe_set_resident(recipe, false);
        if (gw_plan_in_memory(recipe, demand, memory, &plan) ||
            gw_plan_swept(recipe, demand, memory, 0, &plan))
            return memory;
    }
}

/* The traffic of a sweep for so many batches' rows. */
static double row_cost(const gw_recipe *recipe, const gw_demand *demand, double batches) {
    double cost = 0;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        if (demand->sizes.nodes[t] > 0)
            cost += gw_sweep_cost(&recipe->own[t], batches * (double)demand->sizes.nodes[t]);
    return cost;
}

static gw_window_plan plan_window(const gw_recipe *recipe, const gw_demand *demand,
                                  double miss_rate, size_t memory, size_t scratch) {
    double misses = 0, rows = 0, batches = (double)demand->batches;
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        double missed = fmax(miss_rate * (double)demand->sizes.nodes[t], 1);
        misses += gw_table_swept_width(&recipe->own[t]) > 0 ? missed : 0;
        rows += missed * (double)gw_job_packed_row_bytes(&recipe->own[t]);
    }
    double full = (double)demand->packed + rows;
    size_t chunk =
        (size_t)1 << gw_clamp(gw_bit_width((uint64_t)(full / 512)), scratch ? 12 : 10, 19);
    /* A rider keeps its list and one chunk in memory. Its stream is half full on average. */
    double carried = misses * sizeof(uint64_t) + (double)(chunk + demand->carried);
    double room = (double)memory + (double)scratch, average = full - rows / 2 + (double)chunk;
    double more = gw_recipe_is_divided(recipe) ? 3 : 1; /* The oldest is cut, and holds little. */
    double riders = fmin(fmin(room / (carried + average) + more, (double)memory / carried),
                         fmin(batches, MAX_RIDERS));
    riders = floor(riders);
    double in_memory = (double)memory - riders * carried, capacity = in_memory + (double)scratch;
    if (riders < 1 || capacity < full)
        return (gw_window_plan){.cost = row_cost(recipe, demand, miss_rate)};
    /* Filling and emptying the window takes one turn more, unless all batches set off at once. */
    double sharing = fmax(fmin(riders, floor(capacity / full)), batches / (batches / riders + 1));
    double spilled = fmax(1 - in_memory / fmin(capacity, riders * full), 0);
    return (gw_window_plan){.riders = (size_t)riders,
                            .spool = {chunk, (size_t)riders, (size_t)in_memory / chunk,
                                      gw_min(scratch / chunk, GW_SPOOL_UNLIMITED)},
                            .cost = row_cost(recipe, demand, sharing * miss_rate) / sharing +
                                    2 * spilled * full};
}

gw_window_plan gw_plan_window(const gw_recipe *recipe, const gw_demand *demand, double miss_rate,
                              size_t memory, size_t scratch) {
    gw_window_plan without = plan_window(recipe, demand, miss_rate, memory, 0);
    gw_window_plan with = plan_window(recipe, demand, miss_rate, memory, scratch);
    return with.cost < without.cost ? with : without;
}

gw_hot_plan gw_plan_hot_rows(const gw_recipe *recipe, const gw_demand *demand,
                             const uint64_t bytes_by_count[256], size_t fixed, size_t memory,
                             size_t scratch) {
    enum { STEPS = 8 }; /* in which the rows of one count are tried */
    double draws = 0;
    for (unsigned count = 1; count < 256; count++)
        draws += (double)(count * bytes_by_count[count]);
    gw_hot_plan best = {.miss_rate = 1}, trial = best;
    double least_cost = gw_plan_window(recipe, demand, 1, memory, scratch).cost;
    size_t above = fixed;
    for (unsigned count = 255; count >= 1; above += bytes_by_count[count--]) {
        /* Good and Turing: rows seen n times will get the share that those seen n + 1 times had. */
        double share = count < 255 ? (count + 1) * (double)bytes_by_count[count + 1] / draws : 0;
        for (unsigned step = 1; step <= STEPS; step++) {
            size_t bytes = above + bytes_by_count[count] * step / STEPS;
            trial = (gw_hot_plan){count, (double)step / STEPS,
                                  fmax(trial.miss_rate - share / STEPS, 0)};
            if (bytes > memory)
                return best;
            double cost =
                gw_plan_window(recipe, demand, trial.miss_rate, memory - bytes, scratch).cost;
            if (cost < least_cost && bytes > fixed) {
                least_cost = cost;
                best = trial;
            }
        }
    }
    return best;
}
