/* The extension's own questions to the driver. Each needs the GIL. */
#ifndef DRIVER_H
#define DRIVER_H

#include "module.h"

/* Starts the driver, once in a process, and without the GIL meanwhile. False with an exception. The calls
 * below need this first. */
bool driver_start(void);

/* That of the thread's context, or 0 if it has none. */
int driver_current_device(void);

struct CUctx_st *driver_current_context(void);
void driver_set_context(struct CUctx_st *context);

/* The device that has this memory, or -1 if the driver does not know the address. */
int driver_device_of(uint64_t address);

#endif
