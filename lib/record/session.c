#include "record/session.h"

#include "record/channel.h"
#include "record/clock.h"
#include "record/notices.h"
#include "record/output/capture.h"
#include "record/tracee/process.h"

#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

/* Indexes among the watched descriptors. The clients have connected but not spoken yet. */
enum { SIGNALS, LISTENERS, CLIENTS = LISTENERS + XG_LISTENERS };
enum { MOST_CLIENTS = 512, REPORT_MICROSECONDS = 100000 };

typedef struct {
  xg_session *session;
  xg_forecast forecast;
  xg_run run;
  xg_notices notices; /* with the backend */
  xg_relay relay;
  char *secret;
  GArray *watched; /* of struct pollfd */
  pid_t child;
  gint64 next_report;
} server;

static struct pollfd *watched_at(const server *self, guint index) {
  return &g_array_index(self->watched, struct pollfd, index);
}

static void watch(server *self, int fd) {
  g_array_append_vals(self->watched, &(struct pollfd){fd, POLLIN, 0}, 1);
}

static void defer_client(void *self, int connection) {
  watch(self, connection);
}

static void begin_snapshot(server *self, xg_snapshot_request *request, int connection, int file) {
  if (self->notices.backend->begin_snapshot) {
    self->notices.backend->begin_snapshot(self->notices.state, request, connection, file);
    return;
  }
  xg_snapshot_refuse(connection, xg_fail("process %u is recorded by XRay's runtime, which gives no "
                                         "snapshots; use --mode fast",
                                         request->pid));
  xg_close(&connection);
  xg_close(&file);
}

/* A process that has stopped waiting is running its new code, which then cannot be patched. */
static bool gave_up(const server *self, const xg_notice *notice, const struct pollfd *client) {
  if (notice->kind > XG_NOTICE_LOADED || !(client->revents & POLLHUP))
    return false;
  const pid_t pid = xg_channel_peer(client->fd).pid;
  if (xg_parent_of(pid) >= 0 && notice->program)
    xg_note(self->run.notes, "not traced: code that process %d loaded while record stood still",
            pid);
  return true;
}

/* Returns false while it has not spoken. */
static bool hear_client(server *self, int connection) {
  union {
    xg_notice notice;
    xg_snapshot_request request;
  } message;
  _Static_assert(sizeof message.notice != sizeof message.request, "the size tells which it is");
  int file;
  struct pollfd client = {connection, POLLIN, 0};
  if (poll(&client, 1, 0) != 1)
    return false;
  const size_t size = xg_channel_receive(connection, &message, sizeof message, &file);
  if (size == sizeof message.request)
    begin_snapshot(self, &message.request, g_steal_fd(&connection), g_steal_fd(&file));
  else if (size == sizeof message.notice &&
           memcmp(message.notice.secret, self->secret, XG_SECRET_BYTES) == 0 &&
           !gave_up(self, &message.notice, &client))
    xg_notices_answer(&self->notices, connection, &message.notice, g_steal_fd(&file));
  xg_close(&file);
  xg_close(&connection);
  return true;
}

