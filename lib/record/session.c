#include "record/session.h"

#include "record/channel.h"
#include "record/clock.h"
#include "record/snapshot/capture.h"
#include "record/xray_logs.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

/* Traced threads never wake us, which would cost them a system call. So we look at these intervals,
 * in microseconds. */
enum {
  BUSY_NAP = 500,
  IDLE_NAP = 4000,
  STANDBY_NAP = 1000000,
  THOROUGH_EVERY = 20000,
  CHORES_EVERY = 100000
};
enum { SIGNALS, LISTENER, ASKER, GUESTS, MOST_GUESTS = 512, EVENTS_WORTH_HURRYING = 50000 };

typedef struct {
  xg_session *session;
  xg_forecast forecast;
  xg_host host;
  xg_xray_logs logs;
  char *secret;
  GArray *watched; /* of struct pollfd */
  xg_capture *capture;
  pid_t child;
  gint64 next_thorough, next_chores, next_naming;
  uint64_t calls, bytes; /* of the programs that have ended */
  xg_error *error;       /* of a trace that could not be written */
} running;

static struct pollfd *watched_at(const running *run, guint index) {
  return &g_array_index(run->watched, struct pollfd, index);
}

static void watch(running *run, int fd) {
  g_array_append_vals(run->watched, &(struct pollfd){fd, POLLIN, 0}, 1);
}

static void end_capture(running *run) {
  g_clear_pointer(&run->capture, xg_capture_free);
}

/* Its new code is running by now, and so cannot be prepared safely. */
static bool gave_up(const xg_greeting *greeting, short events) {
  return greeting->kind == XG_SAYS_LOADED && (events & POLLHUP);
}

/* Returns false while it has not spoken. */
static bool hear_guest(running *run, int connection) {
  xg_snapshot_request message;
  int files[XG_CHANNEL_FILES];
  struct pollfd guest = {connection, POLLIN, 0};
  if (poll(&guest, 1, 0) != 1)
    return false;
  size_t size = xg_channel_receive(connection, &message, sizeof message, files);
  if (size == sizeof message && message.greeting.kind == XG_SAYS_SNAPSHOT) {
    xg_capture *capture = xg_capture_begin(run->host.programs, &message, g_steal_fd(&connection),
                                           g_steal_fd(files), run->capture != NULL);
    run->capture = capture ? capture : run->capture;
  } else if (size == sizeof message.greeting && !gave_up(&message.greeting, guest.revents) &&
             message.greeting.kind < XG_SAYS_SNAPSHOT &&
             memcmp(message.greeting.secret, run->secret, XG_SECRET_BYTES) == 0) {
    xg_host_answer(&run->host, connection, &message.greeting, files);
    files[0] = files[1] = -1;
  }
  xg_close(&files[0]);
  xg_close(&files[1]);
  xg_close(&connection);
  return true;
}

static void hear_guests(running *run) {
  for (guint i = GUESTS; i < run->watched->len;)
    if (watched_at(run, i)->revents && hear_guest(run, watched_at(run, i)->fd))
      g_array_remove_index(run->watched, i);
    else
      i++;
  for (int i = 0, guest; i < MOST_GUESTS && (guest = accept4(watched_at(run, LISTENER)->fd, NULL,
                                                             NULL, SOCK_CLOEXEC)) >= 0;
       i++) {
    if (!hear_guest(run, guest))
      watch(run, guest);
    if (run->watched->len > GUESTS + MOST_GUESTS) {
      close(watched_at(run, GUESTS)->fd);
      g_array_remove_index(run->watched, GUESTS);
    }
  }
}

static void finish_log(xg_program *program) {
  xg_excerpt excerpt = {.log = program->trace.file};
  if (program->settings->ring_bytes) {
    xg_ring_trim(&program->ring, program->settings->ring_bytes, UINT64_MAX);
    xg_excerpt_add_ring(&excerpt, &program->ring);
    xg_excerpt_write(&excerpt, UINT64_MAX);
  }
  xg_program_describe(program, program->trace.file,
                      program->settings->ring_bytes && program->ring.dropped ? &excerpt : NULL);
  xg_excerpt_clear(&excerpt);
}

