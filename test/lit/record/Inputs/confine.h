/* A seccomp filter that kills the process for nearly every system call of the recorder's. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define ALLOW(name)                                                                                \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                                           \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define DENY(name)                                                                                 \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                                           \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define FILTER(rules) (&(struct sock_fprog){sizeof(rules) / sizeof *(rules), rules})

static struct sock_filter few_calls[] __attribute__((unused)) = {
    LOAD_NUMBER,       ALLOW(read),
    ALLOW(write),      ALLOW(clock_nanosleep),
    ALLOW(exit_group), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};

/* This one leaves what the C library needs to start threads and programs. */
static struct sock_filter most_calls[] __attribute__((unused)) = {
    LOAD_NUMBER,  DENY(socket), DENY(getrusage), DENY(clock_gettime),
    DENY(gettid), DENY(getpid), DENY(mremap),    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};

static struct sock_filter no_waits[] __attribute__((unused)) = {
    LOAD_NUMBER, DENY(getrusage), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};

/* It kills for any socket but a Unix one. */
static struct sock_filter harmless[] __attribute__((unused)) = {
    LOAD_NUMBER,
    DENY(reboot),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_UNIX, 1, 0),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
