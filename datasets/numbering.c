/* From ids to indices, one node type at a time. An index is its id itself where nodes go by
 * position, and otherwise the id's rank: in a bitmap if the ids are integers in a narrow range, in
 * a dictionary if they are sparse or strings, or among a store's ids if the nodes are fixed. */
#include <stdio.h>

#include "base/dtype.h"
#include "datasets/staging.h"
#include "io/take.h"
#include "store/node_ids.h"
#include "text/reader.h"

#define STAGE "numbering ids"
#define SIGN ((uint64_t)1 << 63)
enum { PIECE = 2048, FEW_FOR_A_MASK = 16, FEW_NODES = 1 << 24, MAX_NODES_PER_ID = 1024 };

typedef struct {
    gw_staging *staging;
    size_t position;
    gw_staged_nodes *nodes;
    gw_node_type *type;
    gw_id_list *list; /* being worked on */
    pthread_mutex_t lock;
    int64_t least, most; /* of the ids that make nodes */
    gw_rank_set marks;
    bool by_dictionary, identity;
    gw_array_writer ids, starts;
    size_t unknown; /* the row of an id that is no node, counted from 1 */
} numbering;

static void numbering_free(numbering *job) {
    gw_rank_set_free(&job->marks);
    gw_array_writer_free(&job->ids);
    gw_array_writer_free(&job->starts);
    gw_dictionary_free(&job->nodes->dictionary);
}

#define FOR_EACH_LIST(job)                                                                         \
    for ((job)->list = (job)->staging->lists; (job)->list; (job)->list = (job)->list->next)        \
        if ((job)->list->type == (job)->position)

typedef gw_status (*block_fn)(void *context, const gw_block *block, gw_error *err);

static gw_production over_list(numbering *job, block_fn fill) {
    return (gw_production){STAGE, gw_source_rows(&job->list->ids), 0, sizeof(int64_t), fill, job};
}

static gw_status read_ids(const numbering *job, const gw_block *block, gw_error *err) {
    return gw_source_read_integers(&job->list->ids, block->first, block->count, block->spare, err);
}

static gw_status measure_block(void *context, const gw_block *block, gw_error *err) {
    numbering *job = context;
    const int64_t *ids = block->spare;
    GW_TRY(read_ids(job, block, err));
    int64_t least = ids[0], most = ids[0];
    for (size_t i = 1; i < block->count; i++) {
        least = ids[i] < least ? ids[i] : least;
        most = ids[i] > most ? ids[i] : most;
    }
    pthread_mutex_lock(&job->lock);
    job->list->least = least < job->list->least ? least : job->list->least;
    job->list->most = most > job->list->most ? most : job->list->most;
    pthread_mutex_unlock(&job->lock);
    return GW_OK;
}

static gw_status measure(numbering *job, gw_error *err) {
    gw_id_list *list = job->list;
    if (list->measured)
        return GW_OK;
    list->least = INT64_MAX;
    list->most = INT64_MIN;
    list->measured = true;
    return gw_produce(job->staging->space, over_list(job, measure_block), (gw_sink){0}, err);
}

static gw_status measure_all(numbering *job, size_t *total, gw_error *err) {
    FOR_EACH_LIST(job) {
        if (!job->list->defines)
            continue;
        GW_TRY(measure(job, err));
        job->least = job->list->least < job->least ? job->list->least : job->least;
        job->most = job->list->most > job->most ? job->list->most : job->most;
        *total += gw_source_rows(&job->list->ids);
    }
    return GW_OK;
}

/* ---- Finding the nodes ---- */

static gw_status mark_block(void *context, const gw_block *block, gw_error *err) {
    numbering *job = context;
    GW_TRY(read_ids(job, block, err));
    gw_rank_set marks = job->marks;
    for (size_t i = 0, least = (uint64_t)job->least; i < block->count; i++)
        gw_rank_set_add(&marks, ((const uint64_t *)block->spare)[i] - least);
    return GW_OK;
}

