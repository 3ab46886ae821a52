/* Where jansson meets the arena. main() makes jansson end the process when memory runs out. */
#ifndef JSON_H
#define JSON_H

#include "base/sha256.h"
#include "support/arena.h"

#include <jansson.h>

json_t *json_owned(struct ck_arena *arena, json_t *json);

/* Parses text that may start with a byte-order mark. A duplicate key is an error. NULL on failure. */
json_t *json_parse(struct ck_arena *arena, const char *path, struct ck_bytes text);

/* Indented, with a final newline. Fails if a string is not UTF-8. */
bool json_render(struct ck_arena *arena, const json_t *json, struct ck_bytes *text);
void json_print(struct ck_arena *arena, const json_t *json);

/* A string for a report, with '?' for the bytes of one that is not UTF-8. */
json_t *json_lenient(const char *text);
json_t *json_strings(ck_strings list);

/* "" if it is absent or no string. */
const char *json_text(const json_t *object, const char *key);

/* Uses an object to number keys from 0, in the order in which they first come. So a new key gets the count of
 * the earlier ones, and is the caller's cue to add an item to its list. */
size_t json_number_key(json_t *numbers, const char *key);

/* Fails unless the value is a SHA-256 in hexadecimal. */
bool json_digest(const json_t *object, const char *key, struct ck_digest *digest);

#endif
