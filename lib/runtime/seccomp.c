/* An interpreter of classic BPF in which a value may be unknown. At a test of one, it takes both
 * branches. No library does that, and the runtime could not call one. */
#include "runtime/seccomp.h"

#include <linux/audit.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

/* A filter that takes more is held to be harmful. The depth bounds our use of the thread's stack.
 */
enum { MOST_STEPS = 1 << 16, MOST_DEPTH = 16, WORD_BITS = 32 };

/* 32 bits, or UNKNOWN. */
typedef uint64_t value;
#define UNKNOWN UINT64_MAX

typedef struct {
  value a, x, memory[BPF_MEMWORDS];
} machine;

typedef struct {
  const struct sock_filter *rules;
  size_t count;
  const xg_planned_call *call;
  unsigned steps;
} trial;

static value field_at(const xg_planned_call *call, uint32_t offset) {
  if (offset == offsetof(struct seccomp_data, nr))
    return (uint32_t)call->number;
  if (offset == offsetof(struct seccomp_data, arch))
    return OWN_ARCHITECTURE;
  const uint32_t half = (offset - (uint32_t)offsetof(struct seccomp_data, args)) / sizeof(uint32_t);
  if (half >= 2 * XG_CALL_ARGUMENTS || !(call->known >> half / 2 & 1))
    return UNKNOWN;
  return (uint32_t)(call->arguments[half / 2] >> half % 2 * WORD_BITS);
}

static value load(const trial *job, const machine *state, struct sock_filter rule) {
  switch (BPF_MODE(rule.code)) {
  case BPF_IMM:
    return rule.k;
  case BPF_ABS:
    return field_at(job->call, rule.k);
  case BPF_MEM:
    return state->memory[rule.k % BPF_MEMWORDS];
  case BPF_LEN:
    return sizeof(struct seccomp_data);
  default:
    return UNKNOWN;
  }
}

static value compute(unsigned operation, value a, value b) {
  if (a == UNKNOWN || b == UNKNOWN)
    return UNKNOWN;
  switch (operation) {
  case BPF_ADD:
    return (uint32_t)(a + b);
  case BPF_SUB:
    return (uint32_t)(a - b);
  case BPF_MUL:
    return (uint32_t)(a * b);
  case BPF_DIV:
    return b ? a / b : UNKNOWN;
  case BPF_AND:
    return a & b;
  case BPF_OR:
    return a | b;
  case BPF_XOR:
    return a ^ b;
  case BPF_LSH:
    return b < WORD_BITS ? (uint32_t)(a << b) : UNKNOWN;
  case BPF_RSH:
    return b < WORD_BITS ? a >> b : UNKNOWN;
  case BPF_NEG:
    return (uint32_t)-a;
  default:
    return UNKNOWN;
  }
}

static bool holds(unsigned test, value a, value b) {
  return test == BPF_JEQ ? a == b : test == BPF_JGT ? a > b : test == BPF_JGE ? a >= b : a & b;
}

/* An errno of 0 feigns success, which would mislead us. */
static xg_filter_outcome outcome_of(value result) {
  const value action = result & SECCOMP_RET_ACTION_FULL;
  if (result != UNKNOWN && (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG))
    return XG_FILTER_ALLOWS;
  return action == SECCOMP_RET_ERRNO && (result & SECCOMP_RET_DATA) ? XG_FILTER_FAILS
                                                                    : XG_FILTER_HARMS;
}

static xg_filter_outcome worse(xg_filter_outcome a, xg_filter_outcome b) {
  return a > b ? a : b;
}

/* For any rule but a jump or a return. False if the kernel might end the filter there. */
static bool step(const trial *job, machine *state, struct sock_filter rule, value operand) {
  switch (BPF_CLASS(rule.code)) {
  case BPF_LD:
    state->a = load(job, state, rule);
    return true;
  case BPF_LDX:
    state->x = load(job, state, rule);
    return true;
  case BPF_ST:
  case BPF_STX:
    state->memory[rule.k % BPF_MEMWORDS] = BPF_CLASS(rule.code) == BPF_ST ? state->a : state->x;
    return true;
  case BPF_ALU:
    state->a = compute(BPF_OP(rule.code), state->a, operand);
    return BPF_OP(rule.code) != BPF_DIV || (operand && operand != UNKNOWN);
  default:
    state->a = state->x = BPF_MISCOP(rule.code) == BPF_TAX ? state->a : state->x;
    return true;
  }
}

static xg_filter_outcome run(trial *job, machine state, size_t at, unsigned depth) {
  xg_filter_outcome worst = XG_FILTER_ALLOWS;
  while (at < job->count && depth < MOST_DEPTH && ++job->steps < MOST_STEPS) {
    const struct sock_filter rule = job->rules[at++];
    const value operand = BPF_SRC(rule.code) == BPF_X ? state.x : rule.k;
    if (BPF_CLASS(rule.code) == BPF_RET)
      return worse(worst, outcome_of(BPF_RVAL(rule.code) == BPF_A ? state.a : rule.k));
    if (BPF_CLASS(rule.code) != BPF_JMP) {
      if (!step(job, &state, rule, operand))
        break;
    } else if (BPF_OP(rule.code) == BPF_JA) {
      at += rule.k;
    } else if (state.a != UNKNOWN && operand != UNKNOWN) {
      at += holds(BPF_OP(rule.code), state.a, operand) ? rule.jt : rule.jf;
    } else {
      worst = worse(worst, run(job, state, at + rule.jt, depth + 1));
      at += rule.jf;
    }
  }
  return XG_FILTER_HARMS;
}

xg_filter_outcome xg_judge_call(const struct sock_filter *rules, size_t count,
                                const xg_planned_call *call) {
  return run(&(trial){rules, count, call, 0}, (machine){0}, 0, 0);
}

static const struct {
  xg_purposes purpose;
  xg_filter_outcome bearable;
  xg_planned_call call;
} listed[] = {
#define ANY .known = 0
#define WITH(index, value) .known = 1 << (index), .arguments[index] = (value)
#define NEEDED(purpose, name, ...)                                                                 \
  {XG_CALLS_##purpose, XG_FILTER_ALLOWS, {.number = SYS_##name, __VA_ARGS__}},
#define OPTIONAL(purpose, name, ...)                                                               \
  {XG_CALLS_##purpose, XG_FILTER_FAILS, {.number = SYS_##name, __VA_ARGS__}},
#include "runtime/system_calls.def"
};

xg_purposes xg_judge_filter(const struct sock_filter *rules, size_t count) {
  xg_purposes forbidden = XG_CALLS_UNLISTED;
  for (size_t i = 0; i < sizeof listed / sizeof *listed; i++)
    if (xg_judge_call(rules, count, &listed[i].call) > listed[i].bearable)
      forbidden |= listed[i].purpose;
  return forbidden & XG_CALLS_BASIC ? XG_ALL_CALLS : forbidden;
}

static bool fits(const xg_planned_call *row, const xg_planned_call *call) {
  bool same = row->number == call->number;
  for (unsigned i = 0; same && i < XG_CALL_ARGUMENTS; i++)
    same = !(row->known >> i & 1) || row->arguments[i] == call->arguments[i];
  return same;
}

xg_purposes xg_purposes_of(const xg_planned_call *call) {
  xg_purposes purposes = 0;
  for (size_t i = 0; i < sizeof listed / sizeof *listed; i++)
    purposes |= fits(&listed[i].call, call) ? listed[i].purpose : 0;
  return purposes ? purposes : XG_CALLS_UNLISTED;
}
