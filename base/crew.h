/* Threads that stay together, and share loops among whichever members are idle.
 *
 * Members start on another CPU, only once there is work for them, and sleep when idle. An OpenMP
 * team that waits at a barrier would spin on the cores that the model needs, and for 10 ms when it
 * is new: the kernel tends to queue a new thread behind its creator. */
#pragma once

#include "base/error.h"

typedef struct gw_crew gw_crew;
typedef void (*gw_piece_fn)(void *context, size_t first, size_t end);

/* Covers 0 to count in pieces of at most grain. On a crew's thread, idle members help. */
void gw_share(size_t count, size_t grain, gw_piece_fn piece, void *context);

/* ---- A crew that works while its owner does something else. Its first member sets to work alone,
 * and the rest join it as one OpenMP team. ---- */

gw_status gw_crew_create(int threads, gw_crew **out, gw_error *err);

/* The crew must be idle, or a parent process's. Accepts NULL. */
void gw_crew_destroy(gw_crew *crew);

/* Has one member call job(context, 0, 1). One job at a time. */
void gw_crew_start(gw_crew *crew, gw_piece_fn job, void *context);
void gw_crew_wait(gw_crew *crew);

/* ---- The caller as one of so many threads. If some cannot be started, the rest do it all. ---- */

/* Gives back the crew if this process made it, and else a new one, or NULL without the memory. */
gw_crew *gw_crew_renew(gw_crew *crew, int threads);

/* gw_share, as one of such a crew, which also helps with shares inside. Accepts NULL. */
void gw_crew_share(gw_crew *crew, size_t count, size_t grain, gw_piece_fn piece, void *context);

/* Calls piece for each number below threads, with helpers that last as long as the calling thread.
 * Inside a piece, shares and further calls of this get no help. */
void gw_share_in_team(size_t threads, gw_piece_fn piece, void *context);

/* Ends those helpers now. The next call starts others. */
void gw_dismiss_team(void);
