/* The objects and archives that a link reads, and the copies that the linker gets in their place. */
#ifndef LINK_INPUTS_H
#define LINK_INPUTS_H

#include "link/line.h"
#include "link/object.h"

typedef CK_LIST(struct host_object *) host_objects;

struct input_file {
    const char *path;
    struct ck_bytes bytes;                /* empty if it cannot be read */
    bool is_toolkits;                     /* one of NVIDIA's static libraries */
    host_objects objects;                 /* that lie in these bytes */
    CK_LIST(struct input_file *) members; /* of a thin archive, in its order */
    const char *copy;                     /* NULL if the linker gets the file itself */
};

struct link_inputs {
    CK_LIST(struct input_file *) files; /* each once, and a thin archive after its members */
    struct input_file **of_line;        /* one for each of the line's inputs */
};

/* The files stay mapped until the arena is freed. One that cannot be read is left for the linker to report.
 */
struct link_inputs inputs_read(struct ck_arena *arena, const struct link_line *line);

/* Copies each file that has a fatbin to move into a folder of its own under `folder`, with the same name. The
 * fatbins must have their areas. */
bool inputs_write_copies(struct ck_arena *arena, const struct link_inputs *inputs, const char *folder);

/* A whole file, until the arena is freed; empty if it cannot be read. */
struct ck_bytes map_file(struct ck_arena *arena, const char *path);

#endif
