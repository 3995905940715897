/* `fuzzer` alone lists the targets. With FUZZ_TARGET set to one, it writes that target's seeds to
 * ./seeds and a dictionary to ./words, and then is libFuzzer. run.sh calls it. */
#include "fuzz/target.h"
#include "support/test.h"

#include <sys/stat.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const char *bytes, size_t size);

#define ADDRESS_OF(name) &fuzz_##name,
static const struct fuzz_target *const targets[] = {FUZZ_TARGETS(ADDRESS_OF)};
static const struct fuzz_target *target;

static void write_seeds(void)
{
    struct fuzz_seeds seeds = {0};
    target->make_seeds(&seeds);
    mkdir("seeds", 0700);
    for (size_t i = 0; i < seeds.list.count; i++)
        test_write_file(test_format("seeds/%zu", i), jp_buffer_span(&seeds.list.items[i]));
    fuzz_seeds_free(&seeds);
}

static void write_dictionary(void)
{
    struct jp_buffer text = {0};
    for (const struct jp_span *word = fuzz_words; word->size; word++) {
        jp_put_text(&text, "\"");
        for (size_t i = 0; i < word->size; i++)
            jp_put_format(&text, "\\x%02x", (unsigned char)word->data[i]);
        jp_put_text(&text, "\"\n");
    }
    test_write_file("words", jp_buffer_span(&text));
    jp_buffer_free(&text);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    (void)count, (void)arguments;
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; i < JP_LENGTH(targets); i++) {
        if (!name)
            puts(targets[i]->name);
        else if (strcmp(name, targets[i]->name) == 0)
            target = targets[i];
    }
    if (!target)
        exit(name ? 2 : 0);
    write_seeds();
    write_dictionary();
    return 0;
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size)
{
    fuzz_run(target, (struct jp_span){bytes, size});
    return 0;
}
