/* What the machine, or the container around this process, has to offer. */
#pragma once

#include "graphwell.h"

/* Replaces zeros with the defaults. */
gw_status gw_machine_defaults(size_t *memory, int *threads, gw_error *err);

/* The room under the tightest memory limit on the cgroups listed in the file membership, whose
 * controllers are mounted at root. SIZE_MAX if there is none. */
size_t gw_cgroup_free_memory(const char *membership, const char *root);

/* Likewise the tightest CPU quota, in whole CPUs. */
size_t gw_cgroup_cpus(const char *membership, const char *root);
