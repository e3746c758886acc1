/* Node tables, tensors and splits, from any format. */
#include <ctype.h>
#include <stdio.h>

#include "datasets/node_columns.h"
#include "datasets/sheet.h"
#include "formats/arrays.h"

enum { MAX_ONE_HOT = 4096, MAX_SPLIT_NAMES = 64 };

typedef struct {
    gw_source rows;
    gw_text_list categories;
} coded;

typedef struct {
    gw_staging *staging;
    const gw_item *item;
    const gw_node_columns *plan;
    gw_sheet sheet;
    gw_id_list *keys;
    gw_staged *features;
    gw_source numbers;
    coded **codes; /* by column: of a categorical feature or a mask */
    size_t width;  /* of the features */
} reading;

static void reading_free(reading *job) {
    for (size_t c = 0; job->codes && c < job->sheet.table->width; c++)
        if (job->codes[c]) {
            gw_source_free(&job->codes[c]->rows);
            gw_text_list_free(&job->codes[c]->categories);
        }
    gw_sheet_free(&job->sheet);
    gw_source_free(&job->numbers);
}

static gw_status stage(reading *job, gw_named_kind kind, const char *name, gw_staged **out,
                       gw_error *err) {
    GW_TRY(gw_stage(job->staging, job->item, kind, job->item->type, name, out, err));
    (*out)->keys[0] = job->keys;
    (*out)->labels = kind == GW_NODE_TENSOR && (job->item->labels || strcmp(name, "y") == 0);
    (*out)->may_lack_rows = (*out)->labels;
    return GW_OK;
}

static gw_status name_column(const reading *job, size_t column, const char *category,
                             gw_staged *tensor, gw_error *err) {
    char name[sizeof(gw_column_name) + GW_MAX_WORD + 1];
    int length = snprintf(name, sizeof name, category ? "%s=%s" : "%s",
                          gw_column_name_of(job->sheet.table, column).text, category);
    gw_error cause;
    gw_status status = gw_text_list_add(&tensor->columns, name, (size_t)length, &cause);
    return status == GW_OK
               ? GW_OK
               : gw_fail(err, status, "%s: %s", job->sheet.table->parts->path, cause.message);
}

static gw_status want_features(reading *job, gw_error *err) {
    const gw_preview *table = job->sheet.table;
    bool is_x = strcmp(job->plan->tensor, "x") == 0, published = job->item->published;
    size_t *columns =
               gw_arena_new(&job->staging->request.arena, table->width, sizeof *columns, err),
           count = 0, last = 0;
    if (!columns)
        return GW_ENOMEM;
    GW_TRY(stage(job, GW_NODE_TENSOR, job->plan->tensor, &job->features, err));
    for (size_t c = 0; c < table->width; c++) {
        last = job->plan->columns[c].use >= GW_USE_NUMBER ? c : last;
        if (job->plan->columns[c].use == GW_USE_NUMBER)
            columns[count++] = c;
    }
    if (job->plan->num_features == 1 && !is_x && !published)
        return gw_sheet_want_column(&job->sheet, last, NULL, job->features, err);
    for (size_t c = 0; c < table->width; c++)
        if (job->plan->columns[c].use == GW_USE_CATEGORY)
            GW_TRY(gw_sheet_want_categories(&job->sheet, (gw_categories){c, MAX_ONE_HOT},
                                            &job->codes[c]->rows, &job->codes[c]->categories, err));
    bool plain = count == job->plan->num_features;
    gw_numbers numbers = {columns, count, true, plain && (published || !is_x), GW_F32};
    return count ? gw_sheet_want_numbers(&job->sheet, numbers,
                                         plain ? &job->features->rows : &job->numbers, err)
                 : GW_OK;
}

