#include "datasets/node_columns.h"

enum { MANY_ROWS = 32 };

typedef struct {
    gw_items *request;
    const gw_item *item;
    const gw_preview *table;
    gw_node_columns *plan;
} planning;

static gw_role role_of(const planning *job, size_t column) {
    return gw_preview_column(job->table, column)->heading.role;
}

static bool is_text(const planning *job, size_t column) {
    return gw_column_has_words(gw_preview_column(job->table, column));
}

static bool is_index(const planning *job, size_t column) {
    return role_of(job, column) == GW_ROLE_IGNORED ||
           (column == 0 && gw_preview_has_header(job->table) &&
            gw_text_length(gw_preview_column(job->table, 0)->heading.name) == 0);
}

static bool is_free(const planning *job, size_t column) {
    return job->plan->columns[column].use == GW_USE_NONE && !is_index(job, column);
}

/* Counts the free columns that have this role or, if it is negative, any, and gives the last. */
static size_t count_free(const planning *job, int role, size_t *last) {
    size_t count = 0;
    for (size_t c = 0; c < job->table->width; c++)
        if (is_free(job, c) && (role < 0 || role_of(job, c) == (gw_role)role)) {
            *last = c;
            count++;
        }
    return count;
}

static gw_status assign(planning *job, size_t column, gw_use use, gw_error *err) {
    static const char *const uses[] = {"",       "the id",    "the label",
                                       "a mask", "a feature", "a feature"};
    gw_use *current = &job->plan->columns[column].use;
    if (*current != GW_USE_NONE)
        return gw_fail(err, GW_EINVAL, "%s: '%s' is %s, so it cannot be %s too",
                       job->table->parts->path, gw_column_name_of(job->table, column).text,
                       uses[*current], uses[use]);
    *current = use;
    job->plan->id = use == GW_USE_ID ? column : job->plan->id;
    job->plan->label = use == GW_USE_LABEL ? column : job->plan->label;
    job->plan->num_features += use >= GW_USE_NUMBER;
    return GW_OK;
}

static gw_status assign_chosen(planning *job, const char *choice, gw_use use, gw_error *err) {
    size_t column;
    GW_TRY(gw_choose_column(job->table, choice, &column, err));
    return assign(job, column, use, err);
}

/* In a tensor's file, the first column is taken for ids only if it could hardly be anything else.
 */
static bool looks_like_ids(const planning *job) {
    const gw_preview *table = job->table;
    const uint32_t *kinds = gw_preview_column(table, 0)->kinds;
    gw_role role = role_of(job, 0);
    bool decimals = table->rows > 0 && memchr(gw_preview_cell(table, 0, 0).start, '.',
                                              gw_text_length(gw_preview_cell(table, 0, 0)));
    return is_index(job, 0) || role == GW_ROLE_ENTITY || role == GW_ROLE_OTHER_ID ||
           (gw_preview_overlap(table, 0, 0) == 0 &&
            (is_text(job, 0) || (!gw_preview_has_header(table) && !decimals &&
                                 kinds[GW_WHOLE] + kinds[GW_DIGITS] == table->rows)));
}

static gw_status find_id(planning *job, gw_error *err) {
    const gw_item *item = job->item;
    size_t width = job->table->width, column = 0;
    if (item->table.id)
        return assign_chosen(job, item->table.id, GW_USE_ID, err);
    if (item->kind == GW_ITEM_TENSOR && (item->published || width == 1))
        return GW_OK;
    while (column < width && role_of(job, column) != GW_ROLE_ID)
        column++;
    if (column < width)
        return assign(job, column, GW_USE_ID, err);
    if (item->kind == GW_ITEM_SPLIT && gw_preview_column(job->table, width - 1)->kinds[GW_TRUTH] &&
        width == 1)
        return GW_OK;
    /* Beside pandas' index, a split's only column is its list, and a table may have real ids. */
    column = is_index(job, 0) && width > 1 &&
             (item->kind == GW_ITEM_SPLIT
                  ? !gw_preview_column(job->table, 1)->kinds[GW_TRUTH]
                  : role_of(job, 1) == GW_ROLE_ENTITY || role_of(job, 1) == GW_ROLE_OTHER_ID);
    return item->kind != GW_ITEM_TENSOR || looks_like_ids(job) ? assign(job, column, GW_USE_ID, err)
                                                               : GW_OK;
}

