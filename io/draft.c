#include "io/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static gw_status remove_entry(const gw_file *directory, const char *name, void *context,
                              gw_error *err) {
    (void)context;
    if (unlinkat(directory->fd, name, 0) != 0)
        return gw_fail_errno(err, errno, directory->path, "clear");
    return GW_OK;
}

static gw_status sync_entry(const gw_file *directory, const char *name, void *context,
                            gw_error *err) {
    (void)context;
    GW_SCOPED(gw_file) file = {0};
    GW_TRY(gw_file_open(&file, directory, name, O_RDONLY, err));
    return gw_file_sync(&file, err);
}

static gw_status check_absent(const gw_draft *draft, gw_error *err) {
    struct stat about;
    if (fstatat(draft->parent.fd, draft->name, &about, AT_SYMLINK_NOFOLLOW) == 0)
        return gw_fail(err, GW_EEXIST, "%s: already exists; remove it or choose another name",
                       draft->destination);
    return GW_OK;
}

/* The lock's last holder may just have published or removed the very directory that is opened. */
static gw_status lock_draft(gw_draft *draft, gw_error *err) {
    while (!draft->locked) {
        gw_file_free(&draft->directory);
        bool made = mkdirat(draft->parent.fd, draft->draft_name, 0777) == 0;
        if (!made && errno != EEXIST)
            return gw_fail_errno(err, errno, draft->destination, "create");
        gw_status status = gw_file_open(&draft->directory, &draft->parent, draft->draft_name,
                                        O_RDONLY | O_DIRECTORY | O_NOFOLLOW, err);
        if (status == GW_ENOENT)
            continue;
        if (status != GW_OK && made)
            unlinkat(draft->parent.fd, draft->draft_name, AT_REMOVEDIR);
        GW_TRY(status);
        GW_TRY(gw_file_lock(&draft->directory, draft->destination, err));
        draft->locked = gw_file_is_at(&draft->directory, &draft->parent, draft->draft_name);
    }
    return GW_OK;
}

gw_status gw_draft_begin(gw_draft *draft, const char *destination, gw_error *err) {
    draft->destination = destination;
    char path[PATH_MAX];
    if (!*destination || strlen(destination) >= sizeof path)
        return gw_fail(err, GW_EINVAL, "'%.100s' is not a usable path", destination);
    snprintf(path, sizeof path, "%s", destination);
    snprintf(draft->name, sizeof draft->name, "%s", basename(path));
    snprintf(draft->draft_name, sizeof draft->draft_name, ".%s.draft", draft->name);
    GW_TRY(gw_file_open(&draft->parent, NULL, dirname(path), O_RDONLY | O_DIRECTORY, err));
    GW_TRY(check_absent(draft, err));
    GW_TRY(lock_draft(draft, err));
    GW_TRY(check_absent(draft, err));
    return gw_directory_visit(&draft->directory, remove_entry, NULL, err);
}

gw_status gw_draft_publish(gw_draft *draft, gw_error *err) {
    GW_TRY(gw_directory_visit(&draft->directory, sync_entry, NULL, err));
    GW_TRY(gw_file_sync(&draft->directory, err));
    /* Renaming a directory replaces nothing but an empty one, so no data can be lost here. */
    if (renameat(draft->parent.fd, draft->draft_name, draft->parent.fd, draft->name) != 0)
        return gw_fail_errno(err, errno, draft->destination, "create");
    draft->locked = false;
    return gw_file_sync(&draft->parent, err);
}

void gw_draft_free(gw_draft *draft) {
    if (draft->locked && gw_directory_visit(&draft->directory, remove_entry, NULL, NULL) == GW_OK)
        unlinkat(draft->parent.fd, draft->draft_name, AT_REMOVEDIR);
    gw_file_unlock(&draft->directory);
    gw_file_free(&draft->directory);
    gw_file_free(&draft->parent);
}
