/* A filter that keeps a target for each recorded process, and merges the code events from their
 * files into the stream of samples. */
#ifndef JP_RECORDER_FOLLOWER_H
#define JP_RECORDER_FOLLOWER_H

#include "events/event.h"

struct jp_follower;

/* `folder` is the private one, or NULL when attached. */
struct jp_follower *jp_follower_new(const char *folder, struct jp_sink *next);

struct jp_sink *jp_follower_sink(struct jp_follower *follower);

/* Each adds the first process: one that waits to exec with these words, or one that runs already.
 */
void jp_follower_add_launched(struct jp_follower *follower, uint32_t pid, uint64_t born,
                              char *const *command, char *const *variables);
void jp_follower_add_running(struct jp_follower *follower, uint32_t pid);

/* Becomes readable when a perf map changes or a file appears; -1 if nothing can be watched. */
int jp_follower_fd(const struct jp_follower *follower);

/* Learns which perf maps have changed and which files have appeared. False if none. */
bool jp_follower_notice(struct jp_follower *follower);

/* Reads those maps, none of which changed between their last reading and `quiet_until`. Call it
 * after the engine's events, since a fork or an exec decides whose lines they are. */
void jp_follower_read_maps(struct jp_follower *follower, uint64_t quiet_until);

/* Whether a file has appeared that jp_follower_catch_up should look at soon. */
bool jp_follower_is_curious(const struct jp_follower *follower);

/* Call it after the engine's events up to `until`: reads files that far, looks for new ones, and
 * finishes with processes that have ended. */
void jp_follower_catch_up(struct jp_follower *follower, uint64_t until);

/* Sends a signal to every recorded process that still runs; 0 only counts them. */
size_t jp_follower_signal(const struct jp_follower *follower, int number);

/* For a launched command that has ended. */
void jp_follower_note_survivors(const struct jp_follower *follower);

/* Reads the rest, cleans up, and frees it. */
void jp_follower_finish(struct jp_follower *follower);

#endif
