/* Opening, growing, flushing and closing. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dtype.h"
#include "base/machine.h"
#include "io/npy.h"
#include "io/replacement.h"
#include "io/rows.h"
#include "tensors/mapped.h"

gw_status gw_mapped_map(gw_mapped *tensor, gw_error *err) {
    gw_array_file *file = &tensor->file;
    size_t lead = gw_mapped_offset(tensor) % (size_t)getpagesize(),
           bytes = lead + gw_array_file_bytes(file);
    if (bytes > tensor->mapping.bytes || !tensor->mapping.start) {
        if (tensor->mapping.start)
            GW_TRY(gw_buffer_grow(&tensor->outgrown, tensor->num_outgrown + 1, sizeof(gw_mapping),
                                  err));
        gw_mode mode = tensor->info.mode;
        bytes = gw_max(tensor->mapping.start ? 2 * bytes : bytes, 1);
        char *start = mmap(NULL, bytes, mode == GW_MODE_READ ? PROT_READ : PROT_READ | PROT_WRITE,
                           mode == GW_MODE_COPY ? MAP_PRIVATE | MAP_NORESERVE : MAP_SHARED,
                           file->file.fd, (off_t)(gw_mapped_offset(tensor) - lead));
        if (start == MAP_FAILED)
            return gw_fail_errno(err, errno, file->file.path, "map");
        if (tensor->mapping.start)
            ((gw_mapping *)tensor->outgrown.data)[tensor->num_outgrown++] = tensor->mapping;
        tensor->mapping = (gw_mapping){start, bytes};
    }
    file->array.data = tensor->mapping.start + lead;
    gw_encoding encoding = tensor->named                  ? tensor->named->encoding
                           : file->array.dtype == GW_BF16 ? GW_AS_BFLOAT16
                                                          : GW_AS_IT_IS;
    tensor->column = gw_column_of(file);
    tensor->column.encoding = encoding;
    gw_array rows = gw_decoded_array(encoding, file->array);
    bool reordered =
        tensor->store && gw_present(&tensor->store->manifest.node_types[tensor->type].slots);
    rows.data = encoding != GW_AS_IT_IS || reordered ? NULL : rows.data;
    tensor->info = (gw_mapped_info){file->file.path, tensor->info.mode, rows, file->array};
    return GW_OK;
}

/* Writing to a hole through a mapping would raise SIGBUS on a full disk. */
static gw_status reserve_space(const gw_file *file, uint64_t bytes, const char *directory,
                               gw_error *err) {
    struct stat about;
    if (fstat(file->fd, &about) != 0)
        return gw_fail_errno(err, errno, file->path, "measure");
    uint64_t lacking = gw_minus(bytes, (uint64_t)about.st_blocks * 512);
    if (lacking == 0)
        return GW_OK;
    GW_TRY(
        gw_workspace_check_room((gw_workspace){.directory = directory}, lacking, file->path, err));
    int code = posix_fallocate(file->fd, 0, (off_t)bytes);
    return code ? gw_fail_errno(err, code, file->path, "reserve space") : GW_OK;
}

/* The old file, if any, stays whole for those who have it mapped. */
static gw_status create_file(const char *path, const gw_mapped_options *options, bool is_npy,
                             gw_error *err) {
    GW_SCOPED(gw_replacement) file = {0};
    char header[GW_PAGE];
    size_t bytes;
    GW_TRY(gw_array_check(&options->array, path, &bytes, err));
    GW_TRY(gw_replacement_begin(&file, path, err));
    gw_npy_format_header(&options->array, header, sizeof header);
    GW_TRY(gw_replacement_append(&file, header, is_npy ? sizeof header : 0, err));
    file.bytes += bytes + (is_npy ? 0 : options->offset);
    GW_TRY(reserve_space(&file.file, file.bytes, file.directory.path, err));
    if (ftruncate(file.file.fd, (off_t)file.bytes) != 0)
        return gw_fail_errno(err, errno, path, "grow");
    return gw_replacement_publish(&file, err);
}

static gw_status describe_raw(const gw_file *file, const gw_mapped_options *options, gw_npy *layout,
                              gw_error *err) {
    *layout = (gw_npy){options->array, .data_offset = options->offset};
    bool open_ended = layout->array.shape[0] == -1;
    size_t bytes, held = gw_minus(file->size, options->offset);
    layout->array.shape[0] = open_ended ? 1 : layout->array.shape[0];
    GW_TRY(gw_array_check(&layout->array, file->path, &bytes, err));
    if (options->offset > file->size ||
        (open_ended ? bytes == 0 || held % bytes != 0 : held < bytes))
        return gw_fail(err, GW_EFORMAT, "%s: its %zu bytes do not hold %s%s %s", file->path, held,
                       open_ended ? "a whole number of " : "", gw_dtype_name(layout->array.dtype),
                       gw_array_shape_text(&layout->array).text);
    layout->array.shape[0] = open_ended ? (int64_t)(held / bytes) : layout->array.shape[0];
    return GW_OK;
}

