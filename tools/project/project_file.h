/* Reads cukiln.json. cukiln.schema.json describes the same keys, and a test holds the two together. */
#ifndef PROJECT_FILE_H
#define PROJECT_FILE_H

#include "project/project.h"

/* Reads `project->file` into the rest of the project. */
bool project_file_read(struct ck_arena *arena, struct project *project);

#endif
