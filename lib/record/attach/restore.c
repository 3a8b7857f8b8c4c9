/* The last pause. Stubs stay, so a thread that is in one finds its way back to the old code. The
 * runtime's memory can go only when no thread is in it or on its way there. */
#include "record/attach/attachment.h"

#include "record/ptrace/places.h"
#include "record/tracee/process.h"
#include "support/scratch.h"
#include "x86/system_calls.h"

#include <linux/kcmp.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Together they wait for about five seconds. The first few believe every signal frame. */
enum { FIRST_NAP_MICROSECONDS = 1000, TRIES = 20, WARY_TRIES = 13 };
enum { MOST_HOPS = 4, MOST_GENERATIONS = 16, INSTRUCTION_BYTES = 15 };

typedef struct {
  xg_injected *target;
  GArray *mappings;
  uint64_t after_call; /* where a thread is while it waits in the runtime's hook */
  bool is_wary;
  bool is_busy; /* a thread is in code of ours */
} inspection;

static const xg_parked_code *parked_at(const xg_injection *injection, uint64_t address) {
  for (const xg_parked_code *each = injection->parked;
       each < injection->parked + injection->parked_count; each++)
    if (each->park && each->fate != XG_CODE_IS_DROPPED && address - each->address < each->size)
      return each;
  return NULL;
}

/* Where the patched code has a jump at which the old code has something else, such as padding or
 * the middle of an instruction, the thread takes that jump now. */
static uint64_t leave_patch(void *context, uint64_t address, bool doubtful) {
  inspection *job = context;
  const pid_t pid = job->target->process.pid;
  bool in_sled = false;
  const xg_parked_code *code;
  for (int i = 0; i < MOST_HOPS && (code = parked_at(&job->target->injection, address)); i++) {
    uint8_t now[INSTRUCTION_BYTES], old[INSTRUCTION_BYTES];
    const uint64_t offset = address - code->address;
    const xg_x86_code patched = {now, MIN(sizeof now, code->size - offset), address};
    if (!xg_read_memory(pid, address, now, patched.size) ||
        !xg_read_memory(pid, code->park + offset, old, patched.size))
      break;
    const xg_x86_instruction first = xg_x86_decode(patched);
    if (memcmp(now, old, first.size) == 0)
      break;
    in_sled = code->has_sleds;
    if (first.kind != XG_X86_JUMP || !first.target)
      break;
    address = first.target;
  }
  const xg_mapping *mapping = xg_mapping_at(job->mappings, address);
  /* Such a wait may never end, and the hook can do without the runtime's memory. */
  const bool waits = job->after_call - address <= XG_X86_SYSTEM_CALL_BYTES;
  const bool in_ours = !waits && mapping && xg_mapping_is_named(mapping, XG_FILE_PREFIX) &&
                       !parked_at(&job->target->injection, address);
  job->is_busy |= (in_sled || in_ours) && (job->is_wary || !doubtful);
  return address;
}

/* *is_done stays false if a thread was in the way. */
static xg_error *restore_stopped(xg_attachment *attachment, bool is_wary, bool *is_done) {
  xg_injected *target = &attachment->target;
  xg_injection *injection = &target->injection;
  inspection job = {target, xg_mappings_of(target->process.pid),
                    attachment->notice.hooks[XG_HOOKS_AFTER_SYSTEM_CALL], is_wary, false};
  for (xg_parked_code *each = injection->parked; each < injection->parked + injection->parked_count;
       each++) {
    const xg_mapping *now = xg_mapping_at(job.mappings, each->address);
    const bool is_loaded = now && (xg_mapping_is_named(now, XG_FILE_PREFIX) ||
                                   (!now->inode && !now->writable && !now->executable));
    each->fate = is_loaded ? XG_CODE_RETURNS : XG_CODE_IS_DROPPED;
  }
  xg_visit_places(&target->process, leave_patch, &job);
  g_array_unref(job.mappings);
  *is_done = !job.is_busy;
  if (*is_done)
    return xg_release_runtime(target);
  bool returns = false;
  for (xg_parked_code *each = injection->parked; each < injection->parked + injection->parked_count;
       each++) {
    each->fate = each->has_sleds ? XG_CODE_STAYS : each->fate;
    returns |= each->park && !each->has_sleds;
  }
  return returns ? xg_run_task(target, XG_TASK_RESTORE) : NULL;
}

xg_error *xg_restore_process(xg_attachment *attachment, pid_t pid) {
  xg_injected *target = &attachment->target;
  xg_error *error = NULL;
  bool is_done = false;
  gulong nap = FIRST_NAP_MICROSECONDS;
  for (int i = 0; i < TRIES && !error && !is_done; i++, nap += nap * 2 / 5) {
    g_usleep(nap);
    error = xg_begin_pause(attachment, pid);
    is_done = !target->injection.in_use;
    if (!error && !is_done)
      error = restore_stopped(attachment, i < WARY_TRIES, &is_done);
    xg_end_pause(attachment);
  }
  return error || is_done
             ? error
             : xg_fail("a thread of process %d does not leave the recorder's code", pid);
}

static bool has_arena(const xg_attachment *attachment, pid_t pid) {
  GArray *mappings = xg_mappings_of(pid);
  const bool has = xg_mappings_share(mappings, attachment->arena_inode);
  g_array_unref(mappings);
  return has;
}

static void restore(xg_attachment *attachment, pid_t pid, xg_notes *notes) {
  xg_error *error = xg_restore_process(attachment, pid);
  if (error && has_arena(attachment, pid))
    xg_note(notes, "process %d keeps its patches, switched off, until the next snapshot: %s", pid,
            xg_error_message(error));
  xg_error_free(error);
}

/* A child of vfork has its parent's memory, and is restored with that. */
static bool restore_forks(xg_attachment *attachment, GHashTable *tried, xg_notes *notes) {
  GPtrArray *paths = xg_list_folder("/proc");
  bool found = false;
  for (guint i = 0; i < paths->len; i++) {
    const pid_t pid = (pid_t)strtol(strrchr(paths->pdata[i], '/') + 1, NULL, 10);
    if (pid <= 0 || g_hash_table_contains(tried, GINT_TO_POINTER(pid)) ||
        !has_arena(attachment, pid))
      continue;
    const pid_t parent = xg_parent_of(pid);
    found = true;
    if (!g_hash_table_contains(tried, GINT_TO_POINTER(parent)) && has_arena(attachment, parent))
      continue;
    g_hash_table_add(tried, GINT_TO_POINTER(pid));
    if (syscall(SYS_kcmp, pid, parent, KCMP_VM, 0, 0) != 0)
      restore(attachment, pid, notes);
  }
  g_ptr_array_unref(paths);
  return found;
}

void xg_restore_all(xg_attachment *attachment, xg_notes *notes) {
  GHashTable *tried = g_hash_table_new(NULL, NULL);
  g_hash_table_add(tried, GINT_TO_POINTER(getpid()));
  g_hash_table_add(tried, GINT_TO_POINTER(attachment->pid));
  restore(attachment, attachment->pid, notes);
  for (int i = 0; i < MOST_GENERATIONS && restore_forks(attachment, tried, notes); i++)
    continue;
  g_hash_table_unref(tried);
}
