#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/support/files.h"

SUITE(edge_list);

static gw_status import_text(const char *text, const char *columns) {
    write_text("e.csv", text);
    return import_anew(
        (gw_import_options){{.path = "e.csv"}, .columns = columns, .order = GW_ORDER_INPUT});
}

static void check_reads(const char *text, const char *columns, const char *expected) {
    cr_assert(import_text(text, columns) == GW_OK, "%s: %s", text, err.message);
    cr_assert_str_eq(exported("edges.csv"), expected, "%s gave %s", text, exported("edges.csv"));
}

Test(edge_list, reads_alike_however_it_was_saved) {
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
        "Report,,\nsource,target,\n1,20,\n0,3,\n",
        "sep=;\nSource;Target\n1;20\n0;3\n",
        "dst,src\n20,1\n3,0\n",
        "# dst src\n20 1\n3 0\n",
        ",a,b\n0,1,20\n1,0,3\n",
        "a,b\n1,20\na,b\n0,3\n",
        "1,20,,\n0,3,,\n",
        "1.0,20.0\n+0,3.00\n",
        "1.000000000000000000e+00 2.000000000000000000e+01\n0.0e+00 3.0e+00\n",
    };
    for (size_t i = 0; i < GW_COUNT(texts); i++)
        check_reads(texts[i], NULL, "src,dst\n1,20\n0,3\n");
    check_reads("a,b,c\n9,20,1\n9,3,0\n", "c,2,-a", "src,dst\n1,20\n0,3\n");
}

Test(edge_list, further_columns_are_attributes) {
    const char *const cases[][3] = {
        {"Source;Target;Weight\n1;2;0,5\n0;3;\n", NULL, "src,dst,weight\n1,2,0.5\n0,3,nan\n"},
        {"u;v;w;t\n1;2;1.234,5;01/03/2024\n2;1;7;13/03/2024\n", NULL,
         "src,dst,w,t\n1,2,1234.5,1709251200\n2,1,7,1710288000\n"},
        {"1 2 0,5\n0 3 7\n", NULL, "src,dst,column3\n1,2,0.5\n0,3,7\n"},
        {"Target ID,kind,SOURCE_ID\n2,\"a, \"\"b\"\"\nc\",1\n3,,0\n", NULL,
         "src,dst,kind\n1,2,\"a, \"\"b\"\"\nc\"\n0,3,\n"},
        {"time,a,b\n2024-03-01,2,3\n", NULL, "src,dst,time\n2,3,1709251200\n"},
        {"1,2,9007199254740993,1289241911.72836\n", "1,2,time=4,3",
         "src,dst,time,column3\n1,2,1289241911.72836,9007199254740993\n"},
        {"% asym positive\n% 1 2 2\n1 2 -1 99\n", NULL, "src,dst,weight,time\n1,2,-1,99\n"},
        {"% sym unweighted\n1 2\n", NULL, "src,dst\n1,2\n2,1\n"},
        {":TYPE,:END_ID,since:int,:START_ID,:IGNORE\nKNOWS,b,3,a,x\n", NULL,
         "src,dst,relation,since\na,b,KNOWS,3\n"},
        {"Person.id|Person.id|creationDate\n933|2199023256077|2010-04-22T12:30:57.500+0000\n", NULL,
         "src,dst,creationDate\n933,2199023256077,1271939457.5\n"},
        {"01\t_is\t02\n", "1,3,relation=2", "src,dst,relation\n01,02,_is\n"},
    };
    for (size_t i = 0; i < GW_COUNT(cases); i++)
        check_reads(cases[i][0], cases[i][1], cases[i][2]);
}