static gw_status find_in_bitmap(numbering *job, uint64_t span, gw_error *err) {
    GW_TRY(gw_rank_set_create(&job->marks, span + 1, err));
    FOR_EACH_LIST(job) {
        if (job->list->defines)
            GW_TRY(gw_produce(job->staging->space, over_list(job, mark_block), (gw_sink){0}, err));
    }
    gw_rank_set_seal(&job->marks);
    job->type->count = job->marks.count;
    if (job->type->count > GW_MAX_NODES)
        return gw_fail(err, GW_ERANGE, "there are more ids than the limit of %" PRId64 " nodes",
                       GW_MAX_NODES);
    if ((job->identity = job->least == 0 && job->marks.count == span + 1))
        return GW_OK;
    GW_TRY(gw_staging_open_writer(job->staging, "nodes.ids", job->position,
                                  gw_vector(GW_I64, NULL, 0), &job->type->ids, &job->ids, err));
    for (uint64_t key = 0; key <= span; key++)
        if (gw_rank_set_has(&job->marks, key))
            GW_TRY(gw_array_writer_append(&job->ids, &(uint64_t){key + (uint64_t)job->least},
                                          sizeof key, err));
    return gw_array_writer_close(&job->ids, job->type->count, err);
}

/* A number's key is its decimal among strings, and otherwise eight bytes that sort as it does. */
static gw_status tokenise(void *context, const void *rows, size_t count, gw_error *err) {
    numbering *job = context;
    for (size_t first = 0, length; first < count; first += length) {
        char texts[PIECE][24];
        gw_key keys[PIECE];
        uint64_t tokens[PIECE];
        length = gw_min(count - first, PIECE);
        for (size_t i = 0; i < length; i++) {
            int64_t id = ((const int64_t *)rows)[first + i];
            memcpy(texts[i], &(uint64_t){__builtin_bswap64((uint64_t)id ^ SIGN)}, sizeof id);
            keys[i] =
                gw_key_of(texts[i], job->nodes->strings ? (size_t)sprintf(texts[i], "%" PRId64, id)
                                                        : sizeof id);
        }
        GW_TRY(gw_dictionary_add(&job->nodes->dictionary, keys, length, job->list->defines, tokens,
                                 err));
        GW_TRY(gw_source_append(&job->list->nodes, tokens, length, err));
    }
    return GW_OK;
}

static gw_status widen_block(void *context, const gw_block *block, gw_error *err) {
    const numbering *job = context;
    return gw_source_read_integers(&job->list->ids, block->first, block->count, block->out, err);
}

static gw_status keep_id(void *context, const char *text, size_t length, gw_error *err) {
    numbering *job = context;
    uint64_t index = job->type->count++, value = gw_array_writer_written(&job->ids);
    if (job->nodes->strings) {
        GW_TRY(gw_array_writer_append(&job->starts, &value, sizeof value, err));
        GW_TRY(gw_array_writer_append(&job->ids, text, length, err));
        return gw_array_writer_append(&job->ids, "", 1, err);
    }
    memcpy(&value, text, sizeof value);
    value = __builtin_bswap64(value) ^ SIGN;
    job->identity = value == index && (job->identity || index == 0);
    return gw_array_writer_append(&job->ids, &value, sizeof value, err);
}

