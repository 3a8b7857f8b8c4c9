#include "record/output/capture.h"

#include "record/channel.h"
#include "record/clock.h"
#include "record/policy/choice.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

/* Writing goes in turns with draining, so that it does not hold the program up. */
enum {
  USUAL_RING_BYTES = 64 << 20,
  BYTES_IN_A_TURN = 1 << 19,
  MOST_WAITING_BYTES = 256 << 20,
  MOST_HELD_BYTES = 1 << 30
};

/* A slow call is saved whole, unless it has lasted both this long and this many times the limit. */
enum { STUCK_SECONDS = 5, STUCK_FACTOR = 10, STUCK_LOOKS_MICROSECONDS = 100000 };

struct xg_capture {
  xg_program *program;
  int connection;
  xg_excerpt excerpt;
  xg_choice choice;
  uint64_t wanted, caught; /* slow calls */
  gint64 deadline;         /* or 0 */
  gint64 next_stuck_look;
  uint64_t ring_before;
  const char *cut_cause; /* should the excerpt reach its size */
  char *function;        /* that is watched, or NULL */
  bool gathering;
};

static void reply(int connection, xg_reply_kind kind, uint32_t number, const char *text, int file) {
  xg_snapshot_reply message = {.kind = kind, .number = number};
  g_strlcpy(message.text, text, sizeof message.text);
  xg_channel_send(connection, &message,
                  offsetof(xg_snapshot_reply, text) + strlen(message.text) + 1, file);
}

void xg_snapshot_refuse(int connection, xg_error *error) {
  reply(connection, XG_REPLY_FAILED, 0, xg_error_message(error), -1);
  xg_error_free(error);
}

void xg_snapshot_note(int connection, const char *text) {
  reply(connection, XG_REPLY_NOTE, 0, text, -1);
}

/* Its real user, since the files of a process that dropped its privileges belong to root. */
static bool runs_as(pid_t pid, uid_t user) {
  char *status = xg_read_proc(pid, "status");
  char *line = g_strdup_printf("\nUid:\t%u\t%u\t%u\t", user, user, user);
  const bool same = status && strstr(status, line);
  g_free(line);
  g_free(status);
  return same;
}

static xg_error *find_program(const GPtrArray *programs, pid_t pid, uid_t user,
                              xg_program **found) {
  const bool trusted = user == 0 || user == geteuid();
  unsigned count = 0;
  for (guint i = 0; i < programs->len; i++) {
    xg_program *each = programs->pdata[i];
    if (pid == getpid() || xg_program_has_process(each, pid)) {
      *found = each;
      count++;
    }
  }
  if (!trusted && (count != 1 || !runs_as((*found)->pid, user)))
    return xg_fail("process %d is another user's; ask as that user, or as root", pid);
  if (count > 1)
    return xg_fail("%u traced programs run under that record; give the pid of one", count);
  if (!count)
    return xg_fail(pid == getpid() ? "no traced program runs under process %d"
                                   : "process %d runs under a record that does not trace it; end "
                                     "that record, or see its notes for the cause",
                   pid);
  return NULL;
}

static xg_error *read_choice(xg_snapshot_request *request, const xg_program *program,
                             xg_choice *choice) {
  const xg_choice *usual = &program->settings->choice;
  *choice = (xg_choice){.overhead = request->overhead > 0 ? request->overhead : 0,
                        .every_call = request->every_call};
  xg_error *error = *request->only ? xg_pattern_compile(request->only, &choice->only) : NULL;
  if (!error && *request->skip)
    error = xg_pattern_compile(request->skip, &choice->skip);
  if (!error)
    error = xg_probe_specs_parse(request->labels, request->spans, &choice->probes);
  if (!error && (xg_leaves_out(choice) || choice->every_call) && !program->settings->standby)
    error = xg_fail(
        "the program is being recorded already, so --every-call, --overhead, --only and --skip "
        "belong to record; or use record --standby");
  if (!error && choice->probes && !program->settings->standby)
    error = xg_fail("the program is being recorded already, so --label and --span belong to "
                    "record; or use record --standby");
  if (!error && *request->library)
    error = xg_fail("the program runs under record, so --library belongs there");
  choice->only = choice->only ? choice->only : xg_pattern_ref(usual->only);
  choice->skip = choice->skip ? choice->skip : xg_pattern_ref(usual->skip);
  choice->probes = choice->probes ? choice->probes : xg_probe_specs_ref(usual->probes);
  choice->every_call |= usual->every_call;
  choice->overhead = choice->overhead ? choice->overhead : usual->overhead;
  return error;
}

