/* The caller's side of a loader: its position, and the run that serves it.
 *
 * Batches are a function of the position alone. So a run can be thrown away at any time, when
 * another loader needs its memory or after a fork, and a new one started where it stood. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/crew.h"
#include "loader/assemble.h"
#include "loader/report.h"
#include "loader/save.h"
#include "loader/team.h"
#include "loader/trade.h"

enum { CANCEL_POLL_MS = 50 };

struct gw_loader {
    gw_lease lease; /* first, so that a lease leads to its loader */
    gw_recipe recipe;
    gw_seeds seeds;
    gw_demand demand;
    bool replays;
    gw_position position;
    atomic_bool canceled;

    gw_loader_plan plan;
    gw_counters counters;
    gw_report report;
    double started; /* 0 until the epoch's first batch is asked for */

    /* These belong to one process. */
    gw_ledger *ledger;
    pthread_mutex_t in_use; /* taken after the ledger's lock; keeps the run from being evicted */
    gw_crew *crew;          /* from the first run on */
    gw_pool *pool;
    gw_buffer desks;
    gw_replay replay;
    gw_run run; /* while the lease is running */
    gw_trade trade;
    gw_batch *traded; /* the next, which all ranks have made: it must outlast the run */
};

static void run_main(void *context, size_t first, size_t end) {
    (void)first, (void)end;
    gw_run *run = context;
    gw_error error;
    if (gw_seeds_shuffle(run->seeds, run->recipe, run->sampled_epoch, &error) != GW_OK)
        gw_run_fail(run, &error);
    else if (run->plan->in_memory)
        gw_run_in_memory(run);
    else
        gw_run_swept(run);
}

/* With the ledger's lock. */
static gw_status start_run(gw_loader *loader, gw_error *err) {
    int threads = loader->recipe.store->info.threads;
    if (!loader->crew)
        GW_TRY(gw_crew_create(threads, &loader->crew, err));
    GW_TRY(gw_ledger_acquire(loader->ledger, &loader->lease, &loader->plan, err));
    /* The plan pays only for the desks that it uses. */
    if (!loader->plan.in_memory || loader->plan.workers < threads)
        gw_desks_free(&loader->desks);
    gw_position at = loader->position;
    size_t taken = loader->run.queue.taken; /* in earlier runs */
    loader->run = (gw_run){.recipe = &loader->recipe,
                           .demand = &loader->demand,
                           .plan = &loader->plan,
                           .seeds = &loader->seeds,
                           .ledger = loader->ledger,
                           .lease = &loader->lease,
                           .replay = loader->replays ? &loader->replay : NULL,
                           .counters = &loader->counters,
                           .desks = &loader->desks,
                           .epoch = at.epoch,
                           .sampled_epoch = loader->replays ? 0 : at.epoch,
                           .first = at.batch,
                           .task.threads = threads,
                           .queue = {loader->pool, loader->plan.buffers, at.batch, .taken = taken,
                                     .arrived = PTHREAD_COND_INITIALIZER}};
    gw_pool_set_capacity(loader->pool, loader->plan.buffers);
    if (gw_recipe_is_divided(&loader->recipe))
        gw_trade_open(&loader->trade, &loader->run);
    gw_crew_start(loader->crew, run_main, &loader->run);
    return GW_OK;
}

/* With the ledger's lock. Buffers that are kept save faulting in new ones for the next epoch. */
static void stop_run(gw_loader *loader, bool keep_buffers) {
    pthread_mutex_lock(&loader->in_use);
    gw_run *run = loader->lease.running ? &loader->run : NULL;
    if (run) {
        gw_run_fail(run, &(gw_error){GW_ECANCELED, "canceled"});
        gw_crew_wait(loader->crew);
        gw_queue_free(&run->queue);
        if (run->line)
            gw_trade_close(&loader->trade);
    }
    size_t kept = keep_buffers && run && loader->plan.in_memory ? loader->plan.buffers : 0;
    if (run || !keep_buffers) {
        gw_pool_set_capacity(loader->pool, kept);
        if (!kept)
            gw_desks_free(&loader->desks);
        gw_ledger_release(loader->ledger, &loader->lease,
                          kept ? kept * loader->demand.batch + loader->plan.shown.sampling : 0);
    }
    pthread_mutex_unlock(&loader->in_use);
}

