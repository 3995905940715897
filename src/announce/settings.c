#include "announce/settings.h"

#include "announce/outputs.h"
#include "events/handover.h"

#include <strings.h>

/* In the order of their bits. */
static const char *const output_words[] = {"perfmap", "jitdump", "vtune",
                                           "gdb",     "record",  "standby"};

static bool exceeds(const char *text, size_t limit)
{
    return text && strnlen(text, limit + 1) > limit;
}

int jp_check_options(const struct jitprof_options *options, struct jp_error *error)
{
    if (options->outputs & ~(uint32_t)JP_PUBLIC_OUTPUTS ||
        options->flags & ~(uint32_t)JITPROF_IGNORE_ENVIRONMENT)
        return jp_fail(error, JITPROF_EINVAL, "the options hold an unknown output or flag");
    if (exceeds(options->prefix, JITPROF_LABEL_LIMIT) ||
        exceeds(options->module, JITPROF_LABEL_LIMIT) ||
        exceeds(options->guest_arch, JITPROF_LABEL_LIMIT))
        return jp_fail(error, JITPROF_ELIMIT,
                       "the prefix, module or architecture is longer than %d bytes",
                       JITPROF_LABEL_LIMIT);
    if (exceeds(options->directory, PATH_MAX - 1) ||
        exceeds(options->perfmap_directory, PATH_MAX - 1))
        return jp_fail(error, JITPROF_ELIMIT, "a folder's name is too long");
    return 0;
}

/* NULL if it is unset, empty or to be ignored. */
static const char *variable(const struct jitprof_options *options, const char *name)
{
    const char *value = options->flags & JITPROF_IGNORE_ENVIRONMENT ? NULL : secure_getenv(name);
    return value && *value ? value : NULL;
}

static bool is_word(struct jp_span word, const char *known)
{
    return word.size == strlen(known) && strncasecmp(word.data, known, word.size) == 0;
}

static uint32_t parse_outputs(const char *list, bool *off)
{
    uint32_t set = 0;
    while (*(list += strspn(list, ",; \t\r\n"))) {
        struct jp_span word = {list, strcspn(list, ",; \t\r\n")};
        list += word.size;
        uint32_t found = 0;
        for (size_t i = 0; i < JP_LENGTH(output_words); i++)
            found |= is_word(word, output_words[i]) ? 1U << i : 0;
        set |= found;
        if (is_word(word, "off"))
            *off = true;
        else if (!found)
            jp_refuse("JITPROF holds \"%.*s\"; it takes perfmap, jitdump, vtune, gdb, record, "
                      "standby or off",
                      JP_SPAN_ARGS(jp_span_head(word, 100)));
    }
    return set;
}

/* A name that is cut off here is still too long to be used. */
static void set_folder(char *folder, const char *name)
{
    if (name && *name)
        *(char *)mempcpy(folder, name, strnlen(name, PATH_MAX - 1)) = '\0';
}

uint32_t jp_apply_settings(const struct jitprof_options *options)
{
    if (!*jp_state.directory)
        set_folder(jp_state.directory, variable(options, "JITPROF_DIR"));
    set_folder(jp_state.directory, options->directory);
    set_folder(jp_state.perfmap_directory, options->perfmap_directory);

    bool off = false;
    const char *list = variable(options, "JITPROF");
    uint32_t set = options->outputs | (list ? parse_outputs(list, &off) : 0);
    const char *recorder = variable(options, JP_HANDOVER_VARIABLE);
    if (recorder && !off) {
        set_folder(jp_state.recorder_directory, recorder);
        return set | JP_HANDOVER;
    }
    bool unset = !list && !(set & ~(uint32_t)JITPROF_STANDBY);
    return unset && variable(options, "PERF_BUILDID_DIR") ? set | JITPROF_PERFMAP : set;
}
