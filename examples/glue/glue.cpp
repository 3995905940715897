// What takes the place of three kinds of profiler glue that emulators and runtimes carry.
// Build: c++ glue.cpp -ljitprof        Without the library: c++ -DJITPROF_DISABLE glue.cpp
#include <cinttypes>
#include <cstdio>
#include <jitprof/jitprof.h>
#include <vector>

namespace one_registry
{
static struct jitprof *jp;

void init(const char *perf_directory)
{
    jitprof_options options = {};
    options.struct_size = sizeof options;
    options.outputs = perf_directory ? JITPROF_PERFMAP : 0;
    options.perfmap_directory = perf_directory;
    jitprof_open(&jp, &options);
}

void register_block(const void *code, size_t size, const char *symbol, uint32_t pc)
{
    if (!jitprof_active(jp))
        return;
    char name[256];
    snprintf(name, sizeof name, "JIT_PPC_%s_%08" PRIx32, symbol, pc);
    jitprof_add(jp, code, size, name);
}
} // namespace one_registry

namespace groups
{
struct group {
    struct jitprof *jp;

    explicit group(const char *prefix)
    {
        jitprof_options options = {};
        options.struct_size = sizeof options;
        options.prefix = prefix;
        jitprof_open(&jp, &options);
    }
    ~group()
    {
        jitprof_close(jp);
    }
};

void compile(const char *cache)
{
    group ee("EE"), vif("VIF");
    jitprof_add(ee.jp, cache, 16, "dispatcher");                   // EE_dispatcher
    jitprof_add_guest(ee.jp, cache + 16, 16, 0x10abcd);            // EE_0010ABCD
    jitprof_add_keyed(vif.jp, cache + 32, 16, "unpack", 0xc0ffee); // VIF_unpack_0000000000C0FFEE
    jitprof_mark_flush(ee.jp, "cache full");
    jitprof_remove(ee.jp, cache, 4096);
}
} // namespace groups

namespace methods
{
void log_method(struct jitprof *jp, const void *code, const void *writable, size_t size,
                const char *name, const std::vector<jitprof_line> &lines)
{
    jitprof_block block = {};
    block.struct_size = sizeof block;
    block.start = code;
    block.view = writable;
    block.size = size;
    block.name = name;
    block.lines = lines.data();
    block.line_count = lines.size();
    jitprof_add_blocks(jp, &block, 1);
}
} // namespace methods

int main(int count, char **arguments)
{
    static char cache[8192], writable[64];
    one_registry::init(count > 1 ? arguments[1] : nullptr);
    struct jitprof *jp = one_registry::jp;
    one_registry::register_block(cache + 4096, 16, "main", 0x80003100);
    groups::compile(cache);
    methods::log_method(jp, cache + 64, writable, 32, "void Main.run()", {{0, 7, "Main.java"}});
    jitprof_move(jp, cache + 64, cache + 128);
    jitprof_close(jp);
}
