#include "runtime/seccomp.h"

#include <errno.h>
#include <glib.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ONLY_FOR(name)                                                                             \
  LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 1, 0), RETURN(SECCOMP_RET_ALLOW)
#define JUDGE(...)                                                                                 \
  xg_judge_filter((const struct sock_filter[]){__VA_ARGS__},                                       \
                  G_N_ELEMENTS(((const struct sock_filter[]){__VA_ARGS__})))

static void a_call_forbids_its_purpose(void **state) {
  (void)state;
  const uint32_t fails = SECCOMP_RET_ERRNO | EPERM;
  assert_int_equal(JUDGE(RETURN(SECCOMP_RET_LOG)), XG_CALLS_UNLISTED);
  assert_int_equal(JUDGE(ONLY_FOR(getrusage), RETURN(fails)), XG_CALLS_UNLISTED | XG_CALLS_WAITS);
  assert_int_equal(JUDGE(ONLY_FOR(mprotect), RETURN(fails)), XG_CALLS_UNLISTED);
  assert_true(JUDGE(ONLY_FOR(mprotect), RETURN(SECCOMP_RET_ERRNO)) & XG_CALLS_PROTECTION);
  assert_true(JUDGE(ONLY_FOR(mprotect), RETURN(SECCOMP_RET_TRAP)) & XG_CALLS_PROTECTION);
  assert_int_equal(JUDGE(ONLY_FOR(gettid), RETURN(fails)), XG_ALL_CALLS);
}

static void what_is_unknown_counts_against_a_call(void **state) {
  (void)state;
  assert_true(JUDGE(ONLY_FOR(madvise), LOAD(args[2]), BPF_JUMP(BPF_JMP | BPF_JEQ, 99, 0, 1),
                    RETURN(SECCOMP_RET_KILL_PROCESS), RETURN(SECCOMP_RET_ALLOW)) &
              XG_CALLS_ADVICE);
  assert_int_equal(JUDGE(LOAD(instruction_pointer), BPF_STMT(BPF_RET | BPF_A, 0)), XG_ALL_CALLS);
  assert_int_equal(JUDGE(LOAD(nr)), XG_ALL_CALLS);
}

static struct sock_filter random_rule(GRand *chance, unsigned left) {
  static const uint16_t operations[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND, BPF_OR, BPF_XOR},
                        shifts[] = {BPF_LSH, BPF_RSH, BPF_DIV},
                        tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
  const uint32_t pick = g_rand_int(chance), number = g_rand_int(chance) % 31 + 1;
  const uint16_t source = g_rand_boolean(chance) ? BPF_X : BPF_K;
  const struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + pick % 12 * 4),
      BPF_STMT(BPF_ALU | operations[pick % 6] | source, number),
      BPF_STMT(BPF_ALU | shifts[pick % 3], number),
      BPF_STMT(BPF_MISC | (pick % 2 ? BPF_TAX : BPF_TXA), 0),
      BPF_STMT(pick % 2 ? BPF_ST : BPF_STX, 0),
      BPF_STMT((pick % 2 ? BPF_LD : BPF_LDX) | BPF_MEM, 0),
      BPF_JUMP(BPF_JMP | tests[pick % 4] | source, number, pick / 4 % left, pick / 256 % left)};
  return rules[g_rand_int(chance) % G_N_ELEMENTS(rules)];
}

/* 0 if the call goes through, 1 if it fails, and 2 if filters cannot be had. */
static int ask_kernel(struct sock_fprog filter, const uint64_t *arguments) {
  const pid_t child = fork();
  if (!child) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
      _exit(2);
    _exit(syscall(SYS_getppid, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                  arguments[5]) < 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

static void random_filters_do_as_in_the_kernel(void **state) {
  (void)state;
  enum { RULES = 24, FIRST_RANDOM = 6, TRIALS = 150 };
  struct sock_filter rules[RULES] = {ONLY_FOR(getppid),
                                     BPF_STMT(BPF_LDX | BPF_IMM, 5),
                                     BPF_STMT(BPF_STX, 0),
                                     LOAD(args[0]),
                                     [RULES - 3] = BPF_JUMP(BPF_JMP | BPF_JSET, 1, 0, 1),
                                     RETURN(SECCOMP_RET_ALLOW),
                                     RETURN(SECCOMP_RET_ERRNO | EPERM)};
  xg_planned_call call = {.number = SYS_getppid, .known = ~0U};
  if (ask_kernel((struct sock_fprog){1, &rules[RULES - 2]}, call.arguments) == 2)
    skip();
  GRand *chance = g_rand_new_with_seed(26);
  for (int trial = 0; trial < TRIALS; trial++) {
    for (unsigned i = FIRST_RANDOM; i < RULES - 3; i++)
      rules[i] = random_rule(chance, MIN(RULES - 1 - i, 4));
    for (unsigned i = 0; i < XG_CALL_ARGUMENTS; i++)
      call.arguments[i] = (uint64_t)g_rand_int(chance) << 32 | g_rand_int(chance) % 32;
    assert_int_equal(xg_judge_call(rules, RULES, &call),
                     ask_kernel((struct sock_fprog){RULES, rules}, call.arguments));
  }
  g_rand_free(chance);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_call_forbids_its_purpose),
                                     cmocka_unit_test(what_is_unknown_counts_against_a_call),
                                     cmocka_unit_test(random_filters_do_as_in_the_kernel)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