Test(edge_list, string_ids_stay_as_written) {
    const char *const cases[][2] = {
        {"7,007\n007,7\n", "src,dst\n7,007\n007,7\n"},
        {"ann,bob\nbob,cy\n", "src,dst\nann,bob\nbob,cy\n"},
        {"user,item\nu1,7\n", "src,dst\nu1,7\n"},
        {"n1 n2\nn3 n4\n", "src,dst\nn1,n2\nn3,n4\n"},
        {"# tags\n#a,b\nb,#a\n#c,b\n", "src,dst\n\"#a\",b\nb,\"#a\"\n\"#c\",b\n"},
        {"src\tdst\nNew York\t=1+1\n", "src,dst\n\"New York\",\"'=1+1\"\n"},
        {"18446744073709551615,1\n", "src,dst\n18446744073709551615,1\n"},
    };
    for (size_t i = 0; i < GW_COUNT(cases); i++) {
        check_reads(cases[i][0], NULL, cases[i][1]);
        check_reads(cases[i][1], NULL, cases[i][1]);
    }
    check_reads("src,dst\nb,10\n9,B\n", NULL, "src,dst\nb,10\n9,B\n");
    cr_assert_str_eq(exported("ids.csv"), "id\n10\n9\nB\nb\n");
}

Test(edge_list, what_is_unclear_or_wrong_is_named_with_its_line) {
    const char *const cases[][2] = {
        {"1,2\n3\n", "e.csv:2: expected 2 fields, but '3' has 1"},
        {"1,2\n3,4,5\n", "e.csv:2: expected 2 fields"},
        {"3\n1,2\n4,5\n", "e.csv:1: expected 2 fields"},
        {"7\n", "e.csv:1: expected 2 fields"},
        {"1,2\n\n3,x\n", "e.csv:3: 'x' is not a node id"},
        {"x,1\n3,4\n", "e.csv:1: 'x' is not a node id"},
        {"x 1\n3 4\n", "e.csv:1: 'x' is not a node id"},
        {"1,2\n1,\n", "e.csv:2: a node id is missing"},
        {"1,2.5\n", "'2.5' is not"},
        {"1;2.000\n", "'2.000' is not"},
        {"1,1.23457E+11\n", "'1.23457E+11' is not"},
        {"a,b\n1,2\n#N/A,3\n", "e.csv:3: '#N/A' is not a node id"},
        {"u,v,w\n1,2,3\n1,2,4\n3,4,heavy\n", "e.csv:4: 'heavy' in column 3 (w) is not a number"},
        {"u;v;w\n1;2;1,234\n", "e.csv:2: '1,234' in column 3 (w) is too large, or has a mark"},
        {"u,v,time\n1,2,01/02/2024\n", "e.csv:2: '01/02/2024' in column 3 (time) is not a date"},
        {"src,dst\na,b\n\"c,d\ne,f\n", "e.csv:3: a quote is never closed"},
        {"src,dst\na,b\n\"c,d\n\"e,f\ng,h\n", "e.csv:3: text follows a closing quote"},
        {"ann,bob\ncy,di\n",
         "e.csv:1: 'ann,bob' may be a header or a row; say which with --header"},
        {"01\t_is\t02\n", "may be a relation and not a destination; say which with --columns 1,3"},
        {"a,b,c\n1,2,3\n", "choose them with --columns"},
        {"u,v,start,end\n1,2,3,4\n", "choose them with --columns"},
        {"from,to,target\n1,2,0\n", "choose them with --columns"},
        {"\"a\" \"b\"\n\"1\" 5 7\n", "has 2 names, but the rows have 3 fields"},
        {" src dst\n0 5 7\n", "has 2 names, but the rows have 3 fields"},
        {"", "e.csv: is empty"},
        {"\xff\xfe\x31", "UTF-16"},
    };
    for (size_t i = 0; i < GW_COUNT(cases); i++)
        FAILS(import_text(cases[i][0], NULL), GW_EFORMAT, cases[i][1]);
    FAILS(import_text("1,2\n", "1,1"), GW_EINVAL, "two different columns");
    FAILS(import_text("a,b\n1,2\n", "a,c"), GW_EINVAL, "has no column 'c' among its 2: a,b");
}

enum { LINES = 100000 };

