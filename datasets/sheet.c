#include "datasets/sheet.h"

#include <ctype.h>

#include "datasets/selection.h"
#include "io/take.h"
#include "store/node_ids.h"

enum { MAX_CATEGORIES = 65536, FEW_CATEGORIES = 1024 };

typedef struct gw_wanted {
    gw_sheet *sheet;
    size_t output, column;
    gw_id_list *list;
    gw_categories how;
    gw_text_list *categories;
    gw_dictionary words;
    gw_buffer codes; /* int64 by rank */
    size_t ranks;
    struct gw_wanted *next;
} wanted;

static gw_status want(gw_sheet *sheet, size_t column, gw_text_output output, wanted **out,
                      gw_error *err) {
    GW_TRY(gw_buffer_grow(&sheet->outputs, sheet->count + 1, sizeof output, err));
    wanted *added = *out = gw_arena_new(&sheet->staging->request.arena, 1, sizeof *added, err);
    if (!added)
        return GW_ENOMEM;
    *added = (wanted){sheet, sheet->count, column, .next = sheet->wanted};
    sheet->wanted = output.context = added;
    if (output.count <= 1) {
        output.columns = &added->column;
        output.count = 1;
    }
    ((gw_text_output *)sheet->outputs.data)[sheet->count++] = output;
    return GW_OK;
}

static gw_status tokenise_ids(void *context, const gw_key *keys, size_t count, uint64_t *tokens,
                              gw_error *err) {
    const wanted *column = context;
    gw_staged_nodes *nodes = &column->sheet->staging->nodes[column->list->type];
    if (!nodes->fixed)
        return gw_dictionary_add(&nodes->dictionary, keys, count, column->list->defines, tokens,
                                 err);
    for (size_t i = 0; i < count; i++)
        tokens[i] = (uint32_t)gw_node_index_text(nodes->fixed, keys[i].text, keys[i].length);
    return GW_OK;
}

gw_status gw_sheet_want_ids(gw_sheet *sheet, size_t column, gw_id_list *list, gw_error *err) {
    const gw_staged_nodes *nodes = &sheet->staging->nodes[list->type];
    gw_text_output output = {nodes->strings                       ? GW_READ_NAMES
                             : nodes->by_position || nodes->fixed ? GW_READ_POSITIONS
                                                                  : GW_READ_IDS,
                             .tokens = nodes->strings ? tokenise_ids : NULL, .rows = &list->ids};
    wanted *added;
    GW_TRY(want(sheet, column, output, &added, err));
    added->list = list;
    list->preview = sheet->table;
    list->column = column;
    list->tokens = nodes->strings;
    return GW_OK;
}

gw_status gw_sheet_want_numbers(gw_sheet *sheet, gw_numbers numbers, gw_source *rows,
                                gw_error *err) {
    for (size_t i = 0; i < numbers.count; i++) {
        const uint32_t *kinds = gw_preview_column(sheet->table, numbers.columns[i])->kinds;
        numbers.whole &= kinds[GW_REAL] + kinds[GW_MISSING] == 0;
    }
    gw_text_output output = {GW_READ_NUMBERS,
                             numbers.columns,
                             numbers.count,
                             numbers.matrix,
                             numbers.whole ? GW_I64 : numbers.real,
                             numbers.real,
                             .rows = rows};
    wanted *added;
    return want(sheet, *numbers.columns, output, &added, err);
}

static gw_status too_many(const wanted *column, gw_error *err) {
    const gw_preview *table = column->sheet->table;
    gw_column_name name = gw_column_name_of(table, column->column);
    return gw_fail(err, GW_ERANGE,
                   "%s: '%s' has more different values than the limit of %zu categories; "
                   "leave it out by listing it as -%zu among the columns",
                   table->parts->path, name.text, column->how.limit, column->column + 1);
}

static gw_status tokenise_words(void *context, const gw_key *keys, size_t count, uint64_t *tokens,
                                gw_error *err) {
    wanted *column = context;
    GW_TRY(gw_dictionary_add(&column->words, keys, count, true, tokens, err));
    return column->words.current.count > 2 * column->how.limit ? too_many(column, err) : GW_OK;
}

gw_status gw_sheet_want_categories(gw_sheet *sheet, gw_categories how, gw_source *rows,
                                   gw_text_list *categories, gw_error *err) {
    wanted *added;
    GW_TRY(want(sheet, how.column,
                (gw_text_output){GW_READ_WORDS, .tokens = tokenise_words, .rows = rows}, &added,
                err));
    added->how = how;
    added->how.limit = how.limit ? how.limit : MAX_CATEGORIES;
    added->categories = categories;
    added->words.space = sheet->staging->space;
    for (size_t i = 0; how.known && i < how.known->count; i++) {
        gw_key key = gw_key_of(how.known->items[i], strlen(how.known->items[i]));
        GW_TRY(gw_dictionary_add(&added->words, &key, 1, true, &(uint64_t){0}, err));
    }
    return GW_OK;
}

