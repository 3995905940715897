#include "base/buffer.h"

#include "base/array.h"

#include <stdarg.h>
#include <stdio.h>

bool jp_buffer_grow(struct jp_buffer *buffer, size_t extra)
{
    bool grown = extra < SIZE_MAX / 2 - buffer->size &&
                 jp_array_grow(&buffer->data, &buffer->capacity, buffer->size + extra + 1, 1);
    buffer->failed |= !grown;
    return grown;
}

void jp_buffer_free(struct jp_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct jp_buffer){0};
}

void jp_put_format(struct jp_buffer *buffer, const char *format, ...)
{
    for (size_t wanted = 64; jp_buffer_room(buffer, wanted);) {
        size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(buffer->data + buffer->size, room, format, arguments);
        va_end(arguments);
        if (size < 0)
            break;
        wanted = (size_t)size;
        if (wanted < room) {
            buffer->size += wanted;
            return;
        }
    }
    buffer->failed = true;
}

const char *jp_buffer_text(struct jp_buffer *buffer)
{
    char *end = jp_buffer_room(buffer, 0);
    if (!end)
        return "";
    *end = '\0';
    return buffer->data;
}
