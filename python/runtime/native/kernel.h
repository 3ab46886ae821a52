/* The types Kernel and Launch. `kernel[grid, block]` is a Launch, and calling that queues the kernel. */
#ifndef KERNEL_H
#define KERNEL_H

#include "module.h"

extern PyType_Spec kernel_spec;
extern PyType_Spec launch_spec;

#endif