gw_status gw_sheet_want_column(gw_sheet *sheet, size_t column, const gw_text_list *known,
                               gw_staged *tensor, gw_error *err) {
    const gw_text_column *about = gw_preview_column(sheet->table, column);
    gw_text name = gw_text_of(tensor->name);
    bool is_number = gw_heading_read(name).role == GW_ROLE_TIME ||
                     strcmp(tensor->name, "weight") == 0 ||
                     (tensor->labels && about->kinds[GW_WORD] == 0);
    if (known ? known->count > 0 : gw_column_is_text(about) && !is_number)
        return gw_sheet_want_categories(sheet, (gw_categories){column, 0, tensor->labels, known},
                                        &tensor->rows, &tensor->categories, err);
    return gw_sheet_want_numbers(sheet, (gw_numbers){&column, 1, false, true, GW_F64},
                                 &tensor->rows, err);
}

static gw_status keep_category(void *context, const char *text, size_t length, gw_error *err) {
    wanted *column = context;
    bool missing = length == 0 || (column->how.words_for_missing &&
                                   gw_value_kind_of((gw_text){text, text + length}) == GW_MISSING);
    GW_TRY(gw_buffer_grow(&column->codes, column->ranks + 1, sizeof(int64_t), err));
    ((int64_t *)column->codes.data)[column->ranks++] =
        missing ? -1 : (int64_t)column->categories->count;
    if (missing)
        return GW_OK;
    const gw_text_list *known = column->how.known;
    size_t next = column->categories->count;
    if (known && (next == known->count || strlen(known->items[next]) != length ||
                  memcmp(known->items[next], text, length) != 0))
        return gw_fail(err, GW_EFORMAT, "%s: no edge of the graph has the value '%.*s'",
                       column->sheet->table->parts->path, (int)length, text);
    if (next == column->how.limit)
        return too_many(column, err);
    gw_error cause;
    gw_status status = gw_text_list_add(column->categories, text, length, &cause);
    return status == GW_OK
               ? GW_OK
               : gw_fail(err, status, "%s: %s", column->sheet->table->parts->path, cause.message);
}

static void note_look_alikes(const wanted *column) {
    char *const *names = column->categories->items;
    size_t count = gw_min(column->categories->count, FEW_CATEGORIES);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (isalpha((unsigned char)*names[i]) &&
                gw_same_name(gw_text_of(names[i]), gw_text_of(names[j]))) {
                gw_items_note(&column->sheet->staging->request,
                              "%s: '%s' and '%s' are kept as different values",
                              column->sheet->table->parts->path, names[j], names[i]);
                return;
            }
}

static gw_status finish_categories(wanted *column, gw_source *rows, gw_error *err) {
    gw_workspace space = column->sheet->staging->space;
    GW_TRY(gw_dictionary_finish(&column->words, keep_category, column, err));
    note_look_alikes(column);
    gw_source by_rank = {.layout.array = gw_vector(GW_I64, column->codes.data, column->ranks)};
    GW_TRY(gw_take_source(space, NULL, &by_rank, &column->words.ranks, &column->words.ranks, err));
    return gw_take_source(space, "numbering categories", &column->words.ranks, rows, rows, err);
}

gw_status gw_sheet_read(gw_sheet *sheet, gw_error *err) {
    gw_staging *staging = sheet->staging;
    gw_text_output *outputs = sheet->outputs.data;
    gw_status status = gw_text_read(staging->space, sheet->table, outputs, sheet->count, err);
    for (wanted *column = sheet->wanted; column; column = column->next) {
        const gw_text_output *output = &outputs[column->output];
        if (output->met_string)
            staging->again = staging->nodes[column->list->type].strings = true;
        if (column->list) {
            column->list->measured = !column->list->tokens;
            column->list->least = output->least;
            column->list->most = output->most;
        }
        if (column->categories && status == GW_OK)
            status = finish_categories(column, output->rows, err);
    }
    return status;
}

void gw_sheet_free(gw_sheet *sheet) {
    for (; sheet->wanted; sheet->wanted = sheet->wanted->next) {
        gw_dictionary_free(&sheet->wanted->words);
        gw_buffer_free(&sheet->wanted->codes);
    }
    gw_buffer_free(&sheet->outputs);
}
