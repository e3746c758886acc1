#include <fcntl.h>

#include "datasets/id_text.h"
#include "tests/support/support.h"

SUITE(text);

static int64_t ids[16];
static size_t num_ids;

static gw_status keep(void *context, const int64_t *more, size_t count, gw_error *error) {
    (void)context, (void)error;
    for (size_t i = 0; i < count; i++)
        ids[num_ids++ % GW_COUNT(ids)] = more[i];
    return GW_OK;
}

static gw_status parse(const char *text, size_t width, const char *columns) {
    GW_SCOPED(gw_file) file = {0};
    gw_task task = {.threads = 3};
    write_text("e.csv", text);
    OK(gw_file_open(&file, NULL, "e.csv", O_RDONLY, &err));
    num_ids = 0;
    return gw_id_text_read(&file, (gw_id_text_options){width, columns, .take = keep}, &task, &err);
}

static void check_reads(const char *text, size_t width, const char *columns) {
    cr_assert(parse(text, width, columns) == GW_OK, "%s: %s", text, err.message);
    cr_assert(num_ids == 4 && ids[0] == 1 && ids[1] == 20 && ids[2] == 0 && ids[3] == 3, "%s",
              text);
}

Test(text, edge_lists_as_people_save_them_read_alike) {
    const char *const texts[] = {
        "1,20\n0,3",
        "1\t20\n0 3\n",
        "  1   20 # first\n\n0 3\n",
        "1;20\r\n0;3\r\n",
        "1|20\r0|3\r",
        "\357\273\2771, 20\n,\n0 ,3\n",
        "\"src\",\"dst\"\n\"1\",\"20\"\n\"0\",\"3\"\n",
        "# Nodes: 4 Edges: 2\n% more\n1 20\n# between\n0 3\n",
        "Citations, exported in spring\n\nciting,cited\n1,20\n0,3\n",
        "Graph of 2024\n1 20\n0 3\n",
        "sep=;\nSource;Target;Weight\n1;20;0,5\n0;3;\n",
        "Target ID,when,SOURCE_ID\n20,\"May, 4\",1\n3,,0\n",
        "id\tsource\ttarget\tlabel\n7\t1\t20\t\n8\t0\t3\t\n",
        "dst,src\n20,1\n3,0\n",
        ",a,b\n0,1,20\n1,0,3\n",
        "1,20,,\n0,3,,\n",
        "1 20 0.5 99\n0 3 -1 98\n",
        "1.0,20.0\n+0,3.00\n",
        "1.000000000000000000e+00 2.000000000000000000e+01\n0.0e+00 3.0e+00\n",
    };
    for (size_t i = 0; i < GW_COUNT(texts); i++)
        check_reads(texts[i], 2, NULL);
    check_reads("a,b,c\n9,20,1\n9,3,0\n", 2, "c,2");
    check_reads("node\n1\n20\n\n0\r\n3", 1, NULL);
    check_reads(",id\n0,1\n1,20\n2,0\n3,3\n", 1, NULL);
}

Test(text, what_is_unclear_or_wrong_is_named_with_its_line) {
    const char *const cases[][2] = {
        {"1,2\n3\n", "e.csv:2: expected 2 fields, but '3' has 1"},
        {"1,2\n3,4,5\n", "e.csv:2: expected 2 fields"},
        {"7\n", "e.csv:1: expected 2 fields"},
        {"1,2\n\n3,x\n", "e.csv:3: 'x' is not a node id"},
        {"x,1\n3,4\n", "e.csv:1: 'x' is not a node id"},
        {"x 1\n3 4\n", "e.csv:1: 'x 1' looks like a row"},
        {"1,\n", "e.csv:1: a node id is missing"},
        {"1,2.5\n", "'2.5' is not"},
        {"1;2.000\n", "'2.000' is not"},
        {"1,1.23457E+11\n", "'1.23457E+11' is not"},
        {"1,9223372036854775808\n", "'9223372036854775808' is not"},
        {"1,007\n", "'007' has leading zeros"},
        {"ann,bob\ncy,di\n", "node ids must be integers"},
        {"ann,bob\n", "node ids must be integers"},
        {"ann,bob\ncy,di\n1,2\n", "e.csv:2: 'cy,di' looks like a row"},
        {"time,a,b\n1,2,3\n", "choose them with --columns"},
        {"u,v,start,end\n1,2,3,4\n", "choose them with --columns"},
        {"from,to,target\n1,2,0\n", "choose them with --columns"},
        {"\"a\" \"b\"\n\"1\" 5 7\n", "choose them with --columns"},
        {" src dst\n0 5 7\n", "choose them with --columns"},
        {"a,b\n#N/A,3\n", "e.csv:2: '#N/A' is not a node id"},
        {"", "e.csv: is empty"},
        {"%%MatrixMarket matrix\n3 3 1\n1 2\n", "Matrix Market"},
        {"\x1f\x8b\x08", "gzip"},
    };
    for (size_t i = 0; i < GW_COUNT(cases); i++)
        FAILS(parse(cases[i][0], 2, NULL), GW_EFORMAT, cases[i][1]);
    FAILS(parse("1\n2\n", 2, "1,1"), GW_EINVAL, "names one column twice");
    FAILS(parse("a,b\n1,2\n", 2, "a,c"), GW_EINVAL, "has no column 'c'");
}

Test(text, lines_are_counted_across_blocks_and_limited_in_length) {
    enum { LINES = 200000, LONG = 400000 };
    char *text = allot(LINES * 16 + LONG, 1), *end = text;
    for (int line = 0; line < LINES; line++)
        end += sprintf(end, "%d,%d\r\n", line, line % 11);
    OK(parse(text, 2, NULL));
    cr_assert_eq(num_ids, 2UL * LINES);
    memset(end, '1', LONG);
    FAILS(parse(text, 2, NULL), GW_EFORMAT,
          "e.csv:200001: the line is past the limit of 65536 bytes");
}
