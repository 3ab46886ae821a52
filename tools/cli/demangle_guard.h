/* Keeps a crafted symbol, in a ready cubin or in a file that is inspected, from stalling the command. */
#ifndef DEMANGLE_GUARD_H
#define DEMANGLE_GUARD_H

/* Call it before any thread starts. */
void guard_demangler(void);

#endif
