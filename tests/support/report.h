/* Reads `jitprof report --format json` for a test. */
#ifndef JP_TESTS_REPORT_H
#define JP_TESTS_REPORT_H

#include "support/command.h"

#include <jansson.h>

/* Parses text that must be JSON. The result lives until the test ends. */
json_t *parse_json(const char *text);

/* The report for these further arguments, such as "" or "--by block other.jitprof". */
json_t *report(const char *arguments);

/* A number at the top level, such as "samples" or "unnamed". */
double report_count(json_t *profile, const char *key);

/* The sum of `column` ("self" or "total") over the rows whose name contains `part`. */
double report_sum(json_t *profile, const char *part, const char *column);

/* The same as a percentage of all samples. */
double report_share(json_t *profile, const char *part, const char *column);

/* Unnamed samples, but for those in native code, whose symbols depend on what is installed. */
double report_unannounced(json_t *profile);

struct share {
    const char *part;
    double percent;
};

/* Checks that the named rows split their sum as given, each within `tolerance` points, and that
 * together they hold at least `coverage` percent of all samples. The list ends with {0}. */
void assert_split(json_t *profile, const char *column, double tolerance, double coverage,
                  const struct share *shares);

#endif
