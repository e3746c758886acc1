/* Edge splits from a list, a cut-off or a share. Each takes from the edges that earlier ones left:
 * lists come first, then cut-offs from the latest back, then shares. */
#include <math.h>

#include "base/dtype.h"
#include "base/random.h"
#include "datasets/edge_listing.h"
#include "datasets/hiding.h"
#include "datasets/tensors.h"
#include "text/values.h"

typedef struct {
    gw_source times; /* open for a cut-off */
    bool whole;
    int64_t whole_cut;
    double cut, share;
    gw_random random;
    bool one_type, undirected;
} rule;

static void rule_free(rule *parsed) {
    gw_source_free(&parsed->times);
}

static gw_status read_rule(const gw_staging *staging, const gw_staged *split, rule *parsed,
                           gw_error *err) {
    const char *text = split->item->rule, *sign = strstr(text, ">=");
    gw_text value = gw_text_trim((gw_text){sign ? sign + 2 : text, text + strlen(text)});
    bool percent = !sign && value.end[-1] == '%';
    value.end -= percent;
    if (!gw_text_to_number(value, (gw_notation){0}, &parsed->cut) || isnan(parsed->cut) ||
        (!sign && !((parsed->share = parsed->cut / (percent ? 100 : 1)) > 0 && parsed->share < 1)))
        return gw_fail(err, GW_EINVAL,
                       "'%s' is neither a file, a share between 0 and 1, nor a cut-off such as "
                       "time>=2015-01-01",
                       text);
    if (!sign)
        return GW_OK;
    gw_text name = gw_text_trim((gw_text){text, sign});
    const gw_named_arrays *tensors = &staging->manifest->edge_types[split->type].tensors;
    for (const gw_named_array *tensor = tensors->items; tensor < tensors->items + tensors->count;
         tensor++)
        if (gw_text_equal(name, gw_text_of(tensor->name)))
            GW_TRY(gw_source_of_stored(&parsed->times, staging->directory, &tensor->file, err));
    if (!gw_source_is_open(&parsed->times) || gw_source_width(&parsed->times) != 1)
        return gw_fail(err, GW_ENAME, "%s: has no edge tensor '%.*s' with one value for each edge",
                       staging->manifest->path, GW_SHOWN(name));
    parsed->whole = gw_dtype_is_integer(parsed->times.layout.array.dtype) &&
                    gw_text_to_integer(value, &parsed->whole_cut);
    return GW_OK;
}

static gw_status choose_late(void *context, gw_csr_block *block, gw_error *err) {
    const rule *parsed = context;
    union {
        int64_t whole[GW_CSR_BLOCK];
        double real[GW_CSR_BLOCK];
    } times;
    GW_TRY(
        parsed->whole
            ? gw_source_read_integers(&parsed->times, block->first, block->count, times.whole, err)
            : gw_source_read_doubles(&parsed->times, block->first, block->count, times.real, err));
    for (size_t i = 0; i < block->count; i++)
        block->chosen[i] =
            parsed->whole ? times.whole[i] >= parsed->whole_cut : times.real[i] >= parsed->cut;
    return GW_OK;
}

/* All the edges between two nodes draw the same lot. */
static gw_status choose_share(void *context, gw_csr_block *block, gw_error *err) {
    (void)err;
    const rule *parsed = context;
    for (size_t i = 0; i < block->count; i++) {
        uint64_t from = (uint64_t)block->sources[i], to = (uint64_t)block->destinations[i];
        bool turned = parsed->one_type && from > to;
        gw_random lot =
            gw_random_branch(parsed->random, turned ? to << 32 | from : from << 32 | to);
        block->chosen[i] = gw_random_unit(&lot) < parsed->share && !(parsed->undirected && turned);
    }
    return GW_OK;
}

static gw_status write_chosen(gw_staging *staging, const gw_staged *split, gw_named_array *stored,
                              gw_error *err) {
    gw_edge_type *type = &staging->manifest->edge_types[split->type];
    gw_node_type *from = &staging->manifest->node_types[type->source],
                 *to = &staging->manifest->node_types[type->destination];
    GW_SCOPED(rule) parsed = {.one_type = from == to, .undirected = !type->csr.directed};
    GW_SCOPED(gw_edge_listing) listing = {0};
    GW_TRY(read_rule(staging, split, &parsed, err));
    GW_TRY(gw_staging_map(staging, &from->indices, err));
    GW_TRY(gw_staging_map(staging, &to->indices, err));
    bool by_time = gw_source_is_open(&parsed.times);
    uint64_t visible = gw_csr_edges(&type->csr);
    parsed.share *=
        (double)gw_max(visible, gw_csr_edges(&type->whole_csr)) / (double)gw_max(visible, 1);
    parsed.random = gw_random_branch(gw_random_seed(staging->options->seed),
                                     gw_key_of(split->name, strlen(split->name)).hash);
    gw_listing_options options = {{from->indices.array.data, to->indices.array.data},
                                  by_time ? choose_late : choose_share,
                                  &parsed,
                                  .once = true,
                                  .edge_ids = true,
                                  .positions = type->tensors.count > 0};
    GW_TRY(gw_list_edges(
        gw_csr_target_of(staging->space, staging->directory, staging->manifest, split->type),
        &type->csr, options, &listing, err));
    if (gw_source_rows(&listing.pairs) == 0)
        return gw_fail(err, GW_EINVAL, "the edge split '%s' is empty: '%s' picks no edge%s",
                       split->name, split->item->rule,
                       by_time ? "; a date counts as Unix seconds" : "");
    stored->hides = by_time ? GW_HIDES_ROWS : GW_HIDES_PAIRS;
    GW_TRY(gw_staging_write(staging, "edges.split", split->type, &listing.pairs, NULL,
                            &stored->file, err));
    GW_TRY(gw_write_tensor(
        staging, &(gw_staged){GW_EDGE_SPLIT, split->type, "e_id", .rows = listing.edge_ids}, NULL,
        &stored->tensors, err));
    return gw_copy_edge_tensors(staging, split->type, type->tensors, &listing.positions,
                                &stored->tensors, err);
}

