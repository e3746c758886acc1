/* A training job, which train.c runs, setup.c prepares and checkpoint.c keeps. */
#pragma once

#include "train/links.h"
#include "train/loss.h"

enum { GW_TRAINING, GW_VALIDATION, GW_TEST, GW_STAGES };

/* Vectors like the model's parameters. */
enum { GW_BEST, GW_ADAM_MEAN, GW_ADAM_SQUARE, GW_VECTORS };

/* How far training has come. All doubles, since a checkpoint keeps it as a vector. */
typedef struct {
    double steps, epochs, batch; /* batch counts within the epoch that has begun */
    gw_counts counts;            /* of those batches */
    double best_epoch;
    gw_scores best_train, best_validation;
} gw_progress;

typedef struct {
    gw_store *store;
    gw_train_options options;
    gw_task *task;
    const char *splits[GW_STAGES];
    gw_examples examples[GW_STAGES];
    gw_texts names;                /* of the outputs, if they have any */
    gw_buffer degrees;             /* for a GCN */
    gw_loader *loaders[GW_STAGES]; /* NULL for a stage that is skipped */
    gw_model model;
    gw_network network;
    gw_buffer vectors[GW_VECTORS];
    gw_rivals rivals;
    gw_progress progress;
} gw_training;

void gw_training_note(const gw_training *job, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Checks the options, settles those that were left open, and makes the model and the loaders. */
gw_status gw_training_prepare(gw_training *job, gw_error *err);
void gw_training_free(gw_training *job);

/* Writes the best weights and, for a checkpoint, all that it takes to go on. */
gw_status gw_training_save(const gw_training *job, const char *path, bool checkpoint,
                           gw_error *err);

/* Refuses a checkpoint that was made with other settings. */
gw_status gw_training_resume(gw_training *job, const char *path, gw_error *err);
