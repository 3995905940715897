#include "support/manual.h"

const char *manual_samples(const char *page, const char *language)
{
    const char *samples =
        run_ok("sed -n '/^```%s$/,/^```$/{/^```/!p}' '%s/%s'", language, JP_SOURCE_DIR, page).out;
    require(*samples, "%s has no sample in %s", page, language);
    return samples;
}

struct outcome run_manual_commands(const char *page)
{
    /* `set -e` would let the first half of an && fail. */
    struct jp_buffer script = {0};
    for (struct jp_span rest = jp_span_of(manual_samples(page, "sh")); rest.size;) {
        struct jp_span line = jp_take_until(&rest, '\n');
        jp_put_format(&script, "{ %.*s\n} || exit\n", JP_SPAN_ARGS(line));
    }
    struct outcome outcome = run_ok("set -o pipefail\n%s", jp_buffer_text(&script));
    jp_buffer_free(&script);
    return outcome;
}
