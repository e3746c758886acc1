#include <math.h>
#include <sys/stat.h>

#include "base/dtype.h"
#include "base/machine.h"
#include "base/task.h"
#include "tests/support/support.h"

SUITE(base);

Test(base, sizes_are_read_as_people_write_them) {
    const struct {
        const char *text;
        size_t bytes;
    } sizes[] = {
        {"4G", 4 * GW_GIB}, {"512MiB", 512 * GW_MIB}, {"1.5 gb", 1536 * GW_MIB}, {"100", 100}};
    size_t bytes;
    for (size_t i = 0; i < GW_COUNT(sizes); i++) {
        OK(gw_parse_size(sizes[i].text, &bytes, &err));
        cr_assert_eq(bytes, sizes[i].bytes);
    }
    const char *const wrong[] = {"", "-1G", "G", "0", "4X", "1,5G", "99999999P"};
    for (size_t i = 0; i < GW_COUNT(wrong); i++)
        FAILS(gw_parse_size(wrong[i], &bytes, &err), GW_EINVAL, "is not a size");
    cr_assert_str_eq(gw_format_size(1536 * GW_MIB).text, "1.50 GiB");
}

Test(base, messages_cannot_steer_a_terminal) {
    gw_fail(&err, GW_EINVAL, "a%sb", "\033[2J\n");
    cr_assert_str_eq(err.message, "a?[2J?b");
    /* C1's escape, a line separator, Latin-1, an overlong form, a surrogate and a cut character */
    gw_fail(&err, GW_EINVAL, "%s", "\xc2\x9b \xe2\x80\xa8 \xe9 \xc0\x9b \xed\xa0\x80 \xe4\xb8");
    cr_assert_str_eq(err.message, "?? ??? ? ?? ??? ??");
    gw_fail(&err, GW_EINVAL, "%s", "caf\u00e9 \u4e2d \U0001f642");
    cr_assert_str_eq(err.message, "caf\u00e9 \u4e2d \U0001f642");
}

Test(base, halves_widen_exactly) {
    const uint16_t halves[] = {0x3c00, 0xc000, 0x7bff, 0x0001, 0xfc00, 0x7e00};
    float wide[GW_COUNT(halves)];
    gw_convert_to_float(halves, GW_F16, GW_COUNT(halves), wide);
    cr_assert(wide[0] == 1 && wide[1] == -2 && wide[2] == 65504 && wide[3] == 0x1p-24F);
    cr_assert(wide[4] == -INFINITY && isnan(wide[5]));
}

Test(base, inexact_values_are_not_made_integers) {
    int64_t out[3];
    cr_assert_eq(gw_convert_to_int64((double[]){3, 2.5, 1}, GW_F64, 3, out), 1);
    cr_assert_eq(gw_convert_to_int64((float[]){1, 2, 0x1p24F}, GW_F32, 3, out), 2);
    cr_assert_eq(gw_convert_to_int64((uint64_t[]){UINT64_MAX}, GW_U64, 1, out), 0);
}

Test(base, the_tightest_cgroup_binds) {
    const char *const folders[] = {"fs", "fs/a", "fs/a/b", "fs/memory", "fs/memory/c"};
    for (size_t i = 0; i < GW_COUNT(folders); i++)
        cr_assert(mkdir(folders[i], 0777) == 0);
    write_text("v2", "0::/a/b/hidden\n");
    cr_assert_eq(gw_cgroup_free_memory("v2", "fs"), SIZE_MAX);
    write_text("fs/a/b/memory.max", "max\n");
    write_text("fs/a/b/cpu.max", "max 100000\n");
    write_text("fs/a/memory.max", "9000\n");
    write_text("fs/a/memory.high", "8000\n");
    write_text("fs/a/memory.stat", "anon 1000\nfile 5000\nshmem 500\n");
    write_text("fs/cpu.max", "250000 100000\n");
    cr_assert_eq(gw_cgroup_free_memory("v2", "fs"), 6500);
    cr_assert_eq(gw_cgroup_cpus("v2", "fs"), 3);
    write_text("v1", "0::/a/b\n4:memory:/c\n");
    write_text("fs/memory/c/memory.limit_in_bytes", "4096\n");
    cr_assert_eq(gw_cgroup_free_memory("v1", "fs"), 4096);
}

static gw_status fail_from_item_seven(void *context, size_t item, int thread, gw_error *error) {
    (void)context, (void)thread;
    return item < 7 ? GW_OK : gw_fail(error, GW_EIO, "item %zu", item);
}

Test(base, a_loop_reports_its_first_failure) {
    gw_task task = {.threads = 8};
    for (int repeat = 0; repeat < 20; repeat++)
        FAILS(gw_task_loop(&task, (gw_loop){.count = 64, .work = fail_from_item_seven}, &err),
              GW_EIO, "item 7");
}