static gw_status plan_split(planning *job, gw_error *err) {
    const gw_preview *table = job->table;
    size_t column = job->plan->id, others = count_free(job, -1, &column);
    if (job->item->input.selection)
        GW_TRY(gw_choose_column(table, job->item->input.selection, &column, err));
    else if (others > 1 ||
             (others == 1 && gw_preview_column(table, column)->heading.role == GW_ROLE_DESTINATION))
        return gw_fail(
            err, GW_EFORMAT,
            "%s: has %zu columns; choose the one with the ids or the mask, as in FILE:COLUMN",
            table->parts->path, table->width);
    job->plan->columns[column].split = job->item->own_name;
    return column == job->plan->id ? GW_OK : assign(job, column, GW_USE_MASK, err);
}

static gw_status find_masks(planning *job, gw_error *err) {
    for (const char *list = job->item->table.masks; list;) {
        gw_choice choice;
        GW_TRY(gw_choice_next(job->table, &list, &choice, err));
        GW_TRY(assign(job, choice.first, GW_USE_MASK, err));
        if (gw_text_length(choice.name) > 0 &&
            !(job->plan->columns[choice.first].split =
                  gw_arena_format(&job->request->arena, err, "%.*s",
                                  (int)gw_text_length(choice.name), choice.name.start)))
            return GW_ENOMEM;
    }
    for (size_t c = 0; c < job->table->width; c++) {
        if (is_free(job, c) && !job->item->table.masks && job->item->kind == GW_ITEM_TABLE &&
            (role_of(job, c) == GW_ROLE_MASK ||
             (role_of(job, c) == GW_ROLE_SPLIT && is_text(job, c))))
            GW_TRY(assign(job, c, GW_USE_MASK, err));
        const char **split = &job->plan->columns[c].split;
        if (job->plan->columns[c].use == GW_USE_MASK && !*split && !is_text(job, c) &&
            !(*split = gw_mask_split(gw_preview_column(job->table, c)->heading.name)) &&
            !(*split = gw_arena_format(&job->request->arena, err, "%s",
                                       gw_column_name_of(job->table, c).text)))
            return GW_ENOMEM;
    }
    return GW_OK;
}

/* The column that another input takes from this file as its labels, as in y=nodes.csv:banned. */
static const char *label_elsewhere(const planning *job) {
    for (const gw_item *other = job->request->first; other; other = other->next)
        if (other != job->item && other->kind == GW_ITEM_TENSOR && other->input.parts &&
            strcmp(other->input.name, "y") == 0 &&
            strcmp(other->input.parts->path, job->table->parts->path) == 0)
            return other->input.selection ? other->input.selection : "";
    return NULL;
}

static gw_status infer_label(planning *job, gw_error *err) {
    size_t column = 0, last = 0, texts = 0, named = count_free(job, GW_ROLE_LABEL, &column);
    if (named > 1)
        return gw_fail(err, GW_EFORMAT,
                       "%s: several columns may be the label; choose one with --label",
                       job->table->parts->path);
    count_free(job, -1, &last);
    for (size_t c = 0; c < job->table->width; c++)
        texts += is_free(job, c) && is_text(job, c);
    bool sole_text = texts == 1 && is_free(job, last) && is_text(job, last);
    return named || sole_text ? assign(job, named ? column : last, GW_USE_LABEL, err) : GW_OK;
}

static gw_status find_label(planning *job, gw_error *err) {
    const gw_item *item = job->item;
    const char *elsewhere = label_elsewhere(job), *selection = item->input.selection;
    bool is_y = item->kind == GW_ITEM_TENSOR && strcmp(item->own_name, "y") == 0;
    size_t column = 0;
    job->plan->makes_labels = is_y || (item->kind == GW_ITEM_TABLE && !elsewhere);
    if (item->table.label || (elsewhere && *elsewhere))
        return assign_chosen(job, item->table.label ? item->table.label : elsewhere, GW_USE_LABEL,
                             err);
    if (is_y && selection)
        return gw_choose_column(job->table, selection, &column, NULL) == GW_OK
                   ? assign(job, column, GW_USE_LABEL, err)
                   : GW_OK;
    if (item->published || (item->kind == GW_ITEM_TENSOR && selection))
        return GW_OK;
    if (item->kind == GW_ITEM_TENSOR && count_free(job, -1, &column) == 1)
        return is_y ? assign(job, column, GW_USE_LABEL, err) : GW_OK;
    return infer_label(job, err);
}

