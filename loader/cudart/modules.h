/* The product's modules. Start-up records what nvcc's code registers, and a module's first use replays that
 * to NVIDIA's runtime, with a fatbin that is made from the table. */
#ifndef CK_CUDART_MODULES_H
#define CK_CUDART_MODULES_H

/* Declares a call of the runtime that is NULL if the product's link does not have it. */
#define CK_IF_LINKED __attribute__((weak, visibility("default")))

/* Registers the module of this kernel or variable, unless it is registered. Any address may be given. */
void ck_modules_use(const void *address);

#endif
