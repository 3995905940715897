#include "events/event.h"

#include <stdarg.h>
#include <stdio.h>

void jp_emit_note(struct jp_sink *sink, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    jp_emit(sink, &(struct jp_event){.type = JP_EVENT_NOTE, .note = jp_span_of(text)});
}
