/* A collector that prints what it is sent. It reads by the offsets that Intel documents, and not
 * through the library's own structs. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define FIELD(type, offset) (*(type const *)(const void *)(data + (offset)))

EXPORTED unsigned Initialize(void);
EXPORTED unsigned NotifyEvent(unsigned event, const char *data);

unsigned Initialize(void)
{
    puts("initialize");
    return getenv("MOCK_IS_IDLE") ? 0 : 1;
}

/* Ids are shown in the order of their first use. */
static unsigned number_of(uint32_t id)
{
    static uint32_t seen[64];
    unsigned number = 0;
    while (seen[number] && seen[number] != id)
        number++;
    seen[number] = id;
    return number;
}

static const char *text(const char *field)
{
    return field ? field : "-";
}

unsigned NotifyEvent(unsigned event, const char *data)
{
    printf("event %u", event);
    if (data)
        printf(" method %u", number_of(FIELD(uint32_t, 0)));
    if (data && event == 21) {
        printf(" %s %p+%u %s %s %s", FIELD(char *, 8), FIELD(void *, 16), FIELD(uint32_t, 24),
               text(FIELD(char *, 40)), text(FIELD(char *, 48)), text(FIELD(char *, 56)));
        const uint32_t *rows = FIELD(uint32_t *, 32);
        for (size_t i = 0; i < FIELD(uint32_t, 28); i++)
            printf(" %u:%u", rows[2 * i], rows[2 * i + 1]);
    }
    putchar('\n');
    return 1;
}
