/* Graphwell: an out-of-core data engine for graph neural networks.
 *
 * gw_import builds a store, gw_store_open maps it, and a gw_loader turns it into mini-batches.
 *
 * Errors    A call that can fail returns a gw_status and takes an optional gw_error last. The
 *           library never prints or exits. On failure, handles are NULL and nothing is left
 *           on disk.
 * Options   Zero is the default of every field, so start from {0} and name what you need.
 * Indices   Nodes are numbered 0..N-1 within their type, and edges by their row in the input. The
 *           order on disk never shows. Every index in this interface is an int64_t.
 * Borrowing Arguments are read during the call only, unless their comment says otherwise.
 * Threads   A store may be shared by threads. A loader belongs to one thread at a time. Work runs
 *           on the library's own threads and changes no global OpenMP setting.
 * fork      Stores, loaders and batches stay usable in the child. */
#ifndef GRAPHWELL_H
#define GRAPHWELL_H

#include "graphwell/import.h"
#include "graphwell/loader.h"
#include "graphwell/mapped.h"
#include "graphwell/propagate.h"
#include "graphwell/safetensors.h"
#include "graphwell/store.h"

#endif
