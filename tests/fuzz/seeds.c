/* A small valid case for each form of each format that import reads. */
#include "tests/fuzz/fuzz.h"

/* clang-format off */
#define NPY(dtype, shape) "{'descr': '" dtype "', 'fortran_order': False, 'shape': (" shape "), }\n"
#define I64(byte) byte "\0\0\0\0\0\0\0"
#define ONE "\0\0\x80\x3f"
#define PAIRS NPY("|u1", "3, 2") "\0\1\1\2\2\0"
#define THREE NPY("|i1", "3,") "\0\1\2"
#define TENSOR(name, dtype, shape, offsets) \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"
#define SPARSE(role, name, format) \
    role " m.npz/format.npy " name "\n" NPY("|S3", "") format "@@- m.npz/shape.npy\n" NPY("|i1", "2,") "\4\4"
#define MEMBER(key, array) "@@- m.npz/" key ".npy\n" array
#define COMPRESSED MEMBER("indptr", NPY("|i1", "5,") "\0\1\1\3\3") MEMBER("indices", THREE) MEMBER("data", THREE)

static const fuzz_seed tables[] = {
    SEED("edges e\n0 1\n1 2\n2 0\n@@undirected"),
    SEED("edges e\n\xef\xbb\xbf" "A title\r\n\r\n# note\r\nfrom;to;w\r\n7.0;9;0,5\r\n9;7e0;1.234,5\r\n"),
    SEED("edges e\n\"a,\"\"b\",\"'=c\"\n\"two\nlines\",007\n#tag,d\n@@header"),
    SEED("edges e\nsrc,dst\rann,bob\rbob,cy\r@@reverse@@split s train\nann\ncy\n"),
    SEED("edges e\n,src,dst,time,kind\n0,1,2,2015-01-01,a\n1,2,3,2016-01-01 10:00,b\n@@rule - test time>=2016-01-01"),
    SEED("edges e - 1,3,relation=2\na\tlikes\tb\nb\tknows\tc\nc\tlikes\ta\n@@rule - val 50%"),
    SEED("edges e\n% sym weighted\n% 2 3 3\n1 2 0.5 100\n2 3 1 200\n"),
    SEED("edges e\n:START_ID(A)|:END_ID(B)|:TYPE\n1|2|R\n@@table t A\nid:ID(A)|age:int|:LABEL\n1|30|x\n"),
    SEED("edges e a:r:b\n1,2\n@@edges f a:r:b\n3,4\n@@edge w r:w\n0.5\n1\n@@edge-split h r:test\n1,2\n"),
    SEED("table t\nid,age,town,label,train_mask\n5,30,Rome,a,1\n3,,Oslo,b,0\n@@edges e\n3,5\n"),
    SEED("table t\nk,a,b,c,split\nu,1,2,x,train\nv,3,4,y,val\n@@id - k@@features - a-c,-b@@label - b@@categorical - a@@masks - split"),
    SEED("table t\n31\t0\t1\tTheory\n12\t1\t0\tRules\n@@table u\n40\t1\t1\tRules\n@@strings"),
    SEED("node x x\n0.5,1e-3\nNaN,2\n@@node y y\ncat\ndog\n@@split s val\ntrue\nfalse\n@@dtype - float16"),
    SEED("edges e.gz\n0,1\n@@node x.zst x 2-3\nid,a,b\n0,1,25/12/2024\n1,3,01/02/2024\n@@count - 2"),
};

static const fuzz_seed arrays[] = {
    SEED("edges e.npy\n" PAIRS "@@split s.npy train\n" NPY("|b1", "3,") "\1\0\1@@edge w.npy w\n" THREE),
    SEED("edges e.npy\n{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 1L), }\n\0\1\0\2"),
    SEED("node x.npy x\n" NPY("<f4", "2, 1") ONE ONE "@@dtype - int8"),
    SEED("node x.npy y\n{'descr': '<f2', 'fortran_order': True, 'shape': (1, 2, 1), }\n\0\x3c\0\0"),
    SEED("edges a.npy\n" PAIRS "@@edges b.npy\n" PAIRS "@@edge-split h.npy test\n" NPY("<f4", "1, 2") "\0\0\0\0" ONE),
    SEED("edges a.npz/edge_index.npy\n" PAIRS "@@node a.npz/x.npy x x\n" THREE),
    SEED("edges e.bin - uint8x2\n\0\1\1\2\2\0@@node x.bin x 3xint8\n\0\1\2"),
    SEED("edges e.gz\n0,1\n"), SEED("edges e.zst\n0,1\n"), SEED("edges e.zip/e.csv\n0,1\n"),
    SEED("node x.gd x\nGZDATA26\0\0\0\0\2\0\0\0" I64("\1") I64("\2") ONE ONE),
    SEED("node x.safetensors x\n{\"__metadata__\":{\"a\":\"b\"}," TENSOR("x", "BF16", "2,1", "0,4") "," TENSOR("z", "F8_E4M3", "", "4,5") "}\n" ONE "\0"),
    SEED("node m.safetensors.index.json x\n{\"metadata\":{\"n\":\"1\"},\"weight_map\":{\"x\":\"a.safetensors\"}}@@- a.safetensors\n{" TENSOR("x", "U8", "1", "0,1") "}\n\1"),
    SEED("weights w.safetensors\n{\"__metadata__\":{\"name.0\":\"a\",\"objective\":\"link\"}," TENSOR("convs.0.lin.weight", "F32", "1,1", "0,4") "," TENSOR("convs.0.bias", "I8", "1", "4,5") "}\n" ONE "\1"),
    SEED("weights w.safetensors\n{" TENSOR("lin_l.weight", "U8", "2,1", "0,2") "," TENSOR("lin_r.weight", "U8", "2,1", "2,4") "}\n\1\2\3\4"),
};

