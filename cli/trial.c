#include "cli/trial.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "cli/report.h"
#include "cli/training.h"

enum { WORKLOAD_WIDTH = 256, BLOCK_BYTES = 512 };

typedef struct {
    trial *result;
    int64_t epochs;
    /* Since the epoch began. */
    int64_t steps;
    struct rusage usage;
} meter;

static void end_epoch(meter *running, gw_report report) {
    struct rusage before = running->usage;
    trial *result = running->result;
    getrusage(RUSAGE_SELF, &running->usage);
    result->report = report;
    result->steps = running->steps;
    result->read_bytes = (size_t)(running->usage.ru_inblock - before.ru_inblock) * BLOCK_BYTES;
    result->written_bytes = (size_t)(running->usage.ru_oublock - before.ru_oublock) * BLOCK_BYTES;
    running->steps = 0;
    running->epochs++;
}

static void end_training_epoch(void *context, const gw_epoch *epoch) {
    end_epoch(context, epoch->loading);
}

static gw_status time_training(gw_store *store, const trial_settings *settings, meter *running,
                               gw_error *err) {
    gw_train_options train = gw_train_defaults();
    gw_train_result result;
    train.hidden = WORKLOAD_WIDTH;
    train.epochs = settings->epochs;
    train.evaluate = false;
    train.on_epoch = end_training_epoch;
    train.context = running;
    return run_training(store, &settings->loading, train, &result, err);
}

static gw_status time_loader(gw_store *store, const trial_settings *settings, meter *running,
                             gw_error *err) {
    SCOPED_LOADER loader = NULL;
    loading options = settings->loading;
    if (!options.tensors)
        options.tensors = settings->job == LOAD ? default_features(store) : "";
    TRY(create_loader(store, &options, &loader, err));
    if (gw_loader_length(loader) == 0)
        return gw_fail(err, GW_EINVAL, "%s: there are no seeds to time",
                       gw_store_describe(store)->path);
    while (running->epochs < settings->epochs) {
        gw_batch *batch;
        TRY(next_batch(loader, "loading", &batch, err));
        if (batch)
            running->steps += gw_batch_steps(batch);
        else
            end_epoch(running, gw_loader_report(loader));
        gw_batch_release(batch);
    }
    return GW_OK;
}

