/* Adds the entries of "instantiate" to a source that the host's preprocessor has read as its main file. */
#ifndef INSTANCE_TEXT_H
#define INSTANCE_TEXT_H

#include "frontend/frontend.h"

/* Appends the instances to the preprocessed `text`, as if they stood at the end of the unit's source. */
bool append_instances(struct workspace *work, const struct unit *unit, ck_instances instances,
                      struct ck_bytes *text);

#endif