static gw_status find_in_dictionary(numbering *job, gw_error *err) {
    gw_staging *staging = job->staging;
    gw_node_type *type = job->type;
    job->by_dictionary = true;
    FOR_EACH_LIST(job) {
        if (job->list->tokens)
            continue;
        gw_production ids = over_list(job, widen_block);
        ids.row_bytes = sizeof(int64_t);
        GW_TRY(gw_source_create(&job->list->nodes, gw_vector(GW_U64, NULL, 0), job->list->ids.label,
                                staging->space.directory, err));
        GW_TRY(gw_produce(staging->space, ids, (gw_sink){tokenise, job}, err));
    }
    bool strings = job->nodes->strings;
    GW_TRY(gw_staging_open_writer(staging, strings ? "nodes.id_text" : "nodes.ids", job->position,
                                  gw_vector(strings ? GW_U8 : GW_I64, NULL, 0),
                                  strings ? &type->id_text : &type->ids, &job->ids, err));
    if (strings)
        GW_TRY(gw_staging_open_writer(staging, "nodes.id_starts", job->position,
                                      gw_vector(GW_U64, NULL, 0), &type->id_starts, &job->starts,
                                      err));
    GW_TRY(gw_dictionary_finish(&job->nodes->dictionary, keep_id, job, err));
    if (strings)
        GW_TRY(gw_array_writer_close(&job->starts, type->count, err));
    GW_TRY(gw_array_writer_close(&job->ids,
                                 strings ? gw_array_writer_written(&job->ids) : type->count, err));
    if (job->identity)
        type->ids = (gw_array_file){0};
    return GW_OK;
}

/* Where nodes go by position and nothing counts them, one wrong id would make billions. */
static gw_status refuse_stray(numbering *job, gw_error *err) {
    const char *label = "";
    FOR_EACH_LIST(job) {
        if (job->list->defines && job->list->most == job->most)
            label = job->list->ids.label;
    }
    return gw_fail(err, GW_ERANGE,
                   "%s: the id %" PRId64 " would make over %d nodes for each id that is listed; "
                   "if it is right, give their number with --num-nodes",
                   label, job->most, MAX_NODES_PER_ID);
}

static gw_status find_nodes(numbering *job, gw_error *err) {
    gw_staged_nodes *nodes = job->nodes;
    size_t total = 0;
    job->identity =
        nodes->fixed ? !gw_present(&nodes->fixed->ids) && !nodes->strings : nodes->by_position;
    if (nodes->counted)
        return GW_OK;
    nodes->why = "the ids that occur";
    if (nodes->strings)
        return find_in_dictionary(job, err);
    GW_TRY(measure_all(job, &total, err));
    job->identity |= total == 0;
    if (job->identity && job->most > FEW_NODES && (size_t)job->most / MAX_NODES_PER_ID > total)
        return refuse_stray(job, err);
    if (job->identity)
        return gw_staging_count(job->staging, job->position,
                                job->most < 0 ? 0 : (uint64_t)job->most + 1, NULL, err);
    uint64_t span = (uint64_t)job->most - (uint64_t)job->least;
    bool narrow = span / 8 < total && gw_rank_set_bytes(span) < job->staging->space.memory / 2;
    return narrow ? find_in_bitmap(job, span, err) : find_in_dictionary(job, err);
}

/* ---- Translating the lists ---- */

static gw_status refuse(const numbering *job, size_t row, gw_error *err) {
    const gw_id_list *list = job->list;
    const gw_item *table = job->nodes->fixed || job->nodes->by_position ? NULL : job->nodes->table;
    const char *quote = job->nodes->strings ? "'" : "", *name = job->type->name;
    char before[256], after[sizeof err->message];
    bool ranged = job->identity && !table;
    snprintf(before, sizeof before, ranged ? "%s %s" : "no %s has the id %s", name, quote);
    if (ranged)
        snprintf(after, sizeof after, " is outside [0, %" PRIu64 "), %s", job->type->count,
                 job->nodes->why);
    else
        snprintf(after, sizeof after, "%s%s%s", quote,
                 table                                    ? " in "
                 : job->staging->old && job->nodes->fixed ? " among "
                                                          : "",
                 table                                    ? table->input.parts->path
                 : job->staging->old && job->nodes->fixed ? job->nodes->why
                                                          : "");
    if (list->preview)
        return gw_text_fail_at(job->staging->space, list->preview, row, list->column, GW_ERANGE,
                               before, after, err);
    int64_t id;
    GW_TRY(gw_source_read_integers(&list->ids, row, 1, &id, err));
    return gw_fail(err, GW_ERANGE, "%s: row %zu: %s%" PRId64 "%s", list->ids.label, row, before, id,
                   after);
}