/* Since the last call. getrusage would give the peak of earlier trials, or of the parent. */
static size_t take_peak_memory(void) {
    const char key[] = "VmHWM:";
    char line[256];
    size_t kib = 0;
    FILE *file = fopen("/proc/self/status", "re");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtoull(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    file = fopen("/proc/self/clear_refs", "we");
    if (file) {
        fputs("5", file);
        fclose(file);
    }
    return kib * 1024;
}

gw_status run_trial(const char *path, trial_settings settings, trial *result) {
    gw_error *err = &result->error;
    meter running = {result};
    SCOPED_STORE store = NULL;
    result->budget = settings.loading.store.memory;
    result->threads = settings.loading.store.threads;
    if (settings.cold)
        TRY(evict_store(path, err));
    take_peak_memory();
    getrusage(RUSAGE_SELF, &running.usage);
    TRY(open_store(path, &settings.loading, &store, err));
    result->budget = gw_store_describe(store)->memory;
    result->threads = gw_store_describe(store)->threads;
    TRY((settings.job == TRAIN ? time_training : time_loader)(store, &settings, &running, err));
    result->peak_memory = take_peak_memory();
    return err->status = GW_OK;
}

static double per_batch(const trial *result, double total) {
    return total / (double)result->report.batches;
}

static gw_size_text size_per_batch(const trial *result, size_t total) {
    return gw_format_size(total / (size_t)result->report.batches);
}

static double ms_per_batch(const trial *result) {
    return per_batch(result, 1e3 * result->report.seconds);
}

static double steps_per_second(const trial *result) {
    return (double)(result->steps ?: result->report.batches) / result->report.seconds;
}

/* At 1, the same bytes could not have been read sooner. */
static double share_of_disk(const trial *result, const disk_rates *disk) {
    return (double)result->read_bytes / result->report.seconds / disk->sequential;
}

/* A batch's time if each of its nodes, or each step, cost one random read. */
static double row_by_row_ms(const trial *result, const disk_rates *disk) {
    return per_batch(result, 1e3 * (double)(result->steps ?: result->report.nodes) / disk->random);
}

static void print_disk(const disk_rates *disk) {
    printf("disk        %s a second in sequence, or %s random reads\n",
           gw_format_size((size_t)disk->sequential).text, format_count((int64_t)disk->random).text);
}

void print_trial(const trial *result, const disk_rates *disk) {
    const gw_report *report = &result->report;
    printf("batch       %.3f ms, %s nodes, %s edges (mean of %s)\n", ms_per_batch(result),
           format_count(report->nodes / report->batches).text,
           format_count(report->edges / report->batches).text, format_count(report->batches).text);
    if (result->steps)
        printf("steps       %s a second\n", format_count((int64_t)steps_per_second(result)).text);
    printf("traffic     %s read and %s written a batch\n",
           size_per_batch(result, result->read_bytes).text,
           size_per_batch(result, result->written_bytes).text);
    if (disk) {
        print_disk(disk);
        printf(
            "  in use    %.0f%% of the sequential rate; row by row, a batch would take %.0f ms\n",
            100 * share_of_disk(result, disk), row_by_row_ms(result, disk));
    }
    printf("memory      %s at the peak\n", gw_format_size(result->peak_memory).text);
    print_plan(&report->plan);
    print_report(report);
}

void print_trials(const trial *results, size_t count, const disk_rates *disk) {
    printf("%10s %7s %7s %11s %13s %8s %10s  %s\n", "budget", "threads", "reader", "ms a batch",
           "read a batch", "of disk", "peak", "bottleneck");
    for (const trial *each = results; each < results + count; each++) {
        printf("%10s %7d ", gw_format_size(each->budget).text, each->threads);
        if (each->error.status != GW_OK) {
            printf("failed: %s\n", each->error.message);
            continue;
        }
        const char *bottleneck = each->report.bottleneck;
        char share[16] = "";
        if (disk)
            snprintf(share, sizeof share, "%.0f%%", 100 * share_of_disk(each, disk));
        printf("%7s %11.3f %13s %8s %10s  %.*s\n", each->report.plan.reader, ms_per_batch(each),
               size_per_batch(each, each->read_bytes).text, share,
               gw_format_size(each->peak_memory).text, (int)strcspn(bottleneck, ":,"), bottleneck);
    }
    if (disk)
        print_disk(disk);
}

static json_t *disk_json(const trial *result, const disk_rates *disk) {
    return json_pack("{sf sf sf sf}", "sequential_bytes_per_second", disk->sequential,
                     "random_reads_per_second", disk->random, "share_of_sequential",
                     share_of_disk(result, disk), "row_by_row_ms", row_by_row_ms(result, disk));
}

json_t *trial_json(const trial *result, const disk_rates *disk) {
    const gw_report *report = &result->report;
    json_int_t budget = (json_int_t)result->budget;
    if (result->error.status != GW_OK)
        return json_pack("{sI si ss}", "budget", budget, "threads", result->threads, "error",
                         result->error.message);
    return json_pack("{sI si sI sf sf sf sf sf sf sI so* so}", "budget", budget, "threads",
                     result->threads, "batches", (json_int_t)report->batches, "ms_per_batch",
                     ms_per_batch(result), "steps_per_second", steps_per_second(result),
                     "nodes_per_batch", per_batch(result, (double)report->nodes), "edges_per_batch",
                     per_batch(result, (double)report->edges), "read_bytes_per_batch",
                     per_batch(result, (double)result->read_bytes), "written_bytes_per_batch",
                     per_batch(result, (double)result->written_bytes), "peak_memory",
                     (json_int_t)result->peak_memory, "disk", disk ? disk_json(result, disk) : NULL,
                     "report", report_json(report));
}
