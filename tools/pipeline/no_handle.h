/* Tells which kernels the generated headers do not name, since the C compiler's complaint would not say why.
 */
#ifndef NO_HANDLE_H
#define NO_HANDLE_H

#include "emit/handles.h"
#include "report/messages.h"

void note_kernels_without_handles(struct ck_arena *arena, const struct messages *messages,
                                  const struct table_handles *handles);

#endif