static void accept_clients(server *self, int listener) {
  for (int i = 0, client;
       i < MOST_CLIENTS && (client = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; i++) {
    if (!hear_client(self, client))
      watch(self, client);
    if (self->watched->len > CLIENTS + MOST_CLIENTS) {
      close(watched_at(self, CLIENTS)->fd);
      g_array_remove_index(self->watched, CLIENTS);
    }
  }
}

static void hear_clients(server *self) {
  for (guint i = CLIENTS; i < self->watched->len;)
    if (watched_at(self, i)->revents && hear_client(self, watched_at(self, i)->fd))
      g_array_remove_index(self->watched, i);
    else
      i++;
  for (guint i = LISTENERS; i < CLIENTS; i++)
    accept_clients(self, watched_at(self, i)->fd);
}

static void report(server *self) {
  const gint64 now = g_get_monotonic_time();
  if (now < self->next_report)
    return;
  self->next_report = now + REPORT_MICROSECONDS;
  xg_ticks_per_second();
  if (self->session->report)
    self->session->report(self->session->context, self->run.calls, self->run.bytes);
}

/* As a container's first process, we inherit every orphan. */
static pid_t reap(const server *self) {
  pid_t ended;
  int status = 0;
  do
    ended = waitpid(-1, &status, WNOHANG);
  while (ended > 0 && ended != self->child);
  self->session->wait_status = ended > 0 ? status : 0;
  return ended;
}

static xg_error *serve(server *self) {
  xg_session *session = self->session;
  for (gint64 until_signal = 0;;) {
    const gint64 until_work = self->notices.backend->work(self->notices.state);
    const gint64 nap = MIN(until_work, until_signal);
    if (!self->run.failure)
      report(self);
    if (ppoll(watched_at(self, 0), self->watched->len,
              &(struct timespec){nap / G_USEC_PER_SEC, nap % G_USEC_PER_SEC * 1000}, NULL) > 0)
      hear_clients(self);
    if (!watched_at(self, SIGNALS)->revents && until_signal == G_MAXINT64)
      continue;
    until_signal =
        xg_relay_work(&self->relay, session->signals, self->child, &session->stopping_signal);
    const pid_t ended = reap(self);
    if (ended)
      return ended < 0 ? xg_fail_errno("cannot wait for the program") : NULL;
  }
}

static xg_error *choose_mode(xg_session *session, const xg_forecast *forecast) {
  xg_record_settings *settings = &session->settings;
  char *obstacle = settings->mode == XG_MODE_FAST ? xg_forecast_obstacle(forecast) : NULL;
  xg_error *error = NULL;
  if (obstacle && !forecast->programs->len && (forecast->plain || forecast->names_own_program))
    error = xg_fail("%s, so xgraph's recorder cannot serve", obstacle);
  else if (obstacle &&
           (settings->standby || xg_leaves_out(&settings->choice) || settings->choice.probes))
    error = xg_fail(
        "%s, so xgraph's recorder cannot serve, and XRay's runtime cannot do what was asked",
        obstacle);
  else if (obstacle)
    xg_note(session->notes, "%s, so XRay's own runtime records, which is slower", obstacle);
  if (obstacle)
    settings->mode = settings->ring_bytes ? XG_MODE_FDR : XG_MODE_BASIC;
  if (!error && !xg_ticks_are_steady())
    xg_note(session->notes, "this processor's counter may change its rate, so times are rough");
  g_free(obstacle);
  return error;
}

static const char *why_no_calls(const server *self) {
  const xg_record_settings *settings = &self->session->settings;
  const char *cause =
      self->notices.backend->why_no_calls(self->notices.state, self->session->wait_status);
  if (cause)
    return cause;
  if (settings->min_nanoseconds)
    return "every call was shorter than --min-duration; lower it";
  if (settings->choice.only || settings->choice.skip)
    return "no function that --only and --skip leave was called";
  return settings->mode == XG_MODE_FAST
             ? "no traced function ran"
             : "no instrumented function ran, or the program left through _exit or exec; to "
               "instrument small functions too, compile with " XG_INSTRUMENT_FLAGS;
}

static xg_error *fail_without_calls(server *self) {
  const xg_forecast *forecast = &self->forecast;
  const bool lacks_sleds = self->session->settings.mode != XG_MODE_FAST &&
                           !forecast->programs->len && !self->run.program_count;
  xg_error *error = forecast->plain && forecast->left_alone
                        ? xg_fail("%s %s", forecast->plain, forecast->left_alone)
                    : self->run.refused ? xg_fail("the program's code could not be traced")
                    : self->notices.escape && self->run.program_count <= self->run.traces_shell
                        ? xg_fail("%s", self->notices.escape)
                    : lacks_sleds && forecast->problem ? g_steal_pointer(&self->forecast.problem)
                                                       : xg_fail("%s", why_no_calls(self));
  if (self->session->streams)
    return xg_error_wrap(error, "no calls were recorded");
  return xg_error_wrap(error, "no calls were recorded, so %s was not written",
                       self->session->output);
}

static char *make_secret(void) {
  uint8_t random[XG_SECRET_BYTES];
  return getrandom(random, sizeof random, 0) == sizeof random
             ? g_compute_checksum_for_data(G_CHECKSUM_MD5, random, sizeof random)
             : NULL;
}

static void note_stragglers(const server *self) {
  const pid_t straggler = xg_find_process_with(self->secret, self->child);
  char *name = straggler ? xg_process_name(straggler) : NULL;
  if (name)
    xg_note(self->run.notes,
            "%s outlives the command, and nothing that it runs from now on is traced; keep it in "
            "the foreground",
            name);
  g_free(name);
}

static xg_error *finish(server *self) {
  xg_session *session = self->session;
  hear_clients(self);
  xg_error *error = self->notices.backend->finish(self->notices.state);
  if (!session->streams && !self->run.left_running && !session->settings.standby)
    note_stragglers(self);
  xg_traces_drop_incidental(&session->traces,
                            session->wait_status || self->run.refused || self->notices.escape,
                            session->notes);
  if (!error && !session->traces.list->len &&
      !(session->settings.standby && self->run.program_count))
    error = fail_without_calls(self);
  XG_EACH_SPEC(spec, session->settings.choice.probes) {
    if (!spec->was_placed)
      xg_note(session->notes, "%s gave nothing: no traced code has %s with that value",
              spec->option, spec->function);
  }
  char *own = g_path_get_basename(session->command[0]);
  for (guint i = 0; i < session->traces.list->len; i++) {
    xg_finished_trace *trace = xg_trace_at(&session->traces, i);
    if (session->settings.mode != XG_MODE_FAST && strcmp(trace->program, own) == 0)
      trace->rank = XG_CHIEF_PROGRAM;
  }
  g_free(own);
  return error;
}

static xg_error *run_command(server *self, const xg_listeners *listeners) {
  xg_session *session = self->session;
  int library = -1;
  sigset_t mask = *session->mask;
  char *setting = xg_recorder_setting(self->secret, listeners->addresses);
  char **environment = xg_recorder_environment(setting, &library);
  self->notices.setting = setting;
  self->notices.listeners = listeners;
  self->notices.defer = defer_client;
  self->notices.context = self;
  int gate = -1;
  const bool follows = self->forecast.is_static && session->settings.mode == XG_MODE_FAST;
  watch(self, session->signals);
  for (size_t i = 0; i < XG_LISTENERS; i++)
    watch(self, listeners->sockets[i]);
  const xg_backend *backend = self->notices.backend =
      session->settings.mode == XG_MODE_FAST ? &xg_own_backend : &xg_xray_backend;
  xg_error *error = backend->open(&self->run, &environment, &mask, &self->notices.state);
  report(self);
  xg_relay_expect_child(&self->relay, session->signals, &session->stopping_signal);
  if (!error)
    error = xg_spawn(session->command, environment, &mask, session->streams, follows ? &gate : NULL,
                     &self->child);
  self->run.command = self->child;
  self->run.traces_shell = !session->streams && !session->settings.standby &&
                           !self->forecast.names_own_program && !self->forecast.programs->len;
  if (!error && gate >= 0)
    xg_notices_follow(&self->notices, session->command[0], self->child, self->child, 0, gate);
  xg_close(&gate);
  if (!error)
    error = serve(self);
  if (self->run.failure) {
    xg_error_free(error);
    error = g_steal_pointer(&self->run.failure);
    g_ptr_array_set_size(session->notes, 0);
    session->wait_status = 0;
  }
  if (!error)
    error = finish(self);
  xg_notices_end(&self->notices);
  backend->close(self->notices.state);
  for (guint i = CLIENTS; i < self->watched->len; i++)
    close(watched_at(self, i)->fd);
  xg_close(&library);
  g_strfreev(environment);
  g_free(setting);
  return error;
}

xg_error *xg_session_run(xg_session *session) {
  server self = {.session = session,
                 .run = {.settings = &session->settings,
                         .output = session->output,
                         .forecast = &self.forecast,
                         .notes = session->notes,
                         .traces = &session->traces},
                 .notices.run = &self.run,
                 .secret = make_secret(),
                 .watched = g_array_new(FALSE, FALSE, sizeof(struct pollfd))};
  xg_traces_begin(&session->traces, session->output);
  xg_ticks_per_second();
  if (!session->streams)
    xg_relay_open(&self.relay, session->signals);
  xg_listeners listeners = {0};
  xg_error *error = xg_forecast_make(session->command, session->maps, &self.forecast);
  if (!error)
    error = choose_mode(session, &self.forecast);
  if (!error)
    error = self.secret ? xg_channel_listen(&listeners) : xg_fail_errno("cannot get random bytes");
  for (guint i = 0; !error && i < self.forecast.programs->len; i++)
    xg_object_cache_add(&self.run.objects, self.forecast.programs->pdata[i]);
  if (!error)
    error = run_command(&self, &listeners);
  xg_channel_close(&listeners);
  xg_relay_close(&self.relay);
  g_array_unref(self.watched);
  xg_object_cache_clear(&self.run.objects);
  xg_forecast_clear(&self.forecast);
  g_free(self.secret);
  return error;
}