static void add_take(running *run, xg_program *program) {
  const xg_script *script = &program->script;
  finish_log(program);
  errno = program->write_errno;
  if (!run->error)
    run->error = program->write_errno ? xg_fail_errno("%s: cannot write it", run->host.output)
                                      : xg_staged_finish(&program->trace, run->host.output);
  xg_take take = {.size = (uint64_t)ftello(program->trace.file),
                  .trace = program->trace,
                  .program = g_strdup(program->name),
                  .members = g_array_ref(program->functions.members),
                  .calls = script->kept_calls,
                  .slowdown = xg_estimate_slowdown(script)};
  program->trace = (xg_staged){0};
  XG_EACH_TRACED(id, &program->functions) {
    if (xg_traced_of(&program->functions, id)->calls)
      xg_index_add(&take.called, id, true);
  }
  g_array_append_val(run->session->takes, take);
}

static void retire(running *run, guint index) {
  xg_program *program = run->host.programs->pdata[index];
  if (run->capture && xg_capture_program(run->capture) == program) {
    xg_capture_work(run->capture, true);
    end_capture(run);
  }
  xg_program_end_threads(program);
  run->calls += program->script.calls;
  run->bytes += program->script.delivered;
  if (program->trace.file && program->script.kept_calls)
    add_take(run, program);
  if (program->processes->len && program->switched_on) {
    xg_note(run->session->notes,
            "%s is still running, but is traced no further; keep it in the foreground",
            program->name);
    xg_program_switch_off(program);
  }
  g_ptr_array_remove_index(run->host.programs, index);
}

static void do_chores(running *run, bool last) {
  const GPtrArray *programs = run->host.programs;
  for (guint i = 0; i < programs->len; i++) {
    xg_program *program = programs->pdata[i];
    if ((!xg_program_is_alive(program) || last) && program->drain.arena)
      retire(run, i--);
  }
  uint64_t calls = run->calls, bytes = run->bytes;
  for (guint i = 0; i < programs->len; i++) {
    calls += ((const xg_program *)programs->pdata[i])->script.calls;
    bytes += ((const xg_program *)programs->pdata[i])->script.delivered;
  }
  if (run->session->report)
    run->session->report(run->session->context, calls, bytes);
}

/* Returns how long to sleep. */
static gint64 work(running *run) {
  const gint64 now = g_get_monotonic_time();
  const bool thorough = now >= run->next_thorough;
  run->next_thorough = thorough ? now + THOROUGH_EVERY : run->next_thorough;
  size_t events = 0;
  bool tracing = false;
  for (guint i = 0; i < run->host.programs->len; i++) {
    xg_program *program = run->host.programs->pdata[i];
    events += xg_program_work(program, thorough);
    tracing |= program->drain.arena && program->switched_on;
  }
  if (run->capture && !xg_capture_work(run->capture, false))
    end_capture(run);
  for (guint i = 0; i < run->host.programs->len; i++)
    xg_trim_ring(run->host.programs->pdata[i], run->capture);
  if (now >= run->next_chores) {
    do_chores(run, false);
    run->next_chores = now + CHORES_EVERY;
  }
  if (events > EVENTS_WORTH_HURRYING || (run->capture && xg_capture_is_busy(run->capture)))
    return 0;
  if (now >= run->next_naming && !run->capture) {
    bool done = true;
    for (guint i = 0; i < run->host.programs->len && done; i++)
      done = xg_program_prepare_names(run->host.programs->pdata[i], now + IDLE_NAP);
    run->next_naming = done ? now + THOROUGH_EVERY : 0;
  }
  return events ? BUSY_NAP : tracing ? IDLE_NAP : STANDBY_NAP;
}

