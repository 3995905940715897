/* Ryujinx's method: one lock around a hash table, serialised under that lock, and then hashed,
 * deflated at the fastest level and written in place. As in .NET's Dictionary, entries lie in the
 * order of their arrival. The lock is held for nothing but a copy into a buffer that is kept from
 * save to save, there is no backup and no fsync, and a load knows the inflated size in advance. */
#include "method.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/must.h"
#include "warmstart/deflate.h"

#include <fcntl.h>
#include <pthread.h>
#include <xxhash.h>

enum {
    AARCH64 = 2,
    PREFIX_SIZE = 20, /* the hash and the count */
    STORED_SIZE = 13
};

struct function {
    uint64_t address;
    uint32_t next; /* in its bucket, plus one */
    uint8_t mode, optimised;
};

struct store {
    pthread_mutex_t lock;
    JP_ARRAY(struct function) functions;
    uint32_t *buckets;
    unsigned bits;
    const char *path;
    struct jp_buffer plain;
};

static uint32_t *bucket_of(const struct store *store, uint64_t address)
{
    return &store->buckets[address * 0x9e3779b97f4a7c15U >> (64 - store->bits)];
}

static void make_buckets(struct store *store)
{
    for (store->bits = 8; store->functions.count >> store->bits;)
        store->bits++;
    free(store->buckets);
    store->buckets = jp_alloc((size_t)1 << store->bits, sizeof *store->buckets);
    for (uint32_t i = 0; i < store->functions.count; i++) {
        uint32_t *bucket = bucket_of(store, store->functions.items[i].address);
        store->functions.items[i].next = *bucket;
        *bucket = i + 1;
    }
}

static void load(struct store *store, struct jp_span file)
{
    struct jp_cursor cursor = jp_cursor_of(file);
    size_t size = jp_read_u64(&cursor);
    struct jp_buffer plain = {0};
    jp_must(jp_buffer_room(&plain, size + 256 * JP_KIB * (size > 256 * JP_KIB) + 1));
    bench_require(!jp_inflate(jp_span_after(file, 8), size, &plain), "inflate failed");
    XXH128_hash_t hash = XXH3_128bits(plain.data + sizeof hash, size - sizeof hash);
    cursor = jp_cursor_of(jp_buffer_span(&plain));
    bench_require(jp_read_u64(&cursor) == hash.low64 && jp_read_u64(&cursor) == hash.high64,
                  "hash failed");
    size_t count = jp_read_u32(&cursor);
    JP_RESERVE(&store->functions, count);
    store->functions.count = count;
    JP_EACH (function, &store->functions) {
        function->address = jp_read_u64(&cursor);
        function->mode = (uint8_t)jp_read_u32(&cursor);
        function->optimised = jp_read_u8(&cursor);
    }
    jp_buffer_free(&plain);
}

static void *open_store(const char *path)
{
    struct store *store = jp_alloc(1, sizeof *store);
    *store = (struct store){.lock = PTHREAD_MUTEX_INITIALIZER, .path = path};
    struct jp_buffer file = {0};
    if (jp_read_file(path, SIZE_MAX / 4, &file, NULL) == 0)
        load(store, jp_buffer_span(&file));
    jp_buffer_free(&file);
    make_buckets(store);
    return store;
}

static void start(void *store)
{
    (void)store;
}

static void note(void *context, uint64_t address, bool optimised)
{
    struct store *store = context;
    if (address - GUEST_BASE >= GUEST_SIZE)
        return;
    pthread_mutex_lock(&store->lock);
    uint32_t *bucket = bucket_of(store, address), at = *bucket;
    while (at && store->functions.items[at - 1].address != address)
        at = store->functions.items[at - 1].next;
    if (at) {
        store->functions.items[at - 1].optimised |= optimised;
    } else {
        JP_PUSH(&store->functions, (struct function){address, *bucket, AARCH64, optimised});
        *bucket = (uint32_t)store->functions.count;
        if (store->functions.count >> store->bits)
            make_buckets(store);
    }
    pthread_mutex_unlock(&store->lock);
}

/* Returns the size of the payload, which lacks its hash. */
static size_t serialise(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    uint32_t count = (uint32_t)store->functions.count;
    size_t size = PREFIX_SIZE + (size_t)count * STORED_SIZE;
    char *at = jp_buffer_room(&store->plain, size + size / 8);
    jp_must(at);
    memcpy(at + PREFIX_SIZE - sizeof count, &count, sizeof count);
    at += PREFIX_SIZE;
    const struct function *function = store->functions.items, *end = function + count;
    for (; function < end; function++, at += STORED_SIZE) {
        uint64_t rest = function->mode | (uint64_t)function->optimised << 32;
        memcpy(at, &function->address, 8);
        memcpy(at + 8, &rest, 8);
    }
    pthread_mutex_unlock(&store->lock);
    return size;
}

static void save(void *context)
{
    struct store *store = context;
    size_t size = serialise(store);
    XXH128_hash_t hash = XXH3_128bits(store->plain.data + sizeof hash, size - sizeof hash);
    memcpy(store->plain.data, &hash, sizeof hash);
    struct jp_buffer file = {0};
    jp_put_fixed(&file, size, 8);
    jp_deflate((struct jp_span){store->plain.data, size}, &file);
    int fd = open(store->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bench_require(fd >= 0 && !file.failed && jp_write_all(fd, jp_buffer_span(&file)),
                  "write failed");
    jp_close(&fd);
    jp_buffer_free(&file);
}

/* Nothing is translated yet, so the table itself serves as the list. */
static size_t take(void *store, size_t limit)
{
    return JP_MIN(limit, ((struct store *)store)->functions.count);
}

static void close_store(void *context)
{
    struct store *store = context;
    free(store->functions.items);
    free(store->buckets);
    jp_buffer_free(&store->plain);
    free(store);
}

const struct method peer_method = {open_store, start, note, save, take, close_store};
