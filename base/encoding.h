/* Rows of floats that are stored narrow. An int8 row is a float32 scale, and then its values. */
#pragma once

#include "base/error.h"

typedef enum { GW_AS_IT_IS, GW_AS_FLOAT16, GW_AS_BFLOAT16, GW_AS_INT8 } gw_encoding;

/* GW_AS_IT_IS for a dtype that is none of the three. */
gw_encoding gw_encoding_of(gw_dtype stored);

/* The dtype and shape on disk of an array of floats, and the reverse. int8 needs two dimensions. */
gw_array gw_encoded_array(gw_encoding encoding, gw_array floats);
gw_array gw_decoded_array(gw_encoding encoding, gw_array stored);

/* The bytes of a row as it is handed out. */
static inline size_t gw_decoded_bytes(gw_encoding encoding, size_t stored_bytes) {
    return encoding == GW_AS_IT_IS  ? stored_bytes
           : encoding == GW_AS_INT8 ? (stored_bytes - sizeof(float)) * sizeof(float)
                                    : 2 * stored_bytes;
}

/* Copies a row, widening it if it is narrow. */
void gw_decode_row(gw_encoding encoding, const void *row, size_t stored_bytes, void *out);

/* Rounds to nearest. Returns how many values came before one that cannot be stored: all, if none.
 */
size_t gw_encode_row(gw_encoding encoding, const float *values, size_t count, void *row);
