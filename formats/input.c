#include "formats/input.h"

#include <strings.h>

#include "formats/arrays.h"
#include "formats/entries.h"
#include "formats/npz.h"

enum { MAGIC_BYTES = 512 };

typedef struct {
    char bytes[MAGIC_BYTES];
    size_t length;
} magic;

static bool starts_with(const magic *head, const char *start) {
    return head->length >= strlen(start) && strncasecmp(head->bytes, start, strlen(start)) == 0;
}

static bool ends_with(const char *path, const char *ending) {
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

static gw_status refuse_others(const char *path, const magic *head, gw_error *err) {
    static const char *const formats[][2] = {
        {"PAR1", "is a Parquet file, which graphwell.create reads from Python"},
        {"ARROW1", "is an Arrow file, which graphwell.create reads from Python"},
        {"\x89HDF", "is an HDF5 file; save its arrays as .npy"},
        {"BZh9", "is compressed with bzip2; pipe it in through bzcat"},
        {"\xfd\x37zXZ", "is compressed with xz; pipe it in through xzcat"},
        {"\x80", "is a pickle, which could run any code; save its arrays as .npy"},
        {"\xff\xfe", "is UTF-16 text; save it as UTF-8"},
        {"\xfe\xff", "is UTF-16 text; save it as UTF-8"},
    };
    for (size_t i = 0; i < GW_COUNT(formats); i++)
        if (starts_with(head, formats[i][0]))
            return gw_fail(err, GW_EFORMAT, "%s: %s", path, formats[i][1]);
    if (ends_with(path, ".npy") || memchr(head->bytes, 0, head->length))
        return gw_fail(err, GW_EFORMAT,
                       "%s: is neither a .npy file nor UTF-8 text; if it is raw binary, add its "
                       "dtype and width, as in FILE:float32x128",
                       path);
    return GW_OK;
}

static gw_status peek(const gw_part *part, magic *head, gw_error *err) {
    bool whole;
    return gw_part_peek(part, head->bytes, sizeof head->bytes, &head->length, &whole, err);
}

/* Makes a zip of one file stand for that file, and otherwise says what kind of archive it is. */
static gw_status look_inside(gw_opened *input, gw_part *part, gw_arena *arena, gw_error *err) {
    gw_texts members;
    GW_TRY(gw_zip_list(part, arena, &members, err));
    size_t arrays = 0;
    for (size_t m = 0; m < members.count; m++) {
        arrays += ends_with(members.items[m], ".npy");
        if (ends_with(members.items[m], "data.pkl") || strncmp(members.items[m], "xl/", 3) == 0)
            return gw_fail(err, GW_EFORMAT, "%s: is %s", part->path,
                           *members.items[m] == 'x' && members.items[m][2] == '/'
                               ? "an Excel workbook; save the sheet as CSV"
                               : "a torch file; load it in Python and pass on its arrays");
    }
    bool sparse = gw_texts_have(members, "format.npy") && gw_texts_have(members, "shape.npy");
    if (arrays > 0) {
        input->format = sparse && !input->selection ? GW_FORMAT_SCIPY : GW_FORMAT_NPZ;
    } else if (members.count == 1) {
        part->member = members.items[0];
    } else {
        return gw_fail(err, GW_EFORMAT, "%s: is a zip archive of %zu files; unpack it first",
                       part->path, members.count);
    }
    return GW_OK;
}

static gw_status recognise_part(gw_opened *input, gw_part *part, gw_arena *arena, gw_error *err) {
    magic head;
    gw_array row;
    GW_TRY(peek(part, &head, err));
    input->format = GW_FORMAT_TEXT;
    if (starts_with(&head, "PK\x03\x04") && !part->member) {
        GW_TRY(look_inside(input, part, arena, err));
        return part->member ? recognise_part(input, part, arena, err) : GW_OK;
    }
    if (starts_with(&head, "\x93NUMPY"))
        input->format = GW_FORMAT_NPY;
    else if (ends_with(part->path, ".safetensors") ||
             ends_with(part->path, ".safetensors.index.json"))
        input->format = GW_FORMAT_SAFETENSORS;
    else if (gw_raw_layout(input->selection, &row))
        input->format = GW_FORMAT_RAW;
    else if (starts_with(&head, "graphlit") && memchr(head.bytes, 0, head.length))
        input->format = GW_FORMAT_GRAPHZERO_GRAPH;
    else if (starts_with(&head, "GZDATA26"))
        input->format = GW_FORMAT_GRAPHZERO_DENSE;
    else if (starts_with(&head, "%%MatrixMarket") ||
             starts_with(&head, "\xef\xbb\xbf%%MatrixMarket"))
        input->format = GW_FORMAT_MATRIX_MARKET;
    return input->format == GW_FORMAT_TEXT ? refuse_others(part->path, &head, err) : GW_OK;
}

gw_status gw_opened_recognise(gw_opened *input, bool edges, gw_arena *arena, gw_error *err) {
    for (gw_part *part = input->parts; part; part = part->next) {
        gw_format first = input->format;
        GW_TRY(recognise_part(input, part, arena, err));
        if (part != input->parts && (input->format != first || gw_opened_is_matrix(input)))
            return gw_fail(err, GW_EINVAL, "%s: cannot be joined to %s, %s", part->path,
                           input->parts->path,
                           input->format != first ? "which has another format" : "a whole matrix");
    }
    if (input->format == GW_FORMAT_TEXT || input->format == GW_FORMAT_MATRIX_MARKET)
        GW_TRY(gw_preview_open(&input->preview, input->parts, err));
    if (edges && input->format == GW_FORMAT_TEXT && !input->selection &&
        gw_is_metis(&input->preview))
        input->format = GW_FORMAT_METIS;
    if (input->selection && input->format != GW_FORMAT_TEXT && input->format != GW_FORMAT_NPZ &&
        input->format != GW_FORMAT_RAW && input->format != GW_FORMAT_SAFETENSORS)
        return gw_fail(err, GW_EINVAL, "%s: '%s' selects nothing, since only text has columns",
                       gw_opened_label(input), input->selection);
    return GW_OK;
}

void gw_opened_free(gw_opened *input) {
    gw_parts_close(input->parts);
    gw_preview_free(&input->preview);
}
