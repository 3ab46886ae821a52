/* Learns from nvcc which preprocessor, cicc, libdevice and ptxas it uses, and from those what they are. */
#ifndef NVCC_PROBE_H
#define NVCC_PROBE_H

#include "frontend/toolchain.h"

bool nvcc_probe(struct toolchain *toolchain);

#endif
