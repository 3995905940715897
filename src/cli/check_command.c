#include "base/must.h"
#include "cli/command.h"
#include "import/check.h"
#include "view/caveats.h"
#include "view/text.h"

#include <inttypes.h>

#define FINDINGS_SHOWN 3

static const struct jp_option check_options[] = {
    {"all", 'a', NULL, "list every place where a fault occurs, not only the first few"},
    {0},
};

static void print_finding(const struct jp_finding *finding)
{
    printf("  byte %" PRIu64, finding->offset);
    if (finding->line)
        printf(", line %" PRIu64, finding->line);
    fputs(": ", stdout);
    jp_print_text(stdout, jp_span_of(finding->detail));
    putchar('\n');
}

static void print_fault(const struct jp_check *check, enum jp_fault fault)
{
    const struct jp_fault_text *text = &jp_fault_texts[fault];
    bool colour = jp_wants_colour(stdout);
    printf("\n%s%s%s: %s\n", jp_style_code(colour, text->is_error ? JP_STYLE_RED : JP_STYLE_YELLOW),
           text->is_error ? "error" : "warning", jp_style_code(colour, JP_STYLE_PLAIN),
           text->title);
    JP_EACH (finding, &check->faults[fault].first)
        print_finding(finding);
    uint64_t more = check->faults[fault].count - check->faults[fault].first.count;
    if (more)
        printf("  and %s more (--all lists them)\n", jp_grouped(more).text);
    jp_print_wrapped("  Effect:", text->effect, stdout);
    jp_print_wrapped("  Cure:", text->cure, stdout);
}

static void print_check(const struct jp_check *check, const char *path)
{
    jp_print_text(stdout, jp_span_of(path));
    printf(": %s\n", check->summary);
    JP_EACH (note, &check->notes)
        jp_print_wrapped("  -", *note, stdout);
    for (int is_error = 1; is_error >= 0; is_error--)
        for (enum jp_fault fault = 0; fault < JP_FAULTS; fault++)
            if (check->faults[fault].count && jp_fault_texts[fault].is_error == is_error)
                print_fault(check, fault);
    uint64_t errors = jp_check_errors(check), warnings = jp_check_warnings(check);
    if (check->is_damaged)
        puts("The file is damaged or unfinished.");
    else if (errors || warnings)
        printf("\n%s error%s, %s warning%s.\n", jp_grouped(errors).text, errors == 1 ? "" : "s",
               jp_grouped(warnings).text, warnings == 1 ? "" : "s");
    else
        puts(check->notes.count ? "The file itself is sound." : "No faults.");
}

static int run(const struct jp_arguments *arguments)
{
    if (arguments->operand_count == 0)
        jp_usage_error(arguments, "name a jitdump or perf map");
    int status = 0;
    for (char **path = arguments->operands; *path; path++) {
        struct jp_check check = {.kept = jp_option(arguments, "all") ? SIZE_MAX : FINDINGS_SHOWN};
        struct jp_error error;
        if (path > arguments->operands)
            putchar('\n');
        if (jp_check_file(&check, *path, &error) != 0)
            status = jp_failure(&error);
        else
            print_check(&check, *path);
        status = jp_check_errors(&check) ? JP_EXIT_FAILURE : status;
        jp_check_free(&check);
    }
    return status;
}

const struct jp_command jp_check_command = {
    .name = "check",
    .summary = "Find the faults in a jitdump or perf map",
    .usage = "[--all] FILE...",
    .description =
        "Gives each fault with its offset, what it does to perf and samply, and the cure.\n"
        "The exit status is 1 if there is an error: a fault by which one of them loses\n"
        "data or shows wrong names. A file of samples is read through, to find damage.",
    .examples = "jitprof check jit-*.dump",
    .options = check_options,
    .run = run,
};
