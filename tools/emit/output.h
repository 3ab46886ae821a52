/* Decides which files a table has, and writes them to the output folder. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "emit/folder.h"
#include "emit/handles.h"

/* Gives the table's digest. */
bool output_write(const struct built_table *built, const struct table_handles *handles,
                  struct output_folder *folder, struct ck_digest *digest);

#endif
