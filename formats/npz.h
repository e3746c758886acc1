/* NumPy's .npz: a zip archive of .npy files. */
#pragma once

#include "io/parts.h"

/* The names of the files in any zip archive. */
gw_status gw_zip_list(const gw_part *archive, gw_arena *arena, gw_texts *members, gw_error *err);

bool gw_texts_have(gw_texts texts, const char *text);

/* Unpacks the array of this key, which also checks it. */
gw_status gw_npz_read(gw_workspace space, const gw_part *archive, const char *key, gw_source *out,
                      gw_error *err);

/* The same for the array that is meant: the selected one, the only one, or the one called name. */
gw_status gw_npz_choose(gw_workspace space, const gw_part *archive, const char *selection,
                        const char *name, gw_source *out, gw_error *err);
