#include "io/dictionary.h"

#define STAGE "ranking ids"
#define MAX_SET_BYTES (8 * GW_GIB)

typedef struct {
    gw_stream words; /* gw_interned, ascending */
    gw_stream ranks; /* each word's number and rank */
    gw_intake intake;
    size_t count, unread;
    union {
        gw_interned word; /* the latest that was read */
        char room[sizeof(gw_interned) + GW_MAX_WORD];
    };
} run;

static gw_status write_word(void *stream, const gw_interned *word, gw_error *err) {
    return gw_stream_write(stream, word, sizeof *word + word->length, err);
}

static gw_status end_run(gw_dictionary *dictionary, gw_error *err) {
    /* A set that never filled the memory needs only so much. */
    size_t memory =
        gw_min(dictionary->space.memory, 8 * gw_interner_memory(&dictionary->current) + GW_MIB);
    /* At the merge, each run holds a chunk to read and one to write. They fit in the set's place.
     */
    size_t chunk = (size_t)1 << gw_bit_width(gw_clamp(memory >> 13, 2 * GW_KIB, 128 * GW_KIB));
    gw_spool_options options = {chunk, memory / 4 / chunk + 2, memory / 8 / chunk,
                                GW_SPOOL_UNLIMITED, dictionary->space.directory};
    if (!dictionary->spool) {
        GW_TRY(gw_spool_create(options, &dictionary->spool, err));
        dictionary->max_runs = options.writers;
    }
    if (dictionary->num_runs == dictionary->max_runs)
        return gw_fail(err, GW_ENOMEM, "over %" PRIu64 " ids need more than %s of memory",
                       dictionary->earlier, gw_format_size(dictionary->space.task->memory).text);
    GW_TRY(gw_buffer_grow(&dictionary->runs, dictionary->num_runs + 1, sizeof(run), err));
    run *added = (run *)dictionary->runs.data + dictionary->num_runs++;
    size_t count = dictionary->current.count;
    *added = (run){{dictionary->spool}, {dictionary->spool}, .count = count, .unread = count};
    dictionary->earlier += count;
    GW_TRY(gw_interner_drain(&dictionary->current, write_word, &added->words, err));
    return gw_stream_seal(&added->words, err);
}

gw_status gw_dictionary_add(gw_dictionary *dictionary, const gw_key *keys, size_t count,
                            bool member, uint64_t *tokens, gw_error *err) {
    enum { PIECE = 2048 };
    size_t limit = gw_clamp(dictionary->space.memory / 4 * 3, 64 * GW_KIB, MAX_SET_BYTES);
    for (size_t first = 0, length; first < count; first += length) {
        length = gw_min(count - first, PIECE);
        if (gw_interner_memory(&dictionary->current) > limit)
            GW_TRY(end_run(dictionary, err));
        GW_TRY(gw_interner_add(&dictionary->current, keys + first, length, member, tokens + first,
                               err));
        for (size_t i = first; i < first + length; i++)
            tokens[i] += dictionary->earlier;
    }
    return GW_OK;
}

static gw_status read_word(run *from, gw_error *err) {
    from->unread--;
    GW_TRY(gw_stream_read(&from->words, &from->word, sizeof from->word, &from->intake, err));
    return gw_stream_read(&from->words, from->room + sizeof from->word, from->word.length,
                          &from->intake, err);
}

static int compare(const run *a, const run *b) {
    int order = memcmp(a->word.text, b->word.text, gw_min(a->word.length, b->word.length));
    return order ? order : (int)a->word.length - (int)b->word.length;
}

/* The runs with words left, the least word first. */
typedef struct {
    run **items;
    size_t count;
} heap;

static void push(heap *runs, run *added) {
    size_t at = runs->count++;
    for (; at > 0 && compare(added, runs->items[(at - 1) / 2]) < 0; at = (at - 1) / 2)
        runs->items[at] = runs->items[(at - 1) / 2];
    runs->items[at] = added;
}

static run *pop(heap *runs) {
    run *least = runs->items[0], *moved = runs->items[--runs->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < runs->count; at = child) {
        child += child + 1 < runs->count && compare(runs->items[child + 1], runs->items[child]) < 0;
        if (compare(runs->items[child], moved) >= 0)
            break;
        runs->items[at] = runs->items[child];
    }
    runs->items[at] = moved;
    return least;
}