static void send_mapped_files(const xg_capture *capture) {
  const xg_program *program = capture->program;
  const xg_mapping *last = NULL;
  XG_EACH_MAPPING(each, program->mappings) {
    if (xg_mapping_is_same_file(each, last) || *each->path != '/')
      continue;
    last = each;
    char *path = g_strdup_printf("/proc/%d/root%s", program->pid, each->path);
    xg_snapshot_reply message = {.kind = XG_REPLY_MAPPED};
    if (stat(path, &message.file) == 0 || stat(each->path, &message.file) == 0)
      xg_channel_send(capture->connection, &message, offsetof(xg_snapshot_reply, text), -1);
    g_free(path);
  }
}

/* Returns the account, for the caller to clear. */
static xg_recording describe(xg_capture *capture) {
  xg_recording account = xg_program_account(capture->program, &capture->excerpt,
                                            capture->excerpt.cut ? capture->cut_cause : NULL);
  xg_locate_sites(&capture->program->collector.site_tallies, &capture->program->functions,
                  &account);
  xg_fdr_write_recording(capture->excerpt.log, &account);
  return account;
}

static void begin_log(xg_capture *capture, uint64_t max_bytes) {
  const int file = fileno(capture->excerpt.log);
  xg_allowance allowance = xg_allowance_for_file(file, max_bytes);
  capture->excerpt.most_bytes = xg_allowance_room(&allowance, file, 0, &capture->cut_cause);
  xg_fdr_write_header(capture->excerpt.log);
  xg_recording account = describe(capture);
  xg_recording_clear(&account);
}

static xg_error *choose(const xg_capture *capture) {
  xg_program *program = capture->program;
  xg_notes *notes = xg_notes_create();
  xg_drain_all(&program->drain); /* what is left of an earlier snapshot had other probes */
  xg_choose_all(&program->functions, &capture->choice);
  xg_error *error = xg_program_replace_probes(program, capture->choice.probes, notes);
  for (guint i = 0; i < notes->len && !error; i++)
    xg_snapshot_note(capture->connection, notes->pdata[i]);
  g_ptr_array_unref(notes);
  return error;
}

static xg_error *start(xg_capture *capture, xg_snapshot_request *request) {
  xg_program *program = capture->program;
  const bool standby = program->settings->standby, watches = *request->function;
  xg_error *error = read_choice(request, program, &capture->choice);
  if (!error && !watches && !(request->seconds > 0) && !program->ring_bytes)
    error = xg_fail("the program keeps no ring of its last calls; give --for or --when, or use "
                    "record --ring-size");
  if (!error && !standby && !program->switched_on)
    error = xg_fail("the recording has stopped: %s", program->cut);
  if (!error && standby)
    error = choose(capture);
  if (!error && watches)
    error = xg_watch(&program->functions, capture->choice.probes, request->function);
  if (error)
    return error;
  send_mapped_files(capture);
  capture->function = watches ? g_strdup(request->function) : NULL;
  xg_drain_all(&program->drain);
  xg_drain_settle_counts(&program->drain, true);
  program->collector.policy_is_due = true;
  program->collector.keeps_stacks = capture->gathering = true;
  program->collector.triggers = 0;
  program->collector.watch_ticks = (uint64_t)(request->slow_seconds * xg_ticks_per_second());
  if (watches && !program->ring_bytes) {
    program->ring_bytes =
        program->settings->ring_bytes ? program->settings->ring_bytes : USUAL_RING_BYTES;
    program->ring.dropped = program->collector.delivered;
  }
  program->excerpt = !watches && request->seconds > 0 ? &capture->excerpt : NULL;
  capture->excerpt.began = program->excerpt ? xg_ticks() : 0;
  if (standby)
    xg_program_switch_on(program, capture->choice);
  capture->wanted = watches ? MAX(request->count, 1) : 0;
  capture->deadline = request->seconds > 0 || !watches
                          ? g_get_monotonic_time() + (gint64)(MIN(request->seconds, 1e9) * 1e6)
                          : 0;
  begin_log(capture, request->max_bytes);
  return NULL;
}