static gw_status pair_block(void *ends, const gw_block *block, gw_error *err) {
    for (size_t end = 0; end < 2; end++) {
        GW_TRY(gw_source_read_integers(&((gw_id_list **)ends)[end]->nodes, block->first,
                                       block->count, block->spare, err));
        for (size_t i = 0; i < block->count; i++)
            ((int64_t *)block->out)[2 * i + end] = ((const int64_t *)block->spare)[i];
    }
    return GW_OK;
}

static gw_status write_listed(gw_staging *staging, gw_staged *split, gw_named_array *stored,
                              gw_error *err) {
    size_t count = gw_source_rows(&split->keys[0]->nodes), length = strlen(split->name);
    gw_production pairs = {"listing edges", count,      0,
                           sizeof(int64_t), pair_block, (void *)split->keys};
    GW_TRY(gw_produce_source(staging->space, pairs, (gw_array){NULL, GW_I64, 2, {0, 2}},
                             split->name, &split->rows, err));
    GW_TRY(gw_staging_write(staging, "edges.split", split->type, &split->rows, NULL, &stored->file,
                            err));
    /* A publisher's graph already lacks what should be hidden. */
    stored->hides = split->item->published ? GW_HIDES_NOTHING : GW_HIDES_PAIRS;
    for (const gw_staged *each = staging->staged; each; each = each->next) {
        if (each->kind != GW_EDGE_SPLIT || each->type != split->type ||
            strncmp(each->name, split->name, length) != 0 || each->name[length] != '/')
            continue;
        if (gw_source_rows(&each->rows) != count)
            return gw_fail(err, GW_EINVAL, "%s: has %zu rows, expected %zu, the edges of '%s'",
                           each->rows.label, gw_source_rows(&each->rows), count, split->name);
        GW_TRY(gw_write_tensor(staging, each, NULL, &stored->tensors, err));
    }
    return GW_OK;
}

static gw_status add_split(gw_staging *staging, gw_staged *split, gw_error *err) {
    gw_edge_type *type = &staging->manifest->edge_types[split->type];
    gw_named_array *stored;
    GW_TRY(gw_named_put(&type->splits, split->name, &stored, err));
    GW_TRY(split->item->rule ? write_chosen(staging, split, stored, err)
                             : write_listed(staging, split, stored, err));
    stored->hides = strcmp(split->name, "train") == 0 ? GW_HIDES_NOTHING : stored->hides;
    GW_TRY(gw_hide_split(staging, split->type, stored, err));
    if (gw_csr_edges(&type->csr) == 0 && gw_csr_edges(&type->whole_csr) > 0)
        return gw_fail(err, GW_EINVAL, "the edge split '%s' leaves no edge to train on%s",
                       split->name,
                       stored->hides == GW_HIDES_ROWS ? "; a date counts as Unix seconds" : "");
    return GW_OK;
}

/* The staged split whose turn it is, if one is left. */
static gw_status next_split(gw_staging *staging, gw_staged **next, gw_error *err) {
    double best = NAN;
    *next = NULL;
    for (gw_staged *each = staging->staged; each; each = each->next) {
        if (each->kind != GW_EDGE_SPLIT || strchr(each->name, '/') ||
            gw_named_find(staging->manifest->edge_types[each->type].splits, each->name))
            continue;
        GW_SCOPED(rule) parsed = {0};
        if (each->item->rule)
            GW_TRY(read_rule(staging, each, &parsed, err));
        double urgency = !each->item->rule ? INFINITY : parsed.share > 0 ? -INFINITY : parsed.cut;
        if (!(urgency <= best)) {
            best = urgency;
            *next = each;
        }
    }
    return GW_OK;
}

gw_status gw_staging_hold_out(gw_staging *staging, bool afresh, gw_error *err) {
    gw_manifest *manifest = staging->manifest;
    for (const gw_staged *each = staging->staged; each; each = each->next) {
        if (each->kind != GW_EDGE_SPLIT)
            continue;
        gw_named_arrays *splits = &manifest->edge_types[each->type].splits;
        gw_named_array *replaced = gw_named_find(*splits, each->name);
        afresh |= replaced != NULL;
        if (replaced)
            gw_named_remove(splits, replaced);
    }
    for (size_t t = 0; afresh && t < manifest->num_edge_types; t++)
        gw_hide_nothing(&manifest->edge_types[t]);
    for (size_t t = 0; afresh && t < manifest->num_edge_types; t++)
        for (size_t s = 0; s < manifest->edge_types[t].splits.count; s++)
            GW_TRY(gw_hide_split(staging, t, &manifest->edge_types[t].splits.items[s], err));
    for (gw_staged *split;;) {
        GW_TRY(next_split(staging, &split, err));
        if (!split)
            return GW_OK;
        GW_TRY(add_split(staging, split, err));
    }
}
