#include "support/report.h"

#include "base/must.h"

#include <math.h>

static JP_ARRAY(json_t *) parsed;

json_t *parse_json(const char *text)
{
    json_error_t error;
    json_t *json = json_loads(text, JSON_ALLOW_NUL, &error);
    require(json, "not JSON (%s):\n%s", error.text, text);
    JP_PUSH(&parsed, json);
    return json;
}

json_t *report(const char *arguments)
{
    return parse_json(run_ok("jitprof report --format json %s", arguments).out);
}

double report_count(json_t *profile, const char *key)
{
    json_t *value = json_object_get(profile, key);
    require(json_is_number(value), "the report has no number called %s", key);
    return json_number_value(value);
}

double report_sum(json_t *profile, const char *part, const char *column)
{
    double sum = 0;
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(profile, "rows"), index, row)
        if (strstr(json_string_value(json_object_get(row, "name")), part))
            sum += report_count(row, column);
    return sum;
}

double report_share(json_t *profile, const char *part, const char *column)
{
    return 100 * report_sum(profile, part, column) / report_count(profile, "samples");
}

double report_unannounced(json_t *profile)
{
    return report_count(profile, "unnamed") - report_sum(profile, "[unnamed in ", "self");
}

void assert_split(json_t *profile, const char *column, double tolerance, double coverage,
                  const struct share *shares)
{
    const char *shown = test_format("%.3000s", (char *)test_keep(json_dumps(profile, 0)));
    double sum = 0;
    for (const struct share *share = shares; share->part; share++)
        sum += report_share(profile, share->part, column);
    require(sum >= coverage, "the rows hold %.1f%% of the samples, not %g%%:\n%s", sum, coverage,
            shown);
    for (const struct share *share = shares; share->part; share++) {
        double percent = 100 * report_share(profile, share->part, column) / sum;
        require(fabs(percent - share->percent) <= tolerance, "%s has %.1f%%, not %g%%:\n%s",
                share->part, percent, share->percent, shown);
    }
}