static void evict(gw_lease *lease) {
    gw_loader *loader = (gw_loader *)lease;
    stop_run(loader, false);
    lease->in_hand = gw_min(loader->pool->handed_out, GW_BATCHES_IN_HAND) * loader->demand.batch;
}

static bool is_attached(const gw_loader *loader) {
    return loader->pool && loader->pool->process == getpid();
}

/* Sets up what belongs to a process. After a fork, the parent's is left as it lies. */
static gw_status attach(gw_loader *loader, gw_error *err) {
    if (is_attached(loader))
        return GW_OK;
    loader->lease = (gw_lease){.recipe = &loader->recipe,
                               .demand = &loader->demand,
                               .wants_scratch = !loader->replays,
                               .least_bytes = gw_seeds_bytes(&loader->seeds),
                               .evict = evict};
    loader->crew = NULL;
    loader->desks = (gw_buffer){0};
    loader->replay = (gw_replay){0};
    loader->seeds.epoch = -1;
    pthread_mutex_init(&loader->in_use, NULL);
    GW_TRY(gw_ledger_of(loader->recipe.store, &loader->ledger, err));
    GW_TRY(gw_pool_create(loader->recipe.allocator, &loader->pool, err));
    pthread_mutex_lock(&loader->ledger->lock);
    gw_ledger_join(loader->ledger, &loader->lease);
    pthread_mutex_unlock(&loader->ledger->lock);
    return GW_OK;
}

static gw_status resolve(gw_loader *loader, gw_store *store, const gw_loader_options *options,
                         bool *wants_sharing, gw_error *err) {
    gw_recipe *recipe = &loader->recipe;
    GW_TRY(gw_recipe_init(recipe, store, options, err));
    GW_TRY(gw_seeds_init(&loader->seeds, recipe, options, err));
    GW_TRY(gw_demand_estimate(recipe, &loader->seeds, options, &loader->demand, err));
    if (!loader->trade.post.ranks.all_to_all)
        return GW_OK;
    gw_recipe_set_resident(recipe, false);
    *wants_sharing = gw_recipe_count_stored(recipe, true) > 0;
    if (*wants_sharing && options->replay)
        return gw_fail(err, GW_EINVAL, "%s: is a shard, whose batches cannot be replayed",
                       store->info.path);
    /* Replaying ranks would run out of scratch space at different batches. */
    *wants_sharing |=
        gw_recipe_count_stored(recipe, false) > 0 && !options->replay &&
        !gw_plan_in_memory(recipe, &loader->demand, store->info.memory, &loader->plan);
    return GW_OK;
}

static gw_status plan(gw_loader *loader, gw_error *err) {
    gw_recipe *recipe = &loader->recipe;
    const gw_store *store = recipe->store;
    size_t memory = store->info.memory, scratch = loader->replays ? 0 : store->scratch_size;
    if (gw_recipe_is_divided(recipe))
        gw_demand_add_exchange(recipe, &loader->demand);
    gw_recipe_set_resident(recipe, false);
    if (gw_plan_in_memory(recipe, &loader->demand, memory, &loader->plan) ||
        gw_plan_swept(recipe, &loader->demand, memory, scratch, &loader->plan))
        return attach(loader, err);
    size_t ranks = (size_t)store->ranks,
           each = gw_plan_minimum(recipe, &loader->demand) / 100 * 101;
    return gw_fail(
        err, GW_ENOMEM, "%s: batches of about %zu nodes need %s of memory%s, and the budget is %s",
        store->info.path, loader->demand.nodes, gw_format_size(ranks * each).text,
        ranks > 1 ? " for all ranks of the machine" : "", gw_format_size(ranks * memory).text);
}

