#include "formats/npz.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <zip.h>

enum { MAX_MEMBERS = 4096 };

static gw_status list_members(zip_t *archive, gw_arena *arena, gw_texts *members, gw_error *err) {
    size_t count = (size_t)zip_get_num_entries(archive, 0);
    const char **names = (const char **)gw_arena_new(arena, count, sizeof *names, err);
    *members = (gw_texts){names, 0};
    for (size_t i = 0; names && i < count; i++) {
        const char *name = zip_get_name(archive, i, 0);
        bool is_file = name && *name && name[strlen(name) - 1] != '/' && !strstr(name, "__MACOSX/");
        if (is_file && !(names[members->count++] = gw_arena_format(arena, err, "%s", name)))
            return GW_ENOMEM;
    }
    return names ? GW_OK : GW_ENOMEM;
}

gw_status gw_zip_list(const gw_part *part, gw_arena *arena, gw_texts *members, gw_error *err) {
    GW_SCOPED(gw_file) file = {0};
    zip_t *archive;
    GW_TRY(gw_part_open(part, &file, err));
    GW_TRY(gw_zip_open(&file, &archive, err));
    gw_status status = zip_get_num_entries(archive, 0) > MAX_MEMBERS
                           ? gw_fail(err, GW_ERANGE, "%s: has more members than the limit of %d",
                                     part->path, MAX_MEMBERS)
                           : list_members(archive, arena, members, err);
    zip_discard(archive);
    return status;
}

bool gw_texts_have(gw_texts texts, const char *text) {
    while (texts.count > 0 && strcmp(texts.items[texts.count - 1], text) != 0)
        texts.count--;
    return texts.count > 0;
}

gw_status gw_npz_read(gw_workspace space, const gw_part *archive, const char *key, gw_source *out,
                      gw_error *err) {
    char member[PATH_MAX], label[sizeof out->label];
    snprintf(member, sizeof member, "%s.npy", key);
    snprintf(label, sizeof label, "%s:%s", archive->path, key);
    gw_part part = *archive;
    part.member = member;
    GW_SCOPED(gw_file) file = {0};
    GW_TRY(gw_part_unpack(space, &part, &file, err));
    return gw_source_of_npy(out, &file, label, err);
}

gw_status gw_npz_choose(gw_workspace space, const gw_part *archive, const char *selection,
                        const char *name, gw_source *out, gw_error *err) {
    GW_SCOPED(gw_arena) arena = {0};
    gw_texts members = {0};
    GW_TRY(gw_zip_list(archive, &arena, &members, err));
    char known[512] = "", *end = known;
    for (size_t m = 0; m < members.count; m++) {
        char *key = (char *)members.items[m], *ending = strrchr(key, '.');
        if (ending)
            *ending = '\0';
        if (selection ? strcmp(key, selection) == 0
                      : members.count == 1 || strcmp(key, name) == 0 ||
                            (strcmp(name, "edges") == 0 && strcmp(key, "edge_index") == 0))
            return gw_npz_read(space, archive, key, out, err);
        if (end + strlen(key) + 3 < known + sizeof known)
            end = stpcpy(stpcpy(end, m ? ", " : ""), key);
    }
    return gw_fail(err, GW_ENAME, "%s: has no array '%s'; choose one of %s, as in FILE:NAME",
                   archive->path, selection ? selection : name, known);
}
