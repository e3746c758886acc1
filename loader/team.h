/* How the loaders of several ranks settle what they share, as they are made. */
#pragma once

#include "loader/post.h"
#include "loader/seeds.h"

/* Before anything takes memory: divides the store's budget among the ranks of its machine. */
gw_status gw_team_meet(gw_post *post, gw_store *store, gw_error *err);

/* Once each rank has its seeds, or has failed with status. If any rank wants to share its sweeps,
 * this divides the recipe's rows among them. */
gw_status gw_team_agree(gw_post *post, gw_recipe *recipe, const gw_seeds *seeds, bool wants_sharing,
                        gw_status status, gw_error *err);