static const fuzz_seed matrices[] = {
    SEED("edges m\n%%MatrixMarket matrix coordinate pattern symmetric\n% note\n3 3 2\n2 1\n3 3\n"),
    SEED("edges m\n%%MatrixMarket matrix coordinate integer skew-symmetric\n3 3 1\n2 1 -4\n"),
    SEED("node m x\n%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 0.5\n2 3 1e3\n1 1 2\n"),
    SEED("node m x\n%%MatrixMarket matrix array real general\n2 1\n1.5\n2\n"),
    SEED("edges m a:r:b\n%%MatrixMarket matrix coordinate real general\n2 3 1\n2 3 1\n@@reverse"),
    SEED("edges g.graph\n% note\n4 2\n2 3\n1\n1\n\n"),
    SEED("edges g.metis\n2 1 111 2\n1 5 6 2 9\n1 7 8 1 9\n"),
    SEED("edges g.gl\ngraphlit" I64("\x18") I64("\x8") I64("\x40") I64("\x58") I64("\2") I64("\1") I64("\1") I64("\0") I64("\1") I64("\1") I64("\1")),
    SEED(SPARSE("edges", "", "csr") COMPRESSED),
    SEED(SPARSE("node", "x", "csc") COMPRESSED),
    SEED(SPARSE("edges", "", "coo") MEMBER("row", THREE) MEMBER("col", THREE) MEMBER("data", THREE)),
    SEED(SPARSE("node", "x", "coo") MEMBER("coords", NPY("|i1", "2, 1") "\1\2") MEMBER("data", NPY("<f4", "1,") ONE)),
    SEED(SPARSE("edges", "", "bsr") MEMBER("indptr", NPY("|i1", "3,") "\0\1\1") MEMBER("indices", NPY("|i1", "1,") "\1") MEMBER("data", NPY("|i1", "1, 2, 2") "\1\2\3\4")),
    SEED(SPARSE("edges", "", "dia") MEMBER("offsets", NPY("|i1", "1,") "\1") MEMBER("data", NPY("|i1", "1, 4") "\1\2\0\4")),
};

static const fuzz_seed folders[] = {
    SEED("from@@- metadata.yaml\ngraph:\n  nodes:\n  - num: 3\n  edges:\n  - {format: csv, path: e.csv}\n"
         "feature_data:\n- {domain: node, name: feat, path: t.npy}\n- {domain: graph, name: g}\n"
         "tasks:\n- train_set:\n  - data:\n    - {name: seeds, path: t.npy}\n    - {name: labels, path: t.npy}\n"
         "@@- e.csv\n0,1\n@@- t.npy\n" THREE),
    SEED("from@@- metadata.yaml\ngraph:\n  nodes: [{type: a, num: 3}]\n  edges: [&e {type: 'a:r:a', path: p.npy}]\n"
         "feature_data: [{domain: edge, type: 'a:r:a', name: w, path: t.npy}, {domain: node, name: z, format: torch, path: z}]\n"
         "tasks: [{}, {test_set: [{type: 'a:r:a', data: [{name: seeds, path: p.npy}, {name: indexes, path: t.npy}]}]}]\n"
         "@@- p.npy\n" PAIRS "@@- t.npy\n" THREE),
    SEED("from@@- raw/edge.csv.gz\n0,1\n@@- raw/num-node-list.csv\n2\n@@- raw/node-feat.csv\n1,2\n3,4\n"
         "@@- raw/edge-feat.csv\n1\n@@- split/species/train.csv\n0\n@@- split/other/test.pt\n"),
    SEED("from@@- raw/num-node-dict.csv\na,b\n1,2\n@@- raw/relations/a___r___b/edge.csv\n0,1\n"
         "@@- raw/node-label/b/node-label.csv\n0\nnan\n@@- split/time/b/valid.csv\n1\n"),
    SEED("from@@- raw/data.npz/edge_index.npy\n" PAIRS "@@- raw/data.npz/num_nodes_list.npy\n" NPY("|i1", "1,") "\3@@- raw/node-label.npz/node_label.npy\n" THREE),
    SEED("from@@- raw/edge_index_dict.npz/a___r___a.npy\n" PAIRS "@@- raw/num_nodes_dict.npz/a.npy\n" NPY("|i1", "1,") "\3"),
    SEED("from@@- processed/paper/node_label.npy\n" THREE "@@- processed/paper__cites__paper/edge_index.npy\n" PAIRS "@@- meta.pt\n@@- split_dict.pt\n"),
    SEED("from@@- paper/node_label_19.npy\n" ONE ONE ONE "@@- paper__cites__paper/edge_index.npy\n" PAIRS),
};
/* clang-format on */

const fuzz_target fuzz_tables = {"tables", fuzz_import, tables, GW_COUNT(tables)};
const fuzz_target fuzz_arrays = {"arrays", fuzz_import, arrays, GW_COUNT(arrays)};
const fuzz_target fuzz_matrices = {"matrices", fuzz_import, matrices, GW_COUNT(matrices)};
const fuzz_target fuzz_folders = {"folders", fuzz_import, folders, GW_COUNT(folders)};