static gw_status set_up(gw_loader *loader, gw_store *store, const gw_loader_options *options,
                        gw_error *err) {
    gw_post *post = &loader->trade.post;
    post->ranks = options->ranks;
    loader->replays = options->replay;
    GW_TRY(gw_team_meet(post, store, err));
    bool wants_sharing = false;
    gw_status status = resolve(loader, store, options, &wants_sharing, err);
    status = gw_team_agree(post, &loader->recipe, &loader->seeds, wants_sharing, status, err);
    if (status == GW_OK)
        status = plan(loader, err);
    return post->ranks.all_to_all && !post->told ? gw_post_confirm(post, status, err) : status;
}

gw_status gw_loader_create(gw_store *store, const gw_loader_options *options, gw_loader **out,
                           gw_error *err) {
    gw_loader *loader = *out = gw_new(1, sizeof *loader, err);
    if (!loader)
        return GW_ENOMEM;
    gw_status status = set_up(loader, store, options, err ?: &(gw_error){0});
    if (status != GW_OK) {
        gw_loader_free(loader);
        *out = NULL;
    }
    return status;
}

void gw_loader_free(gw_loader *loader) {
    if (!loader)
        return;
    if (is_attached(loader)) {
        pthread_mutex_lock(&loader->ledger->lock);
        stop_run(loader, false);
        gw_ledger_leave(loader->ledger, &loader->lease);
        pthread_mutex_unlock(&loader->ledger->lock);
        loader->ledger->scratch_used -= loader->replay.bytes;
        gw_replay_free(&loader->replay);
        gw_crew_destroy(loader->crew);
        gw_pool_leave(loader->pool);
    }
    gw_batch_release(loader->traded);
    gw_post_free(&loader->trade.post);
    gw_seeds_free(&loader->seeds);
    gw_recipe_free(&loader->recipe);
    free(loader);
}

const gw_recipe *gw_loader_recipe(const gw_loader *loader) {
    return &loader->recipe;
}

int64_t gw_loader_length(const gw_loader *loader) {
    return loader->seeds.batches;
}

static void end_run(gw_loader *loader, bool keep_buffers) {
    pthread_mutex_lock(&loader->ledger->lock);
    stop_run(loader, keep_buffers);
    loader->lease.interrupted = false;
    pthread_mutex_unlock(&loader->ledger->lock);
}

static size_t bytes_of(const gw_tensor *tensors, size_t count) {
    size_t bytes = 0;
    for (size_t t = 0; t < count; t++)
        bytes += (size_t)tensors[t].array.shape[0] * gw_array_row_bytes(&tensors[t].array);
    return bytes;
}

static void count_batch(gw_loader *loader, const gw_batch *batch) {
    gw_report *report = &loader->report;
    report->batches++;
    report->nodes += batch->num_nodes;
    report->edges += batch->num_edges;
    for (size_t t = 0; t < batch->num_node_types; t++)
        report->used_bytes +=
            bytes_of(batch->node_types[t].tensors, batch->node_types[t].num_tensors);
    for (size_t t = 0; t < batch->num_edge_types; t++)
        report->used_bytes +=
            bytes_of(batch->edge_types[t].tensors, batch->edge_types[t].num_tensors);
    /* Not at the next call, which may never come: an idle loader should hold no window. */
    if (++loader->position.batch == loader->seeds.batches)
        end_run(loader, true);
}

static gw_status poll_ranks(gw_loader *loader, int timeout_ms, gw_status status, bool *restart,
                            gw_error *err) {
    gw_trade_result result;
    GW_TRY(gw_trade_poll(&loader->trade, loader->position, timeout_ms, status, &result, err));
    *restart = result == GW_TRADE_RESTART;
    return result == GW_TRADE_QUEUED
               ? gw_queue_get(&loader->run.queue, 0, &(bool){false}, &loader->traded, err)
               : GW_OK;
}