static gw_status open_file(gw_mapped *tensor, const char *path, const gw_mapped_options *options,
                           gw_error *err) {
    const char *ending = strrchr(path, '.');
    gw_file *file = &tensor->file.file;
    gw_npy layout;
    tensor->is_npy = (ending && strcmp(ending, ".npy") == 0) || options->array.ndim == 0;
    if (options->mode == GW_MODE_CREATE)
        GW_TRY(create_file(path, options, tensor->is_npy, err));
    GW_TRY(gw_file_open(file, NULL, path, gw_mapped_writes_file(tensor) ? O_RDWR : O_RDONLY, err));
    tensor->is_npy &= options->offset == 0 && (options->array.ndim == 0 || gw_npy_is(file));
    /* A .npy file's rows may be followed by some that were appended but never flushed. */
    GW_TRY(tensor->is_npy ? gw_npy_read_layout(file, &layout, err)
                          : describe_raw(file, options, &layout, err));
    if (layout.byte_swapped || (layout.column_major && layout.array.ndim > 1))
        return gw_fail(err, GW_EFORMAT,
                       "%s: is %s, so it has no rows to map; save numpy.ascontiguousarray of it, "
                       "in the machine's byte order",
                       path, layout.byte_swapped ? "big-endian" : "column-major");
    tensor->file.array = layout.array;
    tensor->file.skew = (int64_t)layout.data_offset - (int64_t)GW_PAGE;
    uint64_t end = layout.data_offset + gw_array_file_bytes(&tensor->file);
    tensor->can_grow = tensor->is_npy || end == file->size;
    return gw_mapped_writes_file(tensor) ? reserve_space(file, end, path, err) : GW_OK;
}

static gw_status open_safetensor(gw_mapped *tensor, const gw_safetensors *set, const char *name,
                                 gw_error *err) {
    const gw_safetensor *found;
    GW_TRY(gw_safetensors_find(set, name, &found, err));
    if (tensor->info.mode == GW_MODE_CREATE)
        return gw_fail(err, GW_EINVAL,
                       "%s: a safetensors file is written whole, so '%s' cannot be created in it",
                       set->path, name);
    gw_mapped_options raw = {tensor->info.mode, NULL, found->array, found->offset};
    raw.array = raw.array.ndim ? raw.array : gw_vector(raw.array.dtype, NULL, 1);
    GW_TRY(open_file(tensor, found->path, &raw, err));
    tensor->can_grow = false;
    return GW_OK;
}

static gw_status open_named(gw_mapped *tensor, const char *path, const gw_mapped_options *options,
                            gw_error *err) {
    char manifest[PATH_MAX];
    snprintf(manifest, sizeof manifest, "%s/" GW_MANIFEST_FILE, path);
    if (access(manifest, F_OK) == 0)
        return gw_mapped_open_in_store(tensor, path, options, err);
    gw_safetensors *set;
    GW_TRY(gw_safetensors_open(path, &set, err));
    gw_status status = open_safetensor(tensor, set, options->name, err);
    gw_safetensors_close(set);
    return status;
}

static gw_status start(gw_mode mode, gw_mapped **out, gw_error *err) {
    *out = NULL;
    if ((unsigned)mode > GW_MODE_COPY) {
        gw_fail(err, GW_EINVAL, "%d is not a gw_mode", (int)mode);
        return GW_EINVAL;
    }
    if (!(*out = gw_new(1, sizeof **out, err)))
        return GW_ENOMEM;
    **out = (gw_mapped){.info.mode = mode, .process = getpid(), .lock = PTHREAD_MUTEX_INITIALIZER};
    return GW_OK;
}

static gw_status finish(gw_status status, gw_mapped **out, gw_error *err) {
    if (status == GW_OK && (status = gw_mapped_map(*out, err)) == GW_OK)
        return GW_OK;
    gw_mapped_close(*out, NULL);
    *out = NULL;
    return status;
}

gw_status gw_mapped_open(const char *path, const gw_mapped_options *options, gw_mapped **out,
                         gw_error *err) {
    gw_mapped_options given = options ? *options : (gw_mapped_options){0};
    GW_TRY(start(given.mode, out, err));
    (*out)->resources = (gw_resources){given.memory, given.threads};
    return finish((given.name ? open_named : open_file)(*out, path, &given, err), out, err);
}