xg_capture *xg_capture_begin(const GPtrArray *programs, xg_snapshot_request *request,
                             int connection, int file, bool busy) {
  xg_capture *capture = g_new0(xg_capture, 1);
  capture->connection = connection;
  request->function[XG_LONGEST_WORDS - 1] = request->only[XG_LONGEST_WORDS - 1] =
      request->skip[XG_LONGEST_WORDS - 1] = request->labels[XG_LONGEST_WORDS - 1] =
          request->spans[XG_LONGEST_WORDS - 1] = '\0';
  struct stat status;
  xg_program *program = NULL;
  xg_error *error =
      find_program(programs, (pid_t)request->pid, xg_channel_peer(connection).uid, &program);
  if (!error && busy)
    error = xg_fail("another snapshot is being taken; wait for it to end");
  if (!error && (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
                 !(capture->excerpt.log = fdopen(file, "w"))))
    error = xg_fail("a snapshot can only be written to a file");
  if (!capture->excerpt.log)
    xg_close(&file);
  if (!error && program) {
    capture->program = program;
    capture->ring_before = program->ring_bytes;
    error = start(capture, request);
  }
  if (!error)
    return capture;
  xg_snapshot_refuse(connection, error);
  xg_capture_free(capture);
  return NULL;
}

const xg_program *xg_capture_program(const xg_capture *capture) {
  return capture->program;
}

bool xg_capture_is_busy(const xg_capture *capture) {
  return !capture->gathering || capture->excerpt.waiting.buffers.length;
}

static void stop_gathering(xg_capture *capture) {
  xg_program *program = capture->program;
  XG_EACH_TRACED(id, &program->functions) {
    xg_traced_of(&program->functions, id)->watched = false;
  }
  for (size_t i = 0; i < XG_MOST_SPANS; i++)
    program->functions.spans[i].traced.watched = false;
  if (!capture->gathering)
    return;
  capture->gathering = false;
  program->excerpt = NULL;
  if (program->settings->standby)
    xg_program_switch_off(program);
  if (!(program->ring_bytes = capture->ring_before))
    xg_ring_clear(&program->ring);
}

static uint64_t count_open_calls(const xg_program *program, uint64_t least_ticks) {
  const uint64_t now = xg_ticks();
  uint64_t count = xg_lanes_count_watched(&program->collector, now, least_ticks);
  XG_EACH_DRAINED(thread, &program->drain) {
    count += xg_thread_log_watched_for(thread->log, now) > least_ticks;
  }
  return count;
}

static bool has_enough_stuck_calls(xg_capture *capture) {
  const xg_collector *collector = &capture->program->collector;
  const gint64 now = g_get_monotonic_time();
  if (!capture->wanted || now < capture->next_stuck_look)
    return false;
  capture->next_stuck_look = now + STUCK_LOOKS_MICROSECONDS;
  const uint64_t least = MAX(STUCK_FACTOR * collector->watch_ticks,
                             (uint64_t)(STUCK_SECONDS * collector->ticks_per_second));
  const uint64_t stuck = count_open_calls(capture->program, least);
  return stuck && collector->triggers + stuck >= capture->wanted;
}

static void end_log(xg_capture *capture, bool program_ended) {
  xg_program *program = capture->program;
  if (capture->wanted)
    capture->caught += count_open_calls(program, program->collector.watch_ticks);
  if (program_ended)
    xg_program_end_threads(program);
  xg_program_end_excerpt(program, &capture->excerpt);
  xg_recording account = describe(capture);
  xg_notes *notes = xg_notes_create();
  xg_note_omissions(&account, program->name, notes);
  if (program_ended && (capture->caught < capture->wanted || !capture->wanted))
    xg_note(notes, "the program ended during the snapshot");
  for (guint i = 0; i < notes->len; i++)
    xg_snapshot_note(capture->connection, notes->pdata[i]);
  g_ptr_array_unref(notes);
  xg_recording_clear(&account);
  stop_gathering(capture);
}

