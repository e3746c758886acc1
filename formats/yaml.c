#include "formats/yaml.h"

#include <fcntl.h>

#include "base/buffer.h"
#include "io/file.h"

#define MAX_BYTES GW_MIB
enum { MAX_DEPTH = 64, MAX_ANCHORS = 1024, MAX_VALUES = 1 << 17 };

static gw_status fail_to_parse(const char *path, const yaml_parser_t *parser, gw_error *err) {
    return parser->problem ? gw_fail(err, GW_EFORMAT, "%s:%zu: %s", path,
                                     parser->problem_mark.line + 1, parser->problem)
                           : gw_fail(err, GW_ENOMEM, "%s: no memory to read it", path);
}

static gw_status fail_past(const char *path, yaml_mark_t at, int limit, const char *what,
                           gw_error *err) {
    return gw_fail(err, GW_ERANGE, "%s:%zu: is past the limit of %d %s", path, at.line + 1, limit,
                   what);
}

/* libyaml's time grows with the square of the nesting, the anchors and the directives. */
static gw_status check_tokens(const char *path, yaml_parser_t *parser, gw_error *err) {
    int depth = 0, anchors = 0;
    for (yaml_token_type_t type = YAML_NO_TOKEN; type != YAML_STREAM_END_TOKEN;) {
        yaml_token_t token;
        if (!yaml_parser_scan(parser, &token))
            return fail_to_parse(path, parser, err);
        yaml_mark_t at = token.start_mark;
        type = token.type;
        yaml_token_delete(&token);
        depth += type == YAML_FLOW_SEQUENCE_START_TOKEN || type == YAML_FLOW_MAPPING_START_TOKEN;
        depth -= type == YAML_FLOW_SEQUENCE_END_TOKEN || type == YAML_FLOW_MAPPING_END_TOKEN;
        if (depth < 0)
            break; /* The parser will refuse this token. */
        if (depth > MAX_DEPTH)
            return fail_past(path, at, MAX_DEPTH, "levels of nesting", err);
        if ((anchors += type == YAML_ANCHOR_TOKEN || type == YAML_TAG_DIRECTIVE_TOKEN) >
            MAX_ANCHORS)
            return fail_past(path, at, MAX_ANCHORS, "anchors and directives", err);
    }
    return GW_OK;
}

typedef struct {
    const char *path;
    yaml_document_t *document;
    int values;
} measuring;

/* A few aliases of aliases can stand for billions of values, or for a cycle. */
static gw_status check_values(measuring *job, int id, int depth, gw_error *err) {
    const yaml_node_t *node = yaml_document_get_node(job->document, id);
    if (!node)
        return GW_OK;
    if (depth > MAX_DEPTH)
        return fail_past(job->path, node->start_mark, MAX_DEPTH, "levels of nesting", err);
    if (++job->values > MAX_VALUES)
        return fail_past(job->path, node->start_mark, MAX_VALUES, "values", err);
    if (node->type == YAML_SEQUENCE_NODE)
        for (const int *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            GW_TRY(check_values(job, *item, depth + 1, err));
    if (node->type == YAML_MAPPING_NODE)
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             pair < node->data.mapping.pairs.top; pair++)
            GW_TRY(check_values(job, pair->value, depth + 1, err));
    return GW_OK;
}

static gw_status start_parser(const gw_file *file, const gw_buffer *text, yaml_parser_t *parser,
                              gw_error *err) {
    if (!yaml_parser_initialize(parser))
        return fail_to_parse(file->path, parser, err);
    yaml_parser_set_input_string(parser, text->data, file->size);
    return GW_OK;
}

gw_status gw_yaml_load(const char *path, yaml_document_t *document, gw_error *err) {
    GW_SCOPED(gw_file) file = {0};
    GW_SCOPED(gw_buffer) text = {0};
    GW_TRY(gw_file_open(&file, NULL, path, O_RDONLY, err));
    if (file.size > MAX_BYTES)
        return gw_fail(err, GW_ERANGE, "%s: is larger than the limit of %s", path,
                       gw_format_size(MAX_BYTES).text);
    GW_TRY(gw_buffer_reserve(&text, file.size, 1, err));
    GW_TRY(gw_file_read(&file, 0, text.data, file.size, err));
    __attribute__((cleanup(yaml_parser_delete))) yaml_parser_t scanner = {0}, parser = {0};
    GW_TRY(start_parser(&file, &text, &scanner, err));
    GW_TRY(check_tokens(path, &scanner, err));
    GW_TRY(start_parser(&file, &text, &parser, err));
    if (!yaml_parser_load(&parser, document))
        return fail_to_parse(path, &parser, err);
    gw_status status = check_values(&(measuring){path, document}, 1, 0, err);
    if (status != GW_OK)
        yaml_document_delete(document);
    return status;
}
