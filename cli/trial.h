/* One timed run of graphwell bench, and its figures as text and as JSON. */
#pragma once

#include "cli/disk.h"
#include "cli/loading.h"

enum { SAMPLE, LOAD, WALK, TRAIN };

typedef struct {
    loading loading;
    int job;
    int64_t epochs;
    bool cold;
} trial_settings;

/* The last epoch. The disk traffic is the kernel's count, so it includes page faults. */
typedef struct {
    gw_error error; /* if its status is not GW_OK, there are no figures */
    size_t budget;
    int threads;
    gw_report report;
    int64_t steps; /* of walks */
    size_t read_bytes, written_bytes, peak_memory;
} trial;

gw_status run_trial(const char *path, trial_settings settings, trial *result);

/* disk is NULL if it was not measured. */
void print_trial(const trial *result, const disk_rates *disk);
void print_trials(const trial *results, size_t count, const disk_rates *disk);
json_t *trial_json(const trial *result, const disk_rates *disk);
