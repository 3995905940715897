#include "symbols/demangle.h"

#include "base/buffer.h"
#include "base/must.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#define STYLE (DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP)

struct output {
    struct jp_buffer text;
    jmp_buf too_long;
};

/* A demangler cannot be told to stop. The one for C++ keeps all its state on the stack. */
static void put_piece(const char *piece, size_t size, void *context)
{
    struct output *output = context;
    if (size > JP_DEMANGLED_LIMIT - output->text.size)
        longjmp(output->too_long, 1);
    jp_put_bytes(&output->text, piece, size);
}

/* Rust comes first, since its older names are valid C++ too. */
static bool demangle_into(struct output *output, const char *symbol)
{
    if (setjmp(output->too_long))
        return false;
    if (rust_demangle_callback(symbol, STYLE, put_piece, output))
        return true;
    jp_buffer_clear(&output->text);
    return cplus_demangle_v3_callback(symbol, STYLE, put_piece, output);
}

char *jp_demangle(const char *name)
{
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return NULL;
    size_t size = strcspn(name, "@");
    char *symbol = jp_copy((struct jp_span){name, size});
    struct output output = {0};
    char *whole = demangle_into(&output, symbol)
                      ? jp_format("%s%s", jp_buffer_text(&output.text), name + size)
                      : NULL;
    jp_must(!output.text.failed);
    jp_buffer_free(&output.text);
    free(symbol);
    return whole;
}