gw_status gw_store_map(gw_store *store, const char *name, gw_mode mode, gw_mapped **out,
                       gw_error *err) {
    GW_TRY(start(mode, out, err));
    return finish(mode == GW_MODE_CREATE
                      ? gw_fail(err, GW_EINVAL,
                                "%s: an open store cannot show a new tensor; create '%s' "
                                "with gw_mapped_open",
                                store->info.path, name)
                      : gw_mapped_attach(*out, store, name, err),
                  out, err);
}

const gw_mapped_info *gw_mapped_describe(const gw_mapped *tensor) {
    return &tensor->info;
}

gw_resources gw_mapped_resources(gw_mapped *tensor) {
    pthread_mutex_lock(&tensor->lock);
    gw_resources *own = &tensor->resources;
    if ((!own->memory || own->threads < 1) &&
        gw_machine_defaults(&own->memory, &own->threads, NULL) != GW_OK)
        *own = (gw_resources){own->memory ? own->memory : GW_GIB, 1};
    gw_resources resources = *own;
    pthread_mutex_unlock(&tensor->lock);
    return resources;
}

gw_status gw_mapped_check_writable(const gw_mapped *tensor, gw_error *err) {
    return tensor->info.mode != GW_MODE_READ
               ? GW_OK
               : gw_fail(err, GW_EINVAL, "%s: is open read-only", tensor->info.path);
}

gw_status gw_mapped_append(gw_mapped *tensor, const void *rows, size_t count, gw_error *err) {
    gw_array_file *file = &tensor->file;
    GW_TRY(gw_mapped_check_writable(tensor, err));
    char header[GW_PAGE];
    gw_array grown = file->array;
    size_t bytes, offset = gw_mapped_offset(tensor), before = gw_array_file_bytes(file);
    grown.shape[0] += (int64_t)gw_min(count, INT64_MAX - (uint64_t)grown.shape[0]);
    GW_TRY(gw_array_check(&grown, file->file.path, &bytes, err));
    if (!tensor->can_grow || !gw_mapped_writes_file(tensor) ||
        tensor->column.encoding != GW_AS_IT_IS ||
        (tensor->is_npy &&
         (offset > sizeof header || !gw_npy_format_header(&grown, header, offset))))
        return gw_fail(err, GW_EINVAL,
                       "%s: cannot grow: only a .npy or raw file that is open for update can, "
                       "and only if its header has room",
                       file->file.path);
    gw_mapped_await_announced(tensor);
    gw_status status = gw_file_write(&file->file, offset + before, rows, bytes - before, err);
    if (status != GW_OK)
        return ftruncate(file->file.fd, (off_t)(offset + before)) == 0
                   ? status
                   : gw_fail_errno(err, errno, file->file.path, "cut back");
    file->array = grown;
    file->file.size = offset + bytes;
    tensor->header_is_stale = tensor->is_npy;
    return gw_mapped_map(tensor, err);
}

gw_status gw_mapped_flush(gw_mapped *tensor, gw_error *err) {
    if (!gw_mapped_writes_file(tensor) || !tensor->mapping.start)
        return GW_OK;
    GW_TRY(gw_file_sync(&tensor->file.file, err));
    if (!tensor->header_is_stale)
        return GW_OK;
    /* The rows are on disk before the header counts them. */
    char header[GW_PAGE];
    gw_npy_format_header(&tensor->file.array, header, gw_mapped_offset(tensor));
    GW_TRY(gw_file_write(&tensor->file.file, 0, header, gw_mapped_offset(tensor), err));
    tensor->header_is_stale = false;
    return gw_file_sync(&tensor->file.file, err);
}

gw_crew *gw_mapped_crew(gw_mapped *tensor, bool wanted) {
    if (!wanted)
        return NULL;
    int threads = gw_mapped_resources(tensor).threads;
    pthread_mutex_lock(&tensor->lock);
    gw_crew *crew = tensor->crew = gw_crew_renew(tensor->crew, threads);
    pthread_mutex_unlock(&tensor->lock);
    return crew;
}

gw_status gw_mapped_close(gw_mapped *tensor, gw_error *err) {
    if (!tensor)
        return GW_OK;
    gw_mapped_await_announced(tensor);
    gw_status status = gw_mapped_seal(tensor, err);
    for (const gw_mapping *old = tensor->outgrown.data; tensor->num_outgrown-- > 0; old++)
        munmap(old->start, old->bytes);
    if (tensor->mapping.start)
        munmap(tensor->mapping.start, tensor->mapping.bytes);
    gw_crew_destroy(tensor->crew);
    gw_buffer_free(&tensor->outgrown);
    gw_buffer_free(&tensor->announced);
    gw_file_free(&tensor->file.file);
    gw_file_free(&tensor->file.direct);
    gw_store_close(tensor->store);
    free(tensor);
    return status;
}
