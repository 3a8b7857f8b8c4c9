/* Usage: refuses wipe|execute|perf|deadly-perf|trace COMMAND... Runs it on a system without
 * MADV_WIPEONFORK, as gVisor is; on one that lets no memory become executable, as systemd's
 * MemoryDenyWriteExecute does; or without perf events, which Docker refuses and systemd kills for;
 * or without ptrace.
 */
#include "confine.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define REFUSE(name, test, value)                                                                  \
  LOAD_NUMBER, BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 3),                              \
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),                  \
      BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1),                                             \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),                                       \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

#define ANSWER(name, verdict)                                                                      \
  LOAD_NUMBER, BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                              \
      BPF_STMT(BPF_RET | BPF_K, verdict), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

int main(int argc, char **argv) {
  static struct sock_filter wipe[] = {REFUSE(madvise, BPF_JEQ, MADV_WIPEONFORK)},
                            execute[] = {REFUSE(mprotect, BPF_JSET, PROT_EXEC)},
                            perf[] = {ANSWER(perf_event_open, SECCOMP_RET_ERRNO | EPERM)},
                            trace[] = {ANSWER(ptrace, SECCOMP_RET_ERRNO | EPERM)},
                            deadly[] = {ANSWER(perf_event_open, SECCOMP_RET_KILL_PROCESS)};
  if (argc < 3 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
            *argv[1] == 'w'   ? FILTER(wipe)
            : *argv[1] == 'e' ? FILTER(execute)
            : *argv[1] == 't' ? FILTER(trace)
            : *argv[1] == 'p' ? FILTER(perf)
                              : FILTER(deadly)) != 0)
    return 9;
  return execvp(argv[2], argv + 2);
}