static gw_status merge(gw_dictionary *dictionary, gw_word_fn visit, void *context, gw_error *err) {
    GW_SCOPED(gw_buffer) space = {0};
    GW_TRY(gw_buffer_reserve(&space, 2 * dictionary->num_runs, sizeof(void *), err));
    heap runs = {(run **)space.data};
    run **due = runs.items + dictionary->num_runs; /* those whose word is being ranked */
    size_t num_due = 0;
    for (; num_due < dictionary->num_runs; num_due++)
        due[num_due] = (run *)dictionary->runs.data + num_due;
    for (uint64_t members = 0, done = 0, turn = 0;; turn++) {
        for (size_t i = 0; i < num_due; i++)
            if (due[i]->unread > 0) {
                GW_TRY(read_word(due[i], err));
                push(&runs, due[i]);
            }
        if (runs.count == 0)
            return GW_OK;
        bool member = false;
        for (num_due = 0; runs.count > 0 && (!num_due || compare(due[0], runs.items[0]) == 0);)
            member |= (due[num_due++] = pop(&runs))->word.marked;
        if (member && members == GW_MAX_NODES)
            return gw_fail(err, GW_ERANGE, "there are more ids than the limit of %" PRId64 " nodes",
                           GW_MAX_NODES);
        if (member)
            GW_TRY(visit(context, due[0]->word.text, due[0]->word.length, err));
        for (size_t i = 0; i < num_due; i++) {
            uint32_t pair[2] = {due[i]->word.number, member ? (uint32_t)members : GW_NO_RANK};
            GW_TRY(gw_stream_write(&due[i]->ranks, pair, sizeof pair, err));
        }
        members += member;
        done += num_due;
        if (turn % 4096 == 0)
            GW_TRY(gw_task_report(dictionary->space.task, STAGE, (int64_t)done,
                                  (int64_t)dictionary->earlier, err));
    }
}

static gw_status append_ranks(gw_dictionary *dictionary, run *from, gw_error *err) {
    GW_SCOPED(gw_buffer) ranks = {0};
    GW_TRY(gw_task_check(dictionary->space.task, err));
    GW_TRY(gw_buffer_reserve(&ranks, from->count, sizeof(uint32_t), err));
    GW_TRY(gw_stream_seal(&from->ranks, err));
    for (size_t i = 0; i < from->count; i++) {
        uint32_t pair[2];
        GW_TRY(gw_stream_read(&from->ranks, pair, sizeof pair, &from->intake, err));
        ((uint32_t *)ranks.data)[pair[0]] = pair[1];
    }
    return gw_source_append(&dictionary->ranks, ranks.data, from->count, err);
}

static void free_runs(gw_dictionary *dictionary) {
    while (dictionary->num_runs > 0) {
        run *last = (run *)dictionary->runs.data + --dictionary->num_runs;
        gw_stream_free(&last->words);
        gw_stream_free(&last->ranks);
        gw_intake_free(&last->intake);
    }
    gw_buffer_free(&dictionary->runs);
    gw_spool_destroy(dictionary->spool);
    dictionary->spool = NULL;
}

gw_status gw_dictionary_finish(gw_dictionary *dictionary, gw_word_fn visit, void *context,
                               gw_error *err) {
    GW_TRY(end_run(dictionary, err));
    GW_TRY(merge(dictionary, visit, context, err));
    GW_TRY(gw_source_create(&dictionary->ranks, gw_vector(GW_U32, NULL, 0), "ranks",
                            dictionary->space.directory, err));
    for (size_t r = 0; r < dictionary->num_runs; r++)
        GW_TRY(append_ranks(dictionary, (run *)dictionary->runs.data + r, err));
    free_runs(dictionary);
    return GW_OK;
}

void gw_dictionary_free(gw_dictionary *dictionary) {
    free_runs(dictionary);
    gw_interner_free(&dictionary->current);
    gw_source_free(&dictionary->ranks);
    dictionary->earlier = 0;
}
