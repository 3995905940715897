/* Scenarios that have broken hosts under other profilers. */
#include "base/clock.h"
#include "sample/assembler.h"
#include "sample/workload.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

BURNER(spinner)

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder))
        count++;
    CHECK(folder && closedir(folder) == 0);
    return count;
}

/* 0 on a kernel that does not list them. */
static int count_timers(void)
{
    FILE *file = fopen("/proc/self/timers", "r");
    int count = 0;
    for (char line[100]; file && fgets(line, sizeof line, file);)
        count += strncmp(line, "ID:", 3) == 0;
    CHECK(!file || fclose(file) == 0);
    return count;
}

static void do_nothing(uint64_t unused)
{
    (void)unused;
}

static void churn(uint64_t kind)
{
    void *frames[32];
    for (int i = 0; kind == 0 && i < 400; i++)
        run_threads(8, do_nothing);
    uint64_t end = jp_clock(CLOCK_THREAD_CPUTIME_ID) + 250 * JP_MILLISECOND;
    for (size_t i = 0; kind && jp_clock(CLOCK_THREAD_CPUTIME_ID) < end; i++) {
        void *volatile memory = malloc(1 + i * 977 % 300000);
        void *library = kind == 1 ? dlopen(LATE_LIBRARY, RTLD_NOW) : NULL;
        CHECK(kind != 1 || (library && dlclose(library) == 0));
        throw_and_catch();
        CHECK(backtrace(frames, 32) > 1);
        free(memory);
    }
}

void scenario_churn(void)
{
    int descriptors = count_entries("/proc/self/fd");
    run_threads(4, churn);
    for (int tries = 0; count_timers() > 1; tries++)
        CHECK(tries < 500 && usleep(10000) == 0);
    CHECK(count_entries("/proc/self/fd") <= descriptors + 2); /* the late library, for unwinding */
}

