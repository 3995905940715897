#include "view/json.h"

#include "base/must.h"
#include "view/text.h"

#include <inttypes.h>

json_t *jp_json_text(struct jp_span text)
{
    struct jp_buffer valid = {0};
    jp_put_utf8(&valid, text);
    json_t *string = json_stringn_nocheck(jp_buffer_text(&valid), valid.size);
    jp_buffer_free(&valid);
    jp_must(string);
    return string;
}

json_t *jp_json_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

void jp_json_set(json_t *object, const char *key, json_t *value)
{
    jp_must(json_object_set_new_nocheck(object, key, value) == 0);
}

void jp_json_append(json_t *array, json_t *value)
{
    jp_must(json_array_append_new(array, value) == 0);
}

json_t *jp_json_add_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    jp_json_set(object, key, array);
    return array;
}

json_t *jp_json_add_object(json_t *object, const char *key)
{
    json_t *inner = json_object();
    jp_json_set(object, key, inner);
    return inner;
}

json_t *jp_json_append_object(json_t *array)
{
    json_t *object = json_object();
    jp_json_append(array, object);
    return object;
}

void jp_json_set_text(json_t *object, const char *key, struct jp_span text)
{
    jp_json_set(object, key, jp_json_text(text));
}

void jp_json_set_count(json_t *object, const char *key, uint64_t count)
{
    jp_json_set(object, key, json_integer((json_int_t)JP_MIN(count, (uint64_t)INT64_MAX)));
}

void jp_json_print(json_t *document, FILE *out)
{
    /* ASCII only, since Jansson would pass the controls from U+0080 on to a terminal. */
    json_dumpf(document, out, JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    fputc('\n', out);
    json_decref(document);
}
