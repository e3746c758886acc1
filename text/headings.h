/* What the name of a column says about it. */
#pragma once

#include "text/fields.h"

typedef enum {
    GW_ROLE_UNKNOWN,
    GW_ROLE_SOURCE,
    GW_ROLE_DESTINATION,
    GW_ROLE_ID,
    GW_ROLE_ENTITY,   /* a kind of node: user, paper2, Person.id */
    GW_ROLE_OTHER_ID, /* facebook_id */
    GW_ROLE_LABEL,
    GW_ROLE_MASK, /* train_mask, is_test */
    GW_ROLE_SPLIT,
    GW_ROLE_TIME,
    GW_ROLE_ATTRIBUTE,
    GW_ROLE_IGNORED /* pandas' index, Neo4j's :IGNORE */
} gw_role;

typedef struct {
    gw_role role;
    gw_text name;  /* without Neo4j's type */
    gw_text space; /* the node type, as in :ID(Person) and Person.id; may be empty */
} gw_heading;

gw_heading gw_heading_read(gw_text text);

/* Compares letters and digits only, in any case, so that "Source ID" is "source_id". */
bool gw_same_name(gw_text a, gw_text b);

/* The split that a mask column stands for. */
const char *gw_mask_split(gw_text name);
