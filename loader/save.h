/* What the writers of batches and of walks share. */
#pragma once

#include "loader/recipe.h"

enum { GW_NPY_HEADER_BYTES = 320 };

/* The header of an array of NumPy's byte strings, which are all of one width. shape gives the rest.
 */
void gw_npy_format_strings_header(const gw_array *shape, size_t width, char *header);

const gw_recipe *gw_loader_recipe(const gw_loader *loader);
