/* Foreign code as text. */
#ifndef FOREIGN_LIST_H
#define FOREIGN_LIST_H

#include "inspect/foreign/model.h"

/* A row for each entry, with its hash and its kernels if they were read. */
void foreign_print_list(foreign_files files, bool follows_tables);

void foreign_print_sha256sum(foreign_files files);

#endif
