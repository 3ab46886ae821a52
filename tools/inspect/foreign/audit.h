/* The gates of an audit that concern foreign code. */
#ifndef FOREIGN_AUDIT_H
#define FOREIGN_AUDIT_H

#include "inspect/contents.h"
#include "inspect/inspect.h"

struct foreign_audit {
    const struct audit_request *request;
    const struct contents *contents;
    struct report *report;
    struct findings *notes;
};

/* How many entries were not decoded. It notes those that are opaque; the others are findings already. */
size_t foreign_count_unchecked(const struct foreign_audit *audit);

/* --forbid-ptx. What cannot be seen into is a finding too. */
void foreign_check_ptx(const struct foreign_audit *audit);

/* The kind and place of each piece. Each is a finding under --forbid-foreign, or else a note unless the audit
 * covers it. */
json_t *foreign_list_pieces(const struct foreign_audit *audit);

#endif
