/* Adds the entries of "instantiate" to a source that the host's preprocessor has read as its main file. */
#ifndef INSTANCE_TEXT_H
#define INSTANCE_TEXT_H

#include "frontend/frontend.h"

/* Appends the instances' source to the preprocessed `text`, as if they stood at the end of the unit's source.
 */
bool append_instances(struct workspace *work, const struct unit *unit, struct ck_bytes instances,
                      struct ck_bytes *text);

#endif
