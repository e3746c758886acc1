/* An OpenMP team that stays together, and shares loops among whichever members are idle.
 *
 * This stands in for OpenMP's own tasks. Threads that wait at its barriers spin for milliseconds,
 * on the cores that the model needs, and LLVM's runtime, which conda installs as libgomp, crashes
 * on tasks whose team has gone. A crew's idle members sleep. */
#pragma once

#include "base/error.h"

typedef struct gw_crew gw_crew;

gw_status gw_crew_create(int threads, gw_crew **out, gw_error *err);

/* The crew must be idle. Accepts NULL. */
void gw_crew_destroy(gw_crew *crew);

typedef void (*gw_piece_fn)(void *context, size_t first, size_t end);

/* Has one member call job(context, 0, 1). One job at a time. */
void gw_crew_start(gw_crew *crew, gw_piece_fn job, void *context);
void gw_crew_wait(gw_crew *crew);

/* Covers 0 to count in pieces of at most grain. On a crew's thread, idle members help. */
void gw_share(size_t count, size_t grain, gw_piece_fn piece, void *context);

/* The same for work of a few milliseconds, on the caller's thread and short-lived helpers. */
void gw_share_briefly(size_t threads, size_t count, size_t grain, gw_piece_fn piece, void *context);
