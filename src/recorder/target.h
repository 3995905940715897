/* One recorded process: finds the files in which it names its code, and follows them. */
#ifndef JP_RECORDER_TARGET_H
#define JP_RECORDER_TARGET_H

#include "base/table.h"
#include "recorder/folders.h"
#include "recorder/followed.h"
#include "recorder/runtimes.h"

/* What all targets share. */
struct jp_target_context {
    struct jp_sink *next;
    struct jp_sink *map_lines; /* for what perf maps say, which may be of several processes */
    struct jp_folders folders;
    struct jp_folder *private_folder; /* NULL when attached */
    struct jp_folder *users_folder;   /* that the user's PERF_BUILDID_DIR names, or NULL */
    struct jp_table followed_inodes;
};

struct jp_target_file {
    struct jp_followed *followed;
    struct jp_folder *folder; /* NULL if it was found through a descriptor */
    int watch;                /* or -1 */
    bool has_changed;         /* since it was last read */
};

struct jp_target {
    struct jp_target_context *context;
    struct jp_author author;
    uint32_t parent_pid;
    uid_t owner;
    struct jp_folder *temporary, *working; /* its /tmp, and where it was when it began */
    const struct jp_runtime *runtime;      /* NULL unless it has mapped a known one */
    unsigned asked_by_us;                  /* a bit for each jp_output */
    bool is_judged;                        /* `asked_by_us` is known */
    /* What it will exec with, as /proc would give them, until it execs a second time. They are
     * known for the launched command only, which so may end before we could look. */
    struct jp_buffer variables, command;
    unsigned execs;
    JP_ARRAY(struct jp_target_file) files;
    uint64_t next_search, search_interval;
    uint64_t
        last_news; /* how many new files had appeared anywhere when it last looked for its own */
    uint64_t samples;
    bool has_run;       /* since the last search */
    uint64_t last_exit; /* of any of its threads */
    bool has_forked, has_ended;

    bool has_refusal; /* there is a note about a file that was not read */
};

/* `parent` is what it was forked from, or NULL. */
struct jp_target *jp_target_new(struct jp_target_context *context, struct jp_author author,
                                const struct jp_target *parent);

void jp_target_exec(struct jp_target *target);

/* A mapping may show which runtime it is, or mark a jitdump. */
void jp_target_see_mapping(struct jp_target *target, struct jp_span path);

/* Looks for new files, where runtimes put them; if `is_thorough`, among its descriptors too. */
void jp_target_search(struct jp_target *target, bool is_thorough);

/* Reads the rest of its files, cleans up, and frees it. */
void jp_target_finish(struct jp_target *target);

#endif
