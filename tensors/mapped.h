/* A mapped tensor's insides. */
#pragma once

#include "base/crew.h"
#include "store/store.h"

typedef struct {
    char *start;
    size_t bytes;
} gw_mapping;

struct gw_mapped {
    gw_mapped_info info;
    gw_array_file file; /* its array is info.stored */
    gw_column column;
    gw_mapping mapping;
    gw_buffer outgrown; /* gw_mapping: earlier ones, to which the caller may still have pointers */
    size_t num_outgrown;
    bool is_npy, can_grow, header_is_stale;
    pid_t process;
    gw_resources resources; /* its defaults are filled in when first needed */

    atomic_size_t warm_probes;  /* since the last cold one */
    atomic_size_t trusted_rows; /* that pass for warm before the next probe */

    gw_store *store; /* if it is in one */
    size_t type;
    gw_named_array *named;
    bool unsealed; /* by this handle */

    pthread_mutex_t lock; /* guards resources, the crew, the direct file and the announcement */
    gw_crew *crew;
    bool probed_direct, announcing;
    pthread_t announcer;
    pid_t announcer_process;
    gw_buffer announced; /* uint32 rows */
    size_t num_announced;
};

static inline uint64_t gw_mapped_offset(const gw_mapped *tensor) {
    return gw_array_file_offset(&tensor->file);
}

static inline bool gw_mapped_writes_file(const gw_mapped *tensor) {
    return tensor->info.mode == GW_MODE_UPDATE || tensor->info.mode == GW_MODE_CREATE;
}

/* Maps the open file's array, or maps it anew if it has outgrown the mapping. */
gw_status gw_mapped_map(gw_mapped *tensor, gw_error *err);

gw_status gw_mapped_check_writable(const gw_mapped *tensor, gw_error *err);

/* Checks the ids, and gives their rows in the file as uint32. */
gw_status gw_mapped_find_rows(const gw_mapped *tensor, const int64_t *ids, size_t count,
                              gw_buffer *rows, gw_error *err);

/* Starts reading the rows. */
void gw_mapped_request(const gw_mapped *tensor, const gw_rider *sorted);

/* Starts reading those of the rows that seem not to be in memory. */
gw_status gw_mapped_warm(gw_mapped *tensor, const uint32_t *rows, size_t count, gw_error *err);

void gw_mapped_await_announced(gw_mapped *tensor);

/* The share of a sample of the rows that is not in memory. */
double gw_mapped_cold_share(gw_mapped *tensor, const uint32_t *rows, size_t count);

gw_resources gw_mapped_resources(gw_mapped *tensor);

/* The tensor's helpers, if they are wanted and can be had. */
gw_crew *gw_mapped_crew(gw_mapped *tensor, bool wanted);

/* ---- In a store ---- */

gw_status gw_mapped_open_in_store(gw_mapped *tensor, const char *path,
                                  const gw_mapped_options *options, gw_error *err);
gw_status gw_mapped_attach(gw_mapped *tensor, gw_store *store, const char *name, gw_error *err);