static gw_status encode_block(void *context, const gw_block *block, gw_error *err) {
    const reading *job = context;
    size_t count = gw_source_is_open(&job->numbers) ? gw_source_width(&job->numbers) : 0;
    int64_t *codes = block->spare;
    float *out = memset(block->out, 0, block->count * job->width * sizeof *out),
          *numbers = (float *)(codes + block->count);
    if (count > 0)
        GW_TRY(gw_source_read(&job->numbers, block->first, block->count, numbers, err));
    for (size_t c = 0; c < job->sheet.table->width; c++) {
        if (job->plan->columns[c].use == GW_USE_NUMBER) {
            for (size_t row = 0; row < block->count; row++)
                out[row * job->width] = numbers[row * count];
            out++;
            numbers++;
        } else if (job->plan->columns[c].use == GW_USE_CATEGORY) {
            GW_TRY(gw_source_read(&job->codes[c]->rows, block->first, block->count, codes, err));
            for (size_t row = 0; row < block->count; row++)
                if (codes[row] >= 0)
                    out[row * job->width + (size_t)codes[row]] = 1;
            out += job->codes[c]->categories.count;
        }
    }
    return GW_OK;
}

/* Categories are one-hot encoded where their column stood. */
static gw_status finish_features(reading *job, gw_error *err) {
    const gw_preview *table = job->sheet.table;
    gw_staged *features = job->features;
    bool encodes = !gw_source_is_open(&features->rows);
    size_t rows = 0;
    for (size_t c = 0; c < table->width && (encodes || gw_preview_has_header(table)); c++) {
        if (encodes && job->plan->columns[c].use == GW_USE_CATEGORY) {
            rows = gw_source_rows(&job->codes[c]->rows);
            for (size_t i = 0; i < job->codes[c]->categories.count; i++)
                GW_TRY(name_column(job, c, job->codes[c]->categories.items[i], features, err));
        } else if (job->plan->columns[c].use >= GW_USE_NUMBER) {
            GW_TRY(name_column(job, c, NULL, features, err));
        }
    }
    job->width = features->columns.count;
    gw_production encoding = {
        "encoding rows",
        rows,
        0,
        gw_round_up(job->plan->num_features * sizeof(float), 8) + sizeof(int64_t),
        encode_block,
        job};
    gw_array row = {NULL, GW_F32, 2, {0, (int64_t)job->width}};
    return encodes ? gw_produce_source(job->staging->space, encoding, row, table->parts->path,
                                       &features->rows, err)
                   : GW_OK;
}

static gw_status stage_mask(reading *job, const coded *mask, const char *name, int64_t wanted,
                            gw_error *err) {
    gw_staged *split;
    GW_TRY(stage(job, GW_NODE_SPLIT, name, &split, err));
    split->wanted = wanted;
    GW_TRY(gw_text_list_extend(&split->categories, gw_texts_of(mask->categories), err));
    return gw_source_copy(&split->rows, &mask->rows, err);
}

/* A column of text names the splits, or holds the name of the one that is asked for. */
static gw_status finish_mask(reading *job, size_t column, gw_error *err) {
    const coded *mask = job->codes[column];
    const char *asked = job->plan->columns[column].split;
    if (mask->categories.count == 0)
        return asked ? stage_mask(job, mask, asked, 1, err) : GW_OK;
    for (size_t i = 0; i < mask->categories.count; i++) {
        const char *value = mask->categories.items[i];
        const char *usual = gw_mask_split(gw_text_of(value));
        if (!asked)
            GW_TRY(stage_mask(job, mask, usual ? usual : value, (int64_t)i, err));
        else if (strcmp(value, asked) == 0 || (usual && strcmp(usual, asked) == 0))
            return stage_mask(job, mask, asked, (int64_t)i, err);
    }
    return asked ? gw_fail(err, GW_EFORMAT, "%s: '%s' is neither a mask nor holds the value '%s'",
                           job->sheet.table->parts->path,
                           gw_column_name_of(job->sheet.table, column).text, asked)
                 : GW_OK;
}

