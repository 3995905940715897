/* The tap's listener, as an output. */
#ifndef JP_ANNOUNCE_LISTENER_H
#define JP_ANNOUNCE_LISTENER_H

#include "announce/output.h"

struct jp_listener {
    struct jp_output output;
    struct jp_sink *sink;
};

extern struct jp_listener jp_listener;

#endif
