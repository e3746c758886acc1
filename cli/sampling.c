#include "cli/sampling.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool is_chosen(const sampling *settings) {
    static const sampling none;
    return memcmp(settings, &none, sizeof none) != 0;
}

void free_sampling_memory(sampling_memory *memory) {
    while (memory->count > 0)
        free(memory->blocks[--memory->count]);
}

static void *allot(sampling_memory *memory, size_t bytes, gw_error *err) {
    void *block = memory->blocks[memory->count++] = calloc(bytes + 1, 1);
    if (!block)
        gw_fail(err, GW_ENOMEM, "no memory for the options");
    return block;
}

gw_status split_names(const char *list, sampling_memory *memory, gw_texts *names, gw_error *err) {
    size_t length = strlen(list);
    const char **items = allot(memory, length * (sizeof *items + 1), err);
    if (!items)
        return GW_ENOMEM;
    *names = (gw_texts){items};
    char *rest, *text = memcpy(items + length, list, length + 1);
    for (char *name = strtok_r(text, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        items[names->count++] = name;
    return GW_OK;
}

gw_status list_tensors(const gw_store *store, bool of_edges, sampling_memory *memory,
                       gw_texts *names, gw_error *err) {
    const gw_store_info *info = gw_store_describe(store);
    char *list;
    size_t length;
    FILE *text = open_memstream(&list, &length);
    for (size_t t = 0; text && t < (of_edges ? info->num_edge_types : info->num_node_types); t++) {
        size_t count = of_edges ? info->edge_types[t].num_tensors : info->node_types[t].num_tensors;
        for (size_t i = 0; i < count; i++)
            fprintf(text, "%s:%s,", of_edges ? info->edge_types[t].name : info->node_types[t].name,
                    (of_edges ? info->edge_types[t].tensors : info->node_types[t].tensors)[i].name);
    }
    if (!text || fclose(text) != 0)
        return gw_fail(err, GW_ENOMEM, "no memory for the options");
    gw_status status = split_names(list, memory, names, err);
    free(list);
    return status;
}

/* The parser's own numbers are floats, which would round a time. */
static gw_status read_real(const char *name, const char *text, double *value, gw_error *err) {
    char *end = NULL;
    *value = text ? strtod(text, &end) : 0;
    if (text && (end == text || *end))
        return gw_fail(err, GW_EINVAL, "--%s takes a number, not '%s'", name, text);
    return GW_OK;
}

static gw_status read_positive(const char *name, const char *text, double *value, gw_error *err) {
    TRY(read_real(name, text, value, err));
    return !text || *value > 0
               ? GW_OK
               : gw_fail(err, GW_EINVAL, "--%s takes a number above 0, not '%s'", name, text);
}

static gw_status read_until(const char *text, sampling_memory *memory, gw_array *time,
                            gw_error *err) {
    char *end;
    errno = 0;
    memory->until.whole = strtoll(text, &end, 10);
    *time = (gw_array){&memory->until, end != text && !*end && !errno ? GW_I64 : GW_F64};
    return time->dtype == GW_I64 ? GW_OK : read_real("until", text, &memory->until.real, err);
}

bool take_typed_fanouts(void *settings, char *text, bool continued) {
    sampling *chosen = settings;
    char *equals = strchr(text, '=');
    if (continued || !equals || chosen->num_typed == GW_MAX_TYPES)
        return false;
    option numbers = {.kind = NUMBERS, .target = &chosen->typed[chosen->num_typed].fanouts};
    if (read_option_value(&numbers, equals + 1) != NULL)
        return false;
    *equals = '\0';
    chosen->typed[chosen->num_typed++].type = text;
    return true;
}

static gw_status list_typed_fanouts(const sampling *settings, sampling_memory *memory,
                                    gw_sample_options *options, gw_error *err) {
    gw_typed_fanouts *typed = allot(memory, settings->num_typed * sizeof *typed, err);
    if (!(options->typed_fanouts = typed))
        return GW_ENOMEM;
    for (size_t t = 0; t < (options->num_typed_fanouts = settings->num_typed); t++) {
        typed[t] = (gw_typed_fanouts){settings->typed[t].type, settings->typed[t].fanouts.items};
        if (settings->typed[t].fanouts.count != options->num_hops)
            return gw_fail(err, GW_EINVAL, "--fanouts-of %s must have %d numbers, as --fanouts has",
                           typed[t].edge_type, options->num_hops);
    }
    return GW_OK;
}

gw_status choose_sampler(const sampling *settings, sampling_memory *memory,
                         gw_loader_options *options, gw_error *err) {
    bool walks = options->kind == GW_WALKS;
    if (walks + settings->clusters + settings->saint + (settings->links != NULL) > 1)
        return gw_fail(err, GW_EINVAL, "choose one of walks, --links, --clusters and --saint");
    options->kind = settings->links      ? GW_LINKS
                    : settings->clusters ? GW_CLUSTERS
                    : settings->saint    ? GW_SAINT
                                         : options->kind;
    if (settings->links && strcmp(settings->links, "all") != 0)
        options->split = settings->links;
    if (options->walks.length == 0)
        options->walks.length = settings->saint ? SAINT_WALK_LENGTH : WALK_LENGTH;
    if (options->kind > GW_LINKS)
        options->sample.num_hops = 0;
    options->sample.subgraph = (gw_subgraph_type)settings->subgraph;
    options->links.hide = (gw_hide)settings->hide;
    TRY(list_typed_fanouts(settings, memory, &options->sample, err));
    TRY(read_positive("window", settings->window, &options->sample.time.window, err));
    TRY(read_real("negatives", settings->negatives, &options->links.negatives, err));
    TRY(read_positive("p", settings->p, &options->walks.p, err));
    TRY(read_positive("q", settings->q, &options->walks.q, err));
    TRY(read_real("coverage", settings->coverage, &options->walks.coverage, err));
    if (settings->until)
        TRY(read_until(settings->until, memory, &options->seed_times, err));
    return split_names(settings->metapath ?: "", memory, &options->walks.metapath, err);
}
