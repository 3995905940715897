/* Building JSON with Jansson from users' text and 64-bit counts. */
#ifndef JP_VIEW_JSON_H
#define JP_VIEW_JSON_H

#include "base/span.h"

#include <jansson.h>
#include <stdio.h>

/* A string; bytes that are not UTF-8 become U+FFFD. */
json_t *jp_json_text(struct jp_span text);

/* A string such as "0x80003120", since JSON numbers are exact only up to 2^53. */
json_t *jp_json_address(uint64_t address);

/* Each takes over `value`. */
void jp_json_set(json_t *object, const char *key, json_t *value);
void jp_json_append(json_t *array, json_t *value);

/* Each returns a new, empty child, which its parent owns. */
json_t *jp_json_add_array(json_t *object, const char *key);
json_t *jp_json_add_object(json_t *object, const char *key);
json_t *jp_json_append_object(json_t *array);

void jp_json_set_text(json_t *object, const char *key, struct jp_span text);
void jp_json_set_count(json_t *object, const char *key, uint64_t count);

/* Prints and frees a document. */
void jp_json_print(json_t *document, FILE *out);

#endif