static const char *why_no_feature(const planning *job, size_t column) {
    const gw_preview *table = job->table;
    gw_role role = role_of(job, column);
    if (role == GW_ROLE_ID || role == GW_ROLE_OTHER_ID)
        return "it looks like an id";
    if (role == GW_ROLE_LABEL || role == GW_ROLE_MASK || role == GW_ROLE_SPLIT)
        return "it looks like a label or a mask";
    if (2 * gw_preview_column(table, column)->kinds[GW_DATE] > table->rows)
        return "it holds dates";
    size_t values = table->rows - gw_preview_column(table, column)->kinds[GW_MISSING];
    if (is_text(job, column) &&
        (role == GW_ROLE_ENTITY ||
         (values >= MANY_ROWS && 10 * gw_preview_overlap(table, column, column) < values)))
        return "it holds names, not categories";
    return NULL;
}

static gw_status add_feature(planning *job, size_t column, gw_error *err) {
    return assign(job, column, is_text(job, column) ? GW_USE_CATEGORY : GW_USE_NUMBER, err);
}

static gw_status find_features(planning *job, const char *list, gw_error *err) {
    bool left_out[GW_MAX_TEXT_COLUMNS] = {0}, none = list && !*list;
    while (list && !none) {
        gw_choice choice;
        GW_TRY(gw_choice_next(job->table, &list, &choice, err));
        for (size_t c = choice.first; c <= choice.last; c++)
            if (!(left_out[c] = choice.left_out) &&
                (is_free(job, c) || choice.first == choice.last))
                GW_TRY(add_feature(job, c, err));
    }
    for (size_t c = 0, chosen = job->plan->num_features + none;
         chosen == 0 && c < job->table->width; c++) {
        if (!is_free(job, c) || left_out[c])
            continue;
        const char *why =
            job->item->published || job->table->width == 1 ? NULL : why_no_feature(job, c);
        if (why)
            gw_items_note(job->request, "%s: '%s' is left out of the features, since %s",
                          job->table->parts->path, gw_column_name_of(job->table, c).text, why);
        else
            GW_TRY(add_feature(job, c, err));
    }
    for (list = job->item->table.categorical; list;) {
        gw_choice choice;
        GW_TRY(gw_choice_next(job->table, &list, &choice, err));
        for (size_t c = choice.first; c <= choice.last; c++) {
            if (job->plan->columns[c].use < GW_USE_NUMBER)
                GW_TRY(assign(job, c, GW_USE_CATEGORY, err));
            job->plan->columns[c].use = GW_USE_CATEGORY;
        }
    }
    return GW_OK;
}

gw_status gw_node_columns_find(gw_items *request, gw_item *item, gw_error *err) {
    const gw_preview *table = &item->input.preview;
    gw_node_columns *plan = item->columns =
        gw_arena_new(&request->arena, 1, sizeof *plan + table->width * sizeof *plan->columns, err);
    if (!plan)
        return GW_ENOMEM;
    plan->id = plan->label = GW_NO_COLUMN;
    plan->tensor = item->kind == GW_ITEM_TABLE ? "x" : item->own_name;
    planning job = {request, item, table, plan};
    GW_TRY(find_id(&job, err));
    if (item->kind == GW_ITEM_SPLIT)
        return plan_split(&job, err);
    GW_TRY(find_masks(&job, err));
    GW_TRY(find_label(&job, err));
    if (item->kind == GW_ITEM_TENSOR && plan->makes_labels && plan->label != GW_NO_COLUMN)
        return GW_OK;
    GW_TRY(find_features(&job, item->table.features ? item->table.features : item->input.selection,
                         err));
    if (item->kind == GW_ITEM_TENSOR && plan->num_features == 0)
        return gw_fail(err, GW_EFORMAT, "%s: has no column for the tensor '%s'", table->parts->path,
                       item->own_name);
    if (item->kind == GW_ITEM_TABLE && plan->label == GW_NO_COLUMN && plan->num_features > 0 &&
        !item->table.features)
        gw_items_note(
            request,
            "%s: no column is plainly a label, so there is none; if one is, name it with --label, "
            "which keeps it out of the features",
            table->parts->path);
    return GW_OK;
}