static xg_error *serve(running *run) {
  xg_session *session = run->session;
  for (;;) {
    const gint64 nap = work(run);
    watched_at(run, ASKER)->fd = run->capture ? xg_capture_connection(run->capture) : -1;
    if (ppoll(watched_at(run, 0), run->watched->len,
              &(struct timespec){nap / G_USEC_PER_SEC, nap % G_USEC_PER_SEC * 1000}, NULL) <= 0)
      continue;
    if (watched_at(run, ASKER)->revents)
      end_capture(run);
    hear_guests(run);
    if (!watched_at(run, SIGNALS)->revents)
      continue;
    xg_forward_signals(session->signals, run->child, &session->stopping_signal);
    /* As a container's first process, we inherit every orphan. */
    pid_t ended;
    do
      ended = waitpid(-1, &session->wait_status, WNOHANG);
    while (ended > 0 && ended != run->child);
    if (ended)
      return ended < 0 ? xg_fail_errno("cannot wait for the program") : NULL;
  }
}

static xg_error *choose_runtime(xg_session *session, const xg_forecast *forecast) {
  xg_record_settings *settings = &session->settings;
  char *obstacle = settings->mode == XG_MODE_FAST ? xg_forecast_obstacle(forecast) : NULL;
  const bool of_gcc =
      forecast->programs->len && ((const xg_object *)forecast->programs->pdata[0])->map->of_gcc;
  xg_error *error = NULL;
  if (obstacle && (of_gcc || settings->standby || xg_chooses(&settings->choice)))
    error = xg_fail(
        "%s, so xgraph's recorder cannot serve, and XRay's runtime cannot do what was asked",
        obstacle);
  else if (of_gcc && settings->mode != XG_MODE_FAST)
    error = xg_fail_usage("a program that gcc built has no XRay runtime; leave out --mode");
  else if (obstacle)
    xg_note(session->notes, "%s, so XRay's own runtime records, which is slower", obstacle);
  if (obstacle)
    settings->mode = settings->ring_bytes ? XG_MODE_FDR : XG_MODE_BASIC;
  g_free(obstacle);
  return error;
}

static const char *why_no_log(const running *run) {
  const xg_session *session = run->session;
  const GPtrArray *programs = run->forecast.programs;
  if (WIFSIGNALED(session->wait_status) && programs->len && xg_object_is_static(programs->pdata[0]))
    return "XRay's runtime crashes in a program that is linked with -static; link it dynamically";
  if (session->settings.mode == XG_MODE_FDR && !run->logs.empty)
    return "in FDR mode the program must write the log itself; compile it with -include "
           "xgraph/fdr.h, and let it end by exit, SIGINT or SIGTERM";
  if (!run->logs.empty && session->wait_status)
    return "the program failed before XRay's runtime started, or was linked without "
           "-fxray-instrument";
  if (!run->logs.empty)
    return "XRay's runtime did not start; pass -fxray-instrument when linking too";
  if (WIFSIGNALED(session->wait_status))
    return "a signal ended the program before it wrote its first 1024 records; let it exit, or use "
           "--mode fdr";
  return NULL;
}

static xg_error *fail_without_calls(running *run) {
  const xg_record_settings *settings = &run->session->settings;
  const bool instrumented = run->forecast.programs->len || run->host.program_count;
  const char *cause = settings->mode != XG_MODE_FAST ? why_no_log(run)
                      : run->host.program_count
                          ? NULL
                          : "no instrumented program started with the recorder; keep LD_PRELOAD "
                            "and " XG_RECORDER_VARIABLE " in its environment";
  if (!cause && settings->min_nanoseconds)
    cause = "every call was shorter than --min-duration; lower it";
  if (!cause && (settings->choice.only || settings->choice.skip))
    cause = "no function that --only and --skip leave was called";
  if (!cause && settings->mode == XG_MODE_FAST)
    cause = "no instrumented function ran; to instrument small functions too, compile "
            "with " XG_INSTRUMENT_FLAGS;
  if (!cause)
    cause = "no instrumented function ran, or the program left through _exit or exec; to "
            "instrument small functions too, compile with " XG_INSTRUMENT_FLAGS;
  xg_error *error = !instrumented && run->forecast.problem ? g_steal_pointer(&run->forecast.problem)
                                                           : xg_fail("%s", cause);
  if (run->session->streams)
    return xg_error_wrap(error, "no calls were recorded");
  return xg_error_wrap(error, "no calls were recorded, so %s was not written",
                       run->session->output);
}