static gw_status index_block(void *context, const gw_block *block, gw_error *err) {
    const numbering *job = context;
    uint32_t *nodes = block->out;
    GW_TRY(read_ids(job, block, err));
    for (size_t i = 0; i < block->count; i++) {
        uint64_t id = ((const uint64_t *)block->spare)[i], key = id - (uint64_t)job->least;
        nodes[i] = job->identity || job->list->tokens
                       ? (uint32_t)(id < job->type->count ? id : GW_NO_RANK)
                   : job->nodes->fixed ? (uint32_t)gw_node_index(job->nodes->fixed, (int64_t)id)
                   : key < job->marks.limit && gw_rank_set_has(&job->marks, key)
                       ? gw_rank_set_rank(&job->marks, key)
                       : GW_NO_RANK;
    }
    return GW_OK;
}

static gw_status keep_known(void *context, const void *rows, size_t count, gw_error *err) {
    numbering *job = context;
    for (size_t i = 0; i < count; i++)
        if (((const uint32_t *)rows)[i] == GW_NO_RANK) {
            job->unknown = gw_source_rows(&job->list->nodes) + i + 1;
            return gw_fail(err, GW_ERANGE, "an id is unknown");
        }
    return gw_source_append(&job->list->nodes, rows, count, err);
}

/* Masks are often saved as numbers. As ids, so many zeros and ones would make no sense. */
static gw_status check_for_mask(numbering *job, gw_error *err) {
    gw_id_list *list = job->list;
    size_t rows = gw_source_rows(&list->ids);
    if (!list->may_be_mask || list->tokens)
        return GW_OK;
    GW_TRY(measure(job, err));
    list->is_mask = list->ids.layout.array.dtype == GW_BOOL ||
                    (list->least >= 0 && list->most <= 1 &&
                     (rows > FEW_FOR_A_MASK || (rows > 2 && rows == job->type->count)));
    return GW_OK;
}

static gw_status translate(numbering *job, gw_error *err) {
    gw_id_list *list = job->list;
    gw_workspace space = job->staging->space;
    GW_TRY(check_for_mask(job, err));
    if (list->is_mask)
        return GW_OK;
    if (job->identity && !list->tokens &&
        ((list->checked_later && job->nodes->by_position) ||
         (list->measured && list->least >= 0 && list->most < (int64_t)job->type->count)))
        return gw_source_copy(&list->nodes, &list->ids, err);
    GW_SCOPED(gw_source) tokens = {0};
    gw_source_move(&tokens, &list->nodes);
    GW_TRY(gw_source_create(&list->nodes, gw_vector(GW_U32, NULL, 0), list->ids.label,
                            space.directory, err));
    gw_production indices = over_list(job, index_block);
    gw_sink sink = {keep_known, job};
    indices.row_bytes = sizeof(uint32_t);
    gw_status status = job->by_dictionary
                           ? gw_take_rows(space, STAGE, &job->nodes->dictionary.ranks,
                                          list->tokens ? &list->ids : &tokens, sink, err)
                           : gw_produce(space, indices, sink, err);
    if (job->unknown > 0)
        return refuse(job, job->unknown - 1, err);
    gw_file_free(&list->ids.file); /* Its disk space is needed next. */
    return status;
}

gw_status gw_staging_number_nodes(gw_staging *staging, gw_error *err) {
    /* Strings come first, since their dictionaries are holding memory. */
    for (int strings = 1; strings >= 0; strings--)
        for (size_t t = 0; t < staging->manifest->num_node_types; t++) {
            if (staging->nodes[t].strings != strings)
                continue;
            GW_SCOPED(numbering)
            job = {staging,
                   t,
                   &staging->nodes[t],
                   &staging->manifest->node_types[t],
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   INT64_MAX,
                   INT64_MIN};
            GW_TRY(find_nodes(&job, err));
            FOR_EACH_LIST(&job) {
                GW_TRY(translate(&job, err));
            }
        }
    return GW_OK;
}
