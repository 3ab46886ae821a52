#include "link/request.h"

#include "support/file.h"

#include <string.h>

union fields {
    struct link_request request;
    const char *texts[sizeof(struct link_request) / sizeof(const char *)];
};

bool link_request_write(struct ck_arena *arena, const char *path, const struct link_request *request)
{
    const union fields fields = {*request};
    struct ck_text text = ck_text(arena);
    for (size_t i = 0; i < CK_COUNT(fields.texts); i++)
        ck_append(&text, fields.texts[i], strlen(fields.texts[i]) + 1);
    return ck_create_file(path, ck_text_bytes(&text));
}

bool link_request_read(struct ck_arena *arena, const char *path, struct link_request *request)
{
    struct ck_bytes file;
    if (!ck_read_file(arena, path, SIZE_MAX, &file))
        return false;
    union fields fields;
    for (size_t i = 0, at = 0; i < CK_COUNT(fields.texts); i++) {
        if (at >= file.size)
            return ck_error("%s is cut short", path);
        fields.texts[i] = file.data + at;
        at += strlen(fields.texts[i]) + 1;
    }
    *request = fields.request;
    return true;
}