/* The sampler must leave nothing behind, however often it is started. */
void scenario_restarts(void)
{
    CHECK(jitprof_sampler_stop(sampler) == 0);
    int descriptors = count_entries("/proc/self/fd");
    for (int round = 0; round < 20; round++) {
        errno = EDOM;
        CHECK(jitprof_sampler_start(sampler, round < 18 ? "profile.jitprof" : NULL) == 0);
        spinner(10);
        CHECK(jitprof_sampler_stop(sampler) == 0 && errno == EDOM);
    }
    CHECK(jitprof_sampler_start(sampler, "no/such/folder") == JITPROF_ENOENT);
    struct sigaction action;
    CHECK(sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    CHECK(count_entries("/proc/self/fd") == descriptors && count_timers() == 0);
    for (int tries = 0; count_entries("/proc/self/task") > 3; tries++)
        CHECK(tries < 500 && usleep(10000) == 0);
}

#define SMALL_STACK (12 * JP_KIB)
#define PAGE 65536 /* at least */

static volatile uint64_t faults;

/* As an emulator's does, it skips the access. */
static void skip_load(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    faults++;
#if defined(__x86_64__)
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
#else
    ((ucontext_t *)context)->uc_mcontext.pc += 4;
#endif
}

static NAMED void load_from(const char *address)
{
#if defined(__x86_64__)
    __asm__ volatile("movl (%%rax), %%eax" : "+a"(address));
#else
    __asm__ volatile("ldr %0, [%0]" : "+r"(address));
#endif
}

void scenario_fastmem(void)
{
    char *guard =
        mmap(NULL, PAGE + SMALL_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack_t stack = {.ss_sp = guard + PAGE, .ss_size = SMALL_STACK};
    struct sigaction action = {.sa_sigaction = skip_load, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    CHECK(!mprotect(guard, PAGE, PROT_NONE) && !sigaltstack(&stack, NULL) &&
          !sigaction(SIGSEGV, &action, NULL));
    for (int i = 0; i < 1000000; i++)
        load_from(guard);
    CHECK(faults == 1000000 && !sigaction(SIGSEGV, NULL, &action) && !sigaltstack(NULL, &stack));
    CHECK(action.sa_sigaction == skip_load && stack.ss_sp == guard + PAGE &&
          stack.ss_size == SMALL_STACK);
}

#define ROUNDS UINT64_C(20000000)

static generated_fn *hostile_leaf;

static void run_leaf(void)
{
    uint64_t end = jp_clock(CLOCK_THREAD_CPUTIME_ID) + 200 * JP_MILLISECOND;
    while (jp_clock(CLOCK_THREAD_CPUTIME_ID) < end)
        hostile_leaf(ROUNDS);
}

static generated_fn *undeclared_leaf(const char *name)
{
    struct generated made = generate(STYLE_SP, NULL);
    CHECK(jitprof_add(jp, made.start, made.size, name) == 0);
    return made.call;
}

static generated_fn *leaf_without_tls;

__attribute__((no_stack_protector)) static void swap_thread_pointer(uint64_t count)
{
    void *volatile own = __builtin_thread_pointer();
#if defined(__x86_64__)
    const long set_fs = 0x1002;
    syscall(SYS_arch_prctl, set_fs, 16L);
    leaf_without_tls(count);
    syscall(SYS_arch_prctl, set_fs, own);
#else
    __asm__ volatile("msr tpidr_el0, %0" ::"r"(16L) : "memory");
    leaf_without_tls(count);
    __asm__ volatile("msr tpidr_el0, %0" ::"r"(own) : "memory");
#endif
}

/* Three leaves with equal shares. Each has garbage in fp; the second runs on a fibre whose stack
 * ends at unmapped memory, and the third has no thread pointer. */
void scenario_hostile(void)
{
    hostile_leaf = undeclared_leaf("garbage_fp");
    run_leaf();

    hostile_leaf = undeclared_leaf("on_fibre");
    char *stack =
        mmap(NULL, 2 * (size_t)PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static ucontext_t fibre, scheduler;
    CHECK(munmap(stack + PAGE, PAGE) == 0 && getcontext(&fibre) == 0);
    fibre.uc_stack = (stack_t){.ss_sp = stack, .ss_size = PAGE};
    fibre.uc_link = &scheduler;
    makecontext(&fibre, run_leaf, 0);
    CHECK(swapcontext(&scheduler, &fibre) == 0);

    leaf_without_tls = undeclared_leaf("swapped_tls");
    hostile_leaf = swap_thread_pointer;
    run_leaf();
}

/* Each waiter works a little between its waits, so that its timer does expire. */
static void block_or_spin(uint64_t kind)
{
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event;
    for (int round = 0; round < 100; round++) {
        errno = EDOM;
        spinner(kind == 3 ? 5 : 1);
        CHECK(kind != 0 || poll(NULL, 0, 3) == 0);
        CHECK(kind != 1 || epoll_wait(epoll, &event, 1, 3) == 0);
        CHECK(kind != 2 || nanosleep(&(struct timespec){0, 3000000}, NULL) == 0);
        CHECK(errno == EDOM);
    }
}

void scenario_blocked(void)
{
    run_threads(4, block_or_spin);
}

static void spawn(uint64_t way)
{
    /* No signal is blocked or pending in the child. */
    const char *check = "grep -Ec '^(SigBlk|SigPnd|ShdPnd):\\s0*$' /proc/self/status | grep -q 3";
    for (int round = 0; round < 5; round++) {
        spinner(20);
        int status = 1;
        if (way == 0) {
            pid_t child = fork();
            if (child == 0)
                _exit(execl("/bin/sh", "sh", "-c", check, (char *)NULL));
            CHECK(waitpid(child, &status, 0) == child);
        } else {
            status = way == 1 ? system(check) : pclose(popen(check, "r"));
        }
        CHECK(status == 0);
    }
}

/* Reading maps the zero page all over, so a fork has 2 GB of page tables to copy. */
void scenario_spawn(void)
{
    size_t size = (size_t)2048 * JP_MIB;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    memory[0] = 1;
    for (size_t at = 0; at < size; at += 4096)
        (void)*(volatile char *)&memory[at];
    for (uint64_t way = 0; way < 3; way++)
        spawn(way);
}

static void ignore_signal(int number)
{
    (void)number;
}

BURNER(as_daemon)

/* It closes every descriptor, reuses their numbers, and takes over the sampler's signal. */
void scenario_daemon(void)
{
    spinner(50);
    int own = open("own", O_RDWR | O_CREAT, 0600);
    for (int fd = 700; fd < 1000; fd++)
        CHECK(dup2(own, fd) == fd);
    signal(SIGURG, ignore_signal);
    as_daemon(400);
    jitprof_sampler_stop(sampler);
    for (int fd = 700; fd < 1000; fd++)
        CHECK(lseek(fd, 0, SEEK_END) == 0);
    CHECK(signal(SIGURG, SIG_DFL) == ignore_signal);
}

static void exit_at_once(void *context, int status, const char *message)
{
    (void)context, (void)status, (void)message;
    exit(0);
}

/* The callback runs under the library's lock, which the sampler needs in order to stop. */
void scenario_fatal_log(void)
{
    struct jitprof *strict;
    struct jitprof_options options = {sizeof options, .log = exit_at_once};
    CHECK(jitprof_open(&strict, &options) == 0);
    spinner(200);
    CHECK(usleep(300000) == 0 && jitprof_add(strict, NULL, 0, "bad") == 0);
}

static void *outlive_main(void *unused)
{
    spinner(200);
    printf("flushed at exit");
    return unused;
}

void scenario_last_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, outlive_main, NULL) == 0);
    pthread_exit(NULL);
}

static void spin_briefly(void)
{
    for (uint64_t end = jp_now() + 20 * JP_MICROSECOND; jp_now() < end;)
        continue;
}

/* As a shell does: it counts on the lowest free number, and puts files where it likes. */
void scenario_redirects(void)
{
    for (uint64_t end = jp_now() + 500 * JP_MILLISECOND; jp_now() < end;) {
        close(0);
        spin_briefly();
        CHECK(open("/dev/null", O_RDONLY) == 0 && dup2(0, 3) == 3);
        spin_briefly();
        CHECK(close(3) == 0);
    }
}

static void reset_signals_and_spin(void)
{
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, SIG_DFL);
    spinner(50);
}

void scenario_resets(void)
{
    signal(SIGURG, SIG_IGN);
    spinner(50);
    reset_signals_and_spin();

    signal(SIGURG, ignore_signal);
    pid_t child = fork();
    if (child == 0) {
        reset_signals_and_spin();
        _exit(0);
    }
    int outcome;
    CHECK(waitpid(child, &outcome, 0) == child && outcome == 0);
}
