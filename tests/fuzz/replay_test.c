/* Each fuzzing target, on its seeds, on the inputs in regressions/ that once broke it, and on a
 * fixed series of mutations. A failure leaves the input in the test's folder, as "mutant". */
#include "fuzz/target.h"
#include "support/test.h"

#include <glob.h>

static void splice(struct jp_buffer *bytes, size_t at, size_t removed, struct jp_span added)
{
    struct jp_buffer result = {0};
    jp_put_span(&result, jp_span_head(jp_buffer_span(bytes), at));
    jp_put_span(&result, added);
    jp_put_span(&result, jp_span_after(jp_buffer_span(bytes), at + removed));
    jp_buffer_free(bytes);
    *bytes = result;
}

static struct jp_span random_word(uint64_t *random)
{
    size_t count = 1;
    while (fuzz_words[count].size)
        count++;
    return fuzz_words[test_random(random) % count];
}

static void mutate(struct jp_buffer *bytes, uint64_t *random)
{
    size_t at = test_random(random) % (bytes->size + 1), size = 1 + test_random(random) % 32;
    struct jp_span word = random_word(random);
    struct jp_span elsewhere = jp_span_head(
        jp_span_after(jp_buffer_span(bytes), test_random(random) % (bytes->size + 1)), size);
    char byte = (char)test_random(random);
    switch (test_random(random) % 6) {
    case 0:
        splice(bytes, at, word.size, word);
        break;
    case 1:
        splice(bytes, at, 1, word);
        break;
    case 2:
        splice(bytes, at, size, (struct jp_span){0});
        break;
    case 3:
        splice(bytes, at, 0, elsewhere);
        break;
    default:
        splice(bytes, at, 1, (struct jp_span){&byte, 1});
    }
}

/* The copy has no room to spare, so that a sanitizer sees any read beyond it. */
static bool try(const struct fuzz_target *target, struct jp_span input)
{
    fuzz_write("mutant", input);
    char *copy = jp_alloc(input.size, 1);
    if (input.data)
        memcpy(copy, input.data, input.size);
    bool accepted = fuzz_run(target, (struct jp_span){copy, input.size});
    free(copy);
    return accepted;
}

static void replay_regressions(const struct fuzz_target *target)
{
    glob_t files = {0};
    glob(test_format(JP_SOURCE_DIR "/tests/fuzz/regressions/%s-*", target->name), 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        try(target, test_read_file(files.gl_pathv[i]));
    globfree(&files);
}

static void replay(const struct fuzz_target *target, size_t rounds)
{
    struct fuzz_seeds seeds = {0};
    target->make_seeds(&seeds);
    require_true(seeds.list.count > 0);
    for (size_t i = 0; i < seeds.list.count; i++)
        require(try(target, jp_buffer_span(&seeds.list.items[i])), "seed %zu is refused", i);
    replay_regressions(target);
    uint64_t random = 1;
    size_t accepted = 0;
    for (size_t round = 0; round < rounds; round++) {
        struct jp_buffer mutant = {0};
        jp_put_span(&mutant, jp_buffer_span(&seeds.list.items[round % seeds.list.count]));
        for (uint64_t changes = 1 + test_random(&random) % 4; changes > 0; changes--)
            mutate(&mutant, &random);
        accepted += try(target, jp_buffer_span(&mutant));
        jp_buffer_free(&mutant);
    }
    require(accepted >= rounds / 50, "only %zu mutants got past the first checks", accepted);
    fuzz_seeds_free(&seeds);
}

TEST(recording)
{
    replay(&fuzz_recording, 1000);
}

TEST(jitdump)
{
    replay(&fuzz_jitdump, 500);
}

TEST(perfmap)
{
    replay(&fuzz_perfmap, 500);
}

TEST(checker)
{
    replay(&fuzz_checker, 1000);
}

TEST(perf_data)
{
    replay(&fuzz_perf_data, 1000);
}

TEST(reprof)
{
    replay(&fuzz_reprof, 500);
}

TEST(eh_frame)
{
    replay(&fuzz_eh_frame, 500);
}

TEST(walker)
{
    replay(&fuzz_walker, 1000);
}

TEST(guest_symbols)
{
    replay(&fuzz_guest_symbols, 1000);
}

TEST(warm)
{
    replay(&fuzz_warm, 300);
}

TEST(ryujinx)
{
    replay(&fuzz_ryujinx, 500);
}