static void gather(xg_capture *capture, bool must_end, bool program_ended) {
  xg_program *program = capture->program;
  const bool ends = must_end || capture->excerpt.cut || program->cut ||
                    (capture->deadline && g_get_monotonic_time() >= capture->deadline) ||
                    has_enough_stuck_calls(capture);
  if (!ends && program->collector.triggers == capture->caught)
    return;
  xg_drain_all(&program->drain);
  capture->caught = program->collector.triggers;
  if (!ends && capture->caught < capture->wanted)
    xg_excerpt_add_ring(&capture->excerpt, &program->ring);
  else
    end_log(capture, program_ended);
}

static xg_error *check_result(xg_capture *capture) {
  if (fflush(capture->excerpt.log) != 0 || ferror(capture->excerpt.log))
    return xg_fail_errno("cannot write the snapshot");
  if (capture->wanted && !capture->caught)
    return xg_fail("no call of %s was that slow, so nothing was written", capture->function);
  if (!capture->wanted && !capture->excerpt.has_calls)
    return xg_fail("no traced function ran during the snapshot, so nothing was written");
  return NULL;
}

static void answer(xg_capture *capture) {
  xg_error *error = check_result(capture);
  if (error) {
    xg_snapshot_refuse(capture->connection, error);
    return;
  }
  if (capture->excerpt.cut)
    reply(capture->connection, XG_REPLY_CUT, 0, "", -1);
  const GArray *members = capture->program->functions.members;
  for (guint i = 0; i < members->len; i++) {
    const xg_member *member = &g_array_index(members, xg_member, i);
    char *own = g_strdup_printf("/proc/self/fd/%d", member->object->fd);
    int copy = open(own, O_RDONLY | O_CLOEXEC); /* so that the asker cannot change it */
    reply(capture->connection, XG_REPLY_OBJECT, member->id_base, member->object->path, copy);
    xg_close(&copy);
    if (!member->object->map->sled_count)
      reply(capture->connection, XG_REPLY_FUNCTIONS, 0, "",
            copy = xg_object_list_functions(member->object));
    xg_close(&copy);
    g_free(own);
  }
  reply(capture->connection, XG_REPLY_SAVED, (uint32_t)MIN(capture->caught, UINT32_MAX),
        capture->program->name, -1);
}

bool xg_capture_work(xg_capture *capture, bool last) {
  const ssize_t heard = recv(capture->connection, &(char){0}, 1, MSG_DONTWAIT);
  if (heard == 0 || (heard < 0 && errno != EAGAIN))
    return false;
  if (capture->gathering)
    gather(capture, last || heard > 0, last);
  const bool hurried =
      last || (capture->gathering && capture->excerpt.waiting.bytes > MOST_WAITING_BYTES);
  const bool more = xg_excerpt_write(&capture->excerpt, hurried ? UINT64_MAX : BYTES_IN_A_TURN);
  if (ferror(capture->excerpt.log) || (!more && !capture->gathering)) {
    stop_gathering(capture);
    answer(capture);
    return false;
  }
  return true;
}

void xg_capture_free(xg_capture *capture) {
  if (!capture)
    return;
  if (capture->program)
    stop_gathering(capture);
  if (capture->excerpt.log)
    fclose(capture->excerpt.log);
  xg_excerpt_clear(&capture->excerpt);
  xg_choice_clear(&capture->choice);
  xg_close(&capture->connection);
  g_free(capture->function);
  g_free(capture);
  malloc_trim(0);
}

/* A call that is still going on may turn out slow, and then it is wanted whole, with what led up to
 * it. */
void xg_trim_ring(xg_program *program, const xg_capture *capture) {
  if (program->ring.bytes <= program->ring_bytes)
    return;
  uint64_t oldest = UINT64_MAX;
  if (capture && capture->program == program && capture->gathering && capture->wanted) {
    oldest = xg_lanes_watched_since(&program->collector);
    XG_EACH_DRAINED(thread, &program->drain) {
      oldest = MIN(oldest, xg_thread_log_watched_since(thread->log));
    }
  }
  xg_ring_trim(&program->ring, program->ring_bytes, oldest - MIN(oldest, program->ring_bytes / 2));
  xg_ring_trim(&program->ring, program->ring_bytes + MOST_HELD_BYTES, UINT64_MAX);
}