static gw_status want_columns(reading *job, gw_error *err) {
    const gw_node_columns *plan = job->plan;
    gw_arena *arena = &job->staging->request.arena;
    gw_sheet *sheet = &job->sheet;
    if (!(job->codes = (coded **)gw_arena_new(arena, sheet->table->width, sizeof(void *), err)))
        return GW_ENOMEM;
    for (size_t c = 0; c < sheet->table->width; c++) {
        gw_use use = plan->columns[c].use;
        if ((use == GW_USE_MASK || use == GW_USE_CATEGORY) &&
            !(job->codes[c] = gw_arena_new(arena, 1, sizeof(coded), err)))
            return GW_ENOMEM;
        if (use == GW_USE_MASK)
            GW_TRY(gw_column_has_words(gw_preview_column(sheet->table, c))
                       ? gw_sheet_want_categories(sheet, (gw_categories){c, MAX_SPLIT_NAMES, true},
                                                  &job->codes[c]->rows, &job->codes[c]->categories,
                                                  err)
                       : gw_sheet_want_numbers(sheet, (gw_numbers){&c, 1, .real = GW_F64},
                                               &job->codes[c]->rows, err));
    }
    if (plan->num_features > 0)
        GW_TRY(want_features(job, err));
    gw_staged *labels;
    if (plan->label == GW_NO_COLUMN || !plan->makes_labels)
        return GW_OK;
    GW_TRY(stage(job, GW_NODE_TENSOR, "y", &labels, err));
    if (gw_preview_has_header(sheet->table))
        GW_TRY(name_column(job, plan->label, NULL, labels, err));
    return gw_sheet_want_column(sheet, plan->label, NULL, labels, err);
}

static gw_status read_text(reading *job, gw_error *err) {
    const gw_node_columns *plan = job->plan;
    gw_staged_nodes *nodes = &job->staging->nodes[job->item->type];
    if (plan->id != GW_NO_COLUMN) {
        bool defines =
            job->item->kind != GW_ITEM_SPLIT && (!nodes->table || nodes->table == job->item);
        GW_TRY(gw_stage_ids(job->staging, job->item->type, defines, &job->keys, err));
        GW_TRY(gw_sheet_want_ids(&job->sheet, plan->id, job->keys, err));
    }
    if (job->item->kind == GW_ITEM_TABLE && job->sheet.table->width == 1)
        nodes->row_order = job->keys;
    GW_TRY(want_columns(job, err));
    GW_TRY(gw_sheet_read(&job->sheet, err));
    if (job->features)
        GW_TRY(finish_features(job, err));
    for (size_t c = 0; c < job->sheet.table->width; c++)
        if (plan->columns[c].use == GW_USE_MASK)
            GW_TRY(finish_mask(job, c, err));
    gw_staged *split;
    if (!job->keys || !plan->columns[plan->id].split)
        return GW_OK;
    job->keys->may_be_mask = true;
    return stage(job, GW_NODE_SPLIT, job->item->own_name, &split, err);
}

static gw_status read_array(reading *job, gw_item *item, gw_error *err) {
    gw_staging *staging = job->staging;
    bool is_split = item->kind == GW_ITEM_SPLIT;
    gw_staged *staged;
    if (is_split || item->second.parts) {
        GW_TRY(gw_stage_ids(staging, item->type, false, &job->keys, err));
        GW_TRY(gw_read_list(staging->space, is_split ? &item->input : &item->second,
                            &job->keys->ids, err));
        job->keys->may_be_mask = is_split;
    }
    GW_TRY(stage(job, is_split ? GW_NODE_SPLIT : GW_NODE_TENSOR, item->own_name, &staged, err));
    return is_split ? GW_OK : gw_read_array(staging->space, &item->input, &staged->rows, err);
}

gw_status gw_read_nodes(gw_staging *staging, gw_item *item, gw_error *err) {
    GW_SCOPED(reading) job = {staging, item, item->columns, {staging, &item->input.preview}};
    GW_TRY(job.plan ? read_text(&job, err) : read_array(&job, item, err));
    for (gw_staged *each = staging->staged; each; each = each->next) {
        if (each->item != item || !gw_source_is_open(&each->rows))
            continue;
        size_t rows = gw_source_rows(&each->rows);
        gw_id_list *keys = each->keys[0] =
            each->keys[0] ? each->keys[0] : staging->nodes[item->type].row_order;
        if (keys && rows != gw_source_rows(&keys->ids))
            return gw_fail(err, GW_EINVAL, "%s: has %zu rows, expected %zu, the rows of %s",
                           each->rows.label, rows, gw_source_rows(&keys->ids), keys->ids.label);
        if (!keys && item->kind != GW_ITEM_SPLIT)
            GW_TRY(gw_staging_count(staging, item->type, rows, each->rows.label, err));
    }
    return GW_OK;
}