static char *make_secret(void) {
  uint8_t random[XG_SECRET_BYTES];
  return getrandom(random, sizeof random, 0) == sizeof random
             ? g_compute_checksum_for_data(G_CHECKSUM_MD5, random, sizeof random)
             : NULL;
}

static xg_error *run_command(running *run, char *const *environment) {
  xg_session *session = run->session;
  if (session->report)
    session->report(session->context, 0, 0);
  xg_error *error =
      xg_spawn(session->command, environment, session->mask, session->streams, &run->child);
  return error ? error : serve(run);
}

static xg_error *collect(running *run) {
  xg_session *session = run->session;
  hear_guests(run);
  do_chores(run, true);
  xg_error *error = g_steal_pointer(&run->error);
  if (!error && run->logs.folder)
    error = xg_xray_logs_collect(&run->logs, &run->host, &run->forecast, session->takes);
  if (!error && !session->takes->len && !(session->settings.standby && run->host.program_count))
    error = fail_without_calls(run);
  char *own = g_path_get_basename(session->command[0]);
  for (guint i = 0; i < session->takes->len; i++) {
    xg_take *take = &g_array_index(session->takes, xg_take, i);
    take->of_command = strcmp(take->program, own) == 0;
  }
  g_free(own);
  return error;
}

xg_error *xg_session_run(xg_session *session) {
  running run = {
      .session = session,
      .host = {.settings = &session->settings, .output = session->output, .notes = session->notes},
      .secret = make_secret(),
      .watched = g_array_new(FALSE, FALSE, sizeof(struct pollfd))};
  session->takes = xg_takes_create();
  xg_ticks_per_second();
  xg_host_open(&run.host);
  char *name = NULL, **environment = NULL;
  int listener = -1, library = -1;
  xg_error *error = xg_forecast_make(session->command, session->maps, &run.forecast);
  if (!error)
    error = choose_runtime(session, &run.forecast);
  if (!error)
    error =
        run.secret ? xg_channel_listen(&listener, &name) : xg_fail_errno("cannot get random bytes");
  for (guint i = 0;
       !error && session->settings.mode == XG_MODE_FAST && i < run.forecast.programs->len; i++) {
    xg_object *program = run.forecast.programs->pdata[i];
    g_hash_table_insert(run.host.objects, g_strdup(program->identity), xg_object_ref(program));
  }
  watch(&run, session->signals);
  watch(&run, listener);
  watch(&run, -1);
  if (!error)
    environment = xg_recorder_environment(name, run.secret, &library);
  if (!error && session->settings.mode != XG_MODE_FAST)
    error = xg_xray_logs_open(&run.logs, &session->settings, session->output, &environment);
  if (!error)
    error = run_command(&run, environment);
  if (!error)
    error = collect(&run);
  end_capture(&run);
  for (guint i = GUESTS; i < run.watched->len; i++)
    close(watched_at(&run, i)->fd);
  xg_close(&listener);
  xg_close(&library);
  g_strfreev(environment);
  g_free(name);
  g_array_unref(run.watched);
  xg_xray_logs_close(&run.logs);
  xg_host_close(&run.host);
  xg_forecast_clear(&run.forecast);
  g_free(run.secret);
  return error;
}
