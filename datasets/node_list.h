/* Lists of nodes, such as splits: ids in text or an array, or a mask. */
#pragma once

#include "datasets/id_text.h"

/* Passes the nodes' indices to take, in order. */
gw_status gw_node_list_read(const gw_input *input, const gw_universe *universe, gw_task *task,
                            gw_ids_fn take, void *context, gw_error *err);

/* Opens the input if it is a text file, and leaves file closed if it is .npy or an array. */
gw_status gw_input_open_text(const gw_input *input, gw_file *file, gw_error *err);