/* Starts a run if there is none. */
static gw_status ask_run(gw_loader *loader, int timeout_ms, bool *ready, gw_batch **out,
                         gw_error *err) {
    bool restart = false;
    pthread_mutex_lock(&loader->ledger->lock);
    gw_status status = loader->lease.running ? GW_OK : start_run(loader, err);
    pthread_mutex_lock(&loader->in_use);
    pthread_mutex_unlock(&loader->ledger->lock);
    if (gw_recipe_is_divided(&loader->recipe))
        status = poll_ranks(loader, timeout_ms, status, &restart, err);
    else if (status == GW_OK)
        status = gw_queue_get(&loader->run.queue, timeout_ms, ready, out, err);
    pthread_mutex_unlock(&loader->in_use);
    if (restart)
        end_run(loader, false);
    return status;
}

/* Waits once for the next batch, and takes it if out is given. */
static gw_status poll_run(gw_loader *loader, int timeout_ms, bool *ready, gw_batch **out,
                          gw_error *err) {
    *ready = loader->position.batch == loader->seeds.batches;
    if (loader->canceled)
        return gw_fail_canceled(err);
    if (*ready)
        return GW_OK;
    GW_TRY(attach(loader, err));
    double asked = gw_now();
    if (loader->started == 0) {
        loader->started = asked;
        loader->report = (gw_report){0};
        loader->counters = (gw_counters){0};
    }
    gw_status status =
        loader->traded ? GW_OK : ask_run(loader, timeout_ms, ready, out, err ?: &(gw_error){0});
    *ready |= loader->traded != NULL;
    if (loader->traded && out) {
        *out = loader->traded;
        loader->traded = NULL;
    }
    if (status == GW_OK && out && *out &&
        (status = gw_batch_refresh(*out, &loader->recipe, err)) != GW_OK) {
        gw_batch_release(*out);
        *out = NULL;
    }
    double now = gw_now();
    loader->report.stalled_seconds += now - asked;
    loader->report.seconds = now - loader->started;
    if (status != GW_OK)
        end_run(loader, false);
    return status;
}

gw_status gw_loader_wait(gw_loader *loader, int timeout_ms, bool *ready, gw_error *err) {
    double deadline = gw_now() + timeout_ms * 1e-3;
    do
        GW_TRY(poll_run(loader, (int)fmin(fmax(deadline - gw_now(), 0) * 1e3 + 0.5, CANCEL_POLL_MS),
                        ready, NULL, err));
    while (!*ready && gw_now() < deadline);
    return GW_OK;
}

gw_status gw_loader_next(gw_loader *loader, gw_batch **out, gw_error *err) {
    *out = NULL;
    for (bool ready = false; !ready;)
        GW_TRY(poll_run(loader, CANCEL_POLL_MS, &ready, out, err));
    if (*out) {
        count_batch(loader, *out);
    } else {
        loader->position = (gw_position){.epoch = loader->position.epoch + 1};
        loader->started = 0;
    }
    return GW_OK;
}

void gw_loader_cancel(gw_loader *loader) {
    loader->canceled = true;
}

gw_position gw_loader_tell(const gw_loader *loader) {
    return loader->position;
}

gw_status gw_loader_seek(gw_loader *loader, gw_position position, gw_error *err) {
    if (position.epoch < 0 || position.epoch == INT64_MAX || position.batch < 0 ||
        position.batch > loader->seeds.batches)
        return gw_fail(err, GW_ERANGE,
                       "batch %" PRId64 " of epoch %" PRId64 " is no position in epochs of %" PRId64
                       " batches",
                       position.batch, position.epoch, loader->seeds.batches);
    GW_TRY(attach(loader, err));
    end_run(loader,
            loader->position.batch % (int64_t)gw_max((size_t)loader->seeds.batches, 1) == 0);
    gw_batch_release(loader->traded);
    loader->traded = NULL;
    loader->position = position;
    loader->started = 0;
    loader->canceled = false;
    return GW_OK;
}

gw_report gw_loader_report(gw_loader *loader) {
    gw_report report = loader->report;
    gw_report_complete(&report, &loader->plan, &loader->counters);
    return report;
}