/* Long enough that its last line lies beyond the preview, and in a later block. */
static char *long_list(const char *last) {
    char *text = allot(LINES * 24 + strlen(last), 1), *end = stpcpy(text, "src,dst,w\n");
    for (int line = 0; line < LINES; line++)
        end += sprintf(end, "%d,%d,%d\n", line, line % 11, -line);
    stpcpy(end, last);
    return text;
}

Test(edge_list, a_late_value_widens_its_column) {
    const char *const lasts[] = {"5,4294967296,1\n", "-5,1,1\n", "1,2,0.25\n", "007,7,1\n"};
    for (size_t i = 0; i < GW_COUNT(lasts); i++) {
        const char *text = long_list(lasts[i]);
        OK(import_text(text, NULL));
        cr_assert(strcmp(exported("edges.csv"), text) == 0, "%s", lasts[i]);
    }
    FAILS(import_text(long_list("\n1,x,1\n"), NULL), GW_EFORMAT, "e.csv:100003: 'x' is not");
    FAILS(import_text(long_list(memset(allot(9, GW_MIB), '1', 9 * GW_MIB - 1)), NULL), GW_EFORMAT,
          "e.csv:100002: the line is past the limit of 4.00 MiB");
}

Test(edge_list, archives_are_unpacked_and_checked) {
    const char *text = long_list("");
    size_t length = strlen(text), bytes;
    for (size_t member = 0; member < 2; member++) {
        gzFile file = gzopen("e.gz", "ab");
        gzwrite(file, text + member * 1000, member ? (unsigned)length - 1000 : 1000);
        gzclose(file);
    }
    char *packed = allot(length, 1);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    write_bytes("e.zst", packed, ZSTD_compress2(context, packed, length, text, length));
    ZSTD_freeCCtx(context);
    const char *const paths[] = {"e.gz", "e.zst"};
    for (size_t p = 0; p < GW_COUNT(paths); p++) {
        gw_import_options options = {{.path = paths[p]}, .order = GW_ORDER_INPUT};
        OK(import_anew(options));
        cr_assert(strcmp(exported("edges.csv"), text) == 0);
        packed = read_file(paths[p], &bytes);
        flip_byte(paths[p], (long)bytes - 3 - 3 * !p, 1); /* in the checksum */
        FAILS(import_anew(options), GW_EFORMAT, ": the archive is truncated or corrupt");
        write_bytes(paths[p], packed, bytes / 2);
        FAILS(import_anew(options), GW_EFORMAT, "truncated or corrupt: it ends early");
        cr_assert_gt(strtol(strchr(err.message, ':') + 1, NULL, 10), 1000, "%s", err.message);
    }
}

Test(edge_list, parts_and_pipes_make_one_list) {
    const char *const expected = "src,dst\n1,2\n3,4\n5,6\n";
    cr_assert(mkdir("parts", 0777) == 0);
    write_text("parts/_SUCCESS", "");
    write_text("parts/p-0.csv", "dst,src");
    write_text("parts/p-2.csv", "2,1");
    write_text("parts/p-9.csv", "");
    write_text("parts/p-10.csv", "dst,src\r\n4,3\r\n6,5\r\n");
    OK(import_anew((gw_import_options){{.path = "parts"}}));
    cr_assert_str_eq(exported("edges.csv"), expected);
    write_text("parts/p-11.csv", "src,dst\n7,8\n");
    FAILS(import_anew((gw_import_options){{.path = "parts/p-*"}}), GW_EFORMAT,
          "p-11.csv:1: the header 'src,dst' is not that of");
    int ends[2];
    cr_assert(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == 0);
    cr_assert(write(ends[1], "3 4\n5 6\n", 8) == 8 && close(ends[1]) == 0);
    write_text("first.txt", "1 2\n");
    OK(import_anew((gw_import_options){{.path = "first.txt"}, &(gw_input){.path = "-"}, 1}));
    cr_assert_str_eq(exported("edges.csv"), expected);
}
