#include "recorder/environment.h"

#include "base/file.h"
#include "base/must.h"
#include "recorder/private_folder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

void jp_environment_init(struct jp_environment *environment)
{
    *environment = (struct jp_environment){0};
    for (char **entry = environ; *entry; entry++)
        JP_PUSH(&environment->entries, jp_copy(jp_span_of(*entry)));
    JP_PUSH(&environment->entries, NULL);
}

static bool take_variable(struct jp_span *entry, const char *variable)
{
    return jp_take_prefix(entry, variable) && jp_take_prefix(entry, "=");
}

/* The variable's entry, or the NULL at the end. */
static char **find_entry(const struct jp_environment *environment, const char *variable)
{
    char **entry = environment->entries.items;
    for (struct jp_span text;
         *entry && (text = jp_span_of(*entry), !take_variable(&text, variable));)
        entry++;
    return entry;
}

const char *jp_environment_get(const struct jp_environment *environment, const char *variable)
{
    const char *entry = *find_entry(environment, variable);
    return entry ? entry + strlen(variable) + 1 : NULL;
}

void jp_environment_set(struct jp_environment *environment, const char *variable, const char *value)
{
    char **entry = find_entry(environment, variable), *old = *entry;
    *entry = jp_format("%s=%s", variable, value);
    if (!old)
        JP_PUSH(&environment->entries, NULL);
    free(old);
}

void jp_environment_free(struct jp_environment *environment)
{
    JP_EACH (entry, &environment->entries)
        free(*entry);
    JP_ARRAY_FREE(&environment->entries);
}

char *jp_helper_library(const char *name)
{
    char *tool = realpath("/proc/self/exe", NULL);
    struct jp_span path = jp_span_of(tool);
    char *wanted = jp_format("%.*s%s/%s", (int)(path.size - jp_span_basename(path).size),
                             tool ? tool : "", JP_HELPER_FOLDER, name);
    char *found = realpath(wanted, NULL);
    free(wanted);
    free(tool);
    return found;
}

static void apply_setting(struct jp_environment *environment, const struct jp_setting *setting,
                          const char *folder)
{
    const char *ours = setting->value ? setting->value : folder, *users = getenv(setting->variable);
    char *joined = NULL;
    if (setting->joining == JP_JOIN_OPTIONS)
        joined = jp_format("%s%s%s", ours, users && *users ? " " : "", users ? users : "");
    else if (setting->joining == JP_JOIN_FOLDERS) /* an empty value means no folders at all */
        joined = jp_format("%s%s%s" JP_SETTINGS_FOLDER, users ? users : "",
                           !users || *users ? ":" : "", ours);
    else if (!users && !(setting->alias && getenv(setting->alias)))
        joined = jp_copy(jp_span_of(ours));
    if (joined)
        jp_environment_set(environment, setting->variable, joined);
    free(joined);
}

static int write_settings_file(const struct jp_runtime *runtime, const char *folder,
                               struct jp_error *error)
{
    char *path = jp_format("%s" JP_SETTINGS_FOLDER "/%s", folder, runtime->settings_file[0]);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written =
        fd >= 0 && jp_write_all(fd, jp_span_of(runtime->settings_file[1])) && fchmod(fd, 0644) == 0;
    int status = is_written ? 0 : jp_fail_errno(error, "cannot write %s", path);
    jp_close(&fd);
    free(path);

    return status;
}

int jp_environment_ask_runtimes(struct jp_environment *environment, const char *folder,
                                struct jp_error *error)
{
    for (const struct jp_runtime *runtime = jp_runtimes; runtime < jp_runtimes + jp_runtime_count;
         runtime++) {
        if (runtime->uses_working_folder && access(".", W_OK | X_OK) != 0)
            continue;
        for (const struct jp_setting *setting = runtime->settings; setting->variable; setting++)
            apply_setting(environment, setting, folder);
        int status = runtime->settings_file[0] ? write_settings_file(runtime, folder, error) : 0;
        if (status)
            return status;
    }
    char *collector = jp_helper_library("libjitprof-vtune.so");
    if (collector)
        apply_setting(environment,
                      &(struct jp_setting){"INTEL_JIT_PROFILER64", .joining = JP_JOIN_NONE},
                      collector);
    free(collector);
    return 0;
}

/* Appends text with blanks for NULs, and dashes for the underscores that V8 takes in their place.
 */
static void put_words(struct jp_buffer *words, struct jp_span text)
{
    for (size_t i = 0; i < text.size; i++)
        jp_put_bytes(words,
                     text.data[i] == '\0'  ? " "
                     : text.data[i] == '_' ? "-"
                                           : &text.data[i],
                     1);
}

static bool has_word(struct jp_buffer *words, const char *const *wanted)
{
    bool found = false;
    for (struct jp_buffer word = {0}; !found && *wanted; wanted++) {
        jp_put_text(&word, "* ");
        put_words(&word, jp_span_of(*wanted));
        jp_put_text(&word, " *");
        found = fnmatch(jp_buffer_text(&word), jp_buffer_text(words), 0) == 0;
        jp_buffer_free(&word);
    }
    return found;
}

/* Whether the process has our part of the setting. If so, the rest of it joins the user's words. */
static bool has_our_part(const struct jp_setting *setting, const char *folder,
                         struct jp_span variables, struct jp_buffer *words)
{
    struct jp_span ours = jp_span_of(setting->value ? setting->value : folder), value = {0};
    while (variables.size &&
           (value = jp_take_until(&variables, '\0'), !take_variable(&value, setting->variable)))
        value = (struct jp_span){0};
    const char *found = value.size ? memmem(value.data, value.size, ours.data, ours.size) : NULL;
    if (!found)
        return false;
    put_words(words, jp_span_head(value, (size_t)(found - value.data)));
    put_words(words, jp_span_after(value, (size_t)(found - value.data) + ours.size));
    jp_put_text(words, " ");
    return true;
}

unsigned jp_outputs_asked_by_us(const struct jp_runtime *runtime, const char *folder,
                                struct jp_span variables, struct jp_span command)
{
    struct jp_buffer words = {0};
    put_words(&words, command);
    unsigned outputs = 0;
    for (const struct jp_setting *setting = runtime->settings; setting->variable; setting++)
        outputs |= has_our_part(setting, folder, variables, &words) ? setting->outputs : 0;
    for (unsigned output = 0; output < JP_OUTPUTS; output++)
        if (has_word(&words, runtime->user_words[output]))
            outputs &= ~(1U << output);
    jp_buffer_free(&words);
    return outputs;
}
