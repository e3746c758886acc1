/* Named tensors in safetensors files. */
#ifndef GRAPHWELL_SAFETENSORS_H
#define GRAPHWELL_SAFETENSORS_H

#include "base.h"

GW_BEGIN_API

GW_END_API
#endif
