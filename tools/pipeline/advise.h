/* Warnings about a table that is valid, but may not be what was meant. */
#ifndef ADVISE_H
#define ADVISE_H

#include "pipeline/plan.h"

/* For a plan whose steps have run. Fails if the table cannot meet its min_driver. */
bool advise(const struct plan *plan);

#endif
