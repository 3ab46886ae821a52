/* What each GPU gets from foreign code: counts for many GPUs, and reasons for one. */
#ifndef FOREIGN_EXPLAIN_H
#define FOREIGN_EXPLAIN_H

#include "inspect/foreign/rule.h"
#include "report/report.h"

void foreign_add_cubin_sms(struct ck_arena *arena, foreign_files files, ck_tiers *sms);

/* `gpu` has all but the SM. */
void foreign_explain(foreign_files files, ck_tiers sms, struct ck_request gpu, struct report *report);

#endif
