/* Importing files, and reading the result back as text. */
#pragma once

#include "tests/support/support.h"

/* Imports as "g.gw", in place of any store of that name. */
gw_status import_anew(gw_import_options options);

/* One file of an export of "g.gw". */
char *exported(const char *name);

/* The rows of a node tensor of "g.gw", as "1 0;2.5 -1". */
char *tensor_text(const char *name);

/* The indices in a split of "g.gw", as "0 2". */
char *split_text(const char *name);

void write_bytes(const char *path, const void *data, size_t bytes);
