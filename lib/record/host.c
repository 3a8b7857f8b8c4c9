#include "record/host.h"

#include "record/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

enum { PATIENCE_MILLISECONDS = 10000, TRIES_FOR_SPACE = 8, PAGE_BYTES = 4096 };

/* A greeting being answered. */
typedef struct {
  xg_host *host;
  int connection;
  const xg_greeting *greeting;
  xg_process guest;
  xg_program *program;
  xg_process *process; /* once it has a program */
  GArray *mappings;
} visit;

void xg_host_open(xg_host *host) {
  host->programs = g_ptr_array_new_with_free_func(xg_program_free);
  host->objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, xg_object_unref);
}

void xg_host_close(xg_host *host) {
  g_clear_pointer(&host->programs, g_ptr_array_unref);
  g_clear_pointer(&host->objects, g_hash_table_unref);
}

static uint32_t order(const visit *call, xg_order wanted, int file) {
  uint32_t answer = 0;
  if (xg_channel_send(call->connection, &wanted, sizeof wanted, file) &&
      poll(&(struct pollfd){call->connection, POLLIN, 0}, 1, PATIENCE_MILLISECONDS) == 1)
    xg_channel_receive(call->connection, &answer, sizeof answer, NULL);
  return answer;
}

static void note_error(xg_host *host, xg_error *error) {
  if (error)
    xg_note(host->notes, "not traced: %s", xg_error_message(error));
  xg_error_free(error);
}

/* NULL unless it is instrumented. */
static xg_object *find_object(const visit *call, const xg_mapping *mapping, bool is_program) {
  int fd = xg_mapping_open(mapping, call->guest.pid, is_program);
  if (fd < 0)
    return NULL;
  char *identity = xg_file_identity(fd);
  xg_object *object = NULL;
  if (!g_hash_table_lookup_extended(call->host->objects, identity, NULL, (void **)&object)) {
    if (xg_file_is_instrumented(fd))
      note_error(call->host, xg_object_read(g_steal_fd(&fd), mapping->path, &object));
    if (object && is_program && call->host->settings->mode == XG_MODE_FAST &&
        xg_object_drives_xray(object)) {
      note_error(call->host, xg_fail("%s calls XRay's API itself; use --mode basic or --mode fdr",
                                     object->path));
      g_clear_pointer(&object, xg_object_unref);
    }
    g_hash_table_insert(call->host->objects, g_steal_pointer(&identity), object);
  }
  g_free(identity);
  xg_close(&fd);
  return object;
}

static int open_for(pid_t pid, const char *name, int flags) {
  char path[64];
  g_snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  return open(path, flags | O_CLOEXEC);
}

static void meet(visit *call) {
  call->process = xg_program_meet(call->program, call->guest, call->greeting->pid);
  call->guest.maps = call->guest.memory = -1;
}

static bool begin_program(visit *call) {
  xg_host *host = call->host;
  const xg_mapping *own = xg_mapping_at(call->mappings, call->greeting->in_program);
  char *name = g_path_get_basename(own ? own->path : "?");
  int shared;
  xg_error *error = xg_program_create(host->settings, ++host->program_count, name, host->output,
                                      &call->program, &shared);
  uint32_t number =
      error ? 0 : order(call, (xg_order){XG_ORDER_JOIN, call->program->number, 0, 0}, shared);
  if (number) {
    call->guest.number = shared < 0 ? 0 : number;
    g_ptr_array_add(host->programs, call->program);
    meet(call);
  } else {
    note_error(host,
               error ? error
                     : xg_fail("%s could not map the recorder's memory; use --mode basic", name));
    g_clear_pointer(&call->program, xg_program_free);
  }
  xg_close(&shared);
  g_free(name);
  return number;
}

/* Another thread may take the gap first. */
static uint64_t make_space(const visit *call, const xg_mapping *near, uint64_t size) {
  uint64_t address = UINT64_MAX;
  for (int i = 0; i < TRIES_FOR_SPACE; i++) {
    address = xg_mappings_find_gap(call->mappings, near,
                                   address - (i ? (uint64_t)PAGE_BYTES << 2 * i : 0), size);
    if (!address || order(call, (xg_order){XG_ORDER_SPACE, 0, address, size}, -1))
      return address;
  }
  return 0;
}

/* Workers that are forked alike load a plugin alike. */
static bool is_known(const GArray *loads, const xg_load *load) {
  for (guint i = 0; i < loads->len; i++) {
    const xg_load *known = &g_array_index(loads, xg_load, i);
    if (known->member.object == load->member.object && known->bias == load->bias &&
        known->thunks == load->thunks)
      return true;
  }
  return false;
}

static void install(visit *call, const xg_mapping *mapping, xg_member member) {
  xg_program *program = call->program;
  const int memory = call->process->memory;
  xg_load load = {.member = member};
  if (!xg_mapping_bias(mapping, member.object, &load.bias))
    return;
  for (guint i = 0; i < program->loads->len; i++) {
    const xg_load *known = &g_array_index(program->loads, xg_load, i);
    if (known->member.object != member.object || known->bias != load.bias)
      continue;
    if (xg_patch_is_installed(memory, known))
      return;
    load.thunks = xg_patch_is_retired(memory, known) ? known->thunks : load.thunks;
  }
  if (!load.thunks && (load.thunks = make_space(call, mapping, xg_thunks_size(member.object))) &&
      !is_known(program->loads, &load))
    g_array_append_val(program->loads, load);
  g_clear_pointer(&program->unwinder, xg_unwinder_free);
  if (program->script.generation && program->script.listening)
    program->unwinder = xg_unwinder_create(call->process->maps, call->process->pid);
  if (load.thunks &&
      xg_patch_install(memory, &load, call->greeting->hooks, program->ring_bytes > 0))
    xg_program_align_load(program, call->process, &load);
  else
    note_error(call->host,
               xg_fail("%s: its code cannot be patched; use --mode basic", mapping->path));
}

/* XRay's runtime numbers shared objects as their constructors run, and anew at each dlopen. */
static void number_as_xray_does(visit *call, xg_object *object, bool is_program) {
  xg_functions *functions = &call->program->functions;
  if (!is_program && !xg_object_registers_with_xray(object)) {
    xg_note(call->host->notes,
            "%s is instrumented but cannot be traced; link it with -fxray-shared too",
            object->path);
  } else if (is_program || functions->shared_objects + 1 < XG_OBJECTS) {
    xg_member member = {xg_object_ref(object),
                        is_program ? 0 : ++functions->shared_objects << XG_OBJECT_SHIFT};
    g_array_append_val(functions->members, member);
  }
}

static void look_at(visit *call, uint64_t address, bool is_program) {
  const xg_mapping *mapping = xg_mapping_at(call->mappings, address);
  xg_object *object = mapping ? find_object(call, mapping, is_program) : NULL;
  if (!object || (!call->program && !begin_program(call)))
    return;
  xg_member member;
  if (call->host->settings->mode != XG_MODE_FAST)
    number_as_xray_does(call, object, is_program);
  else if (xg_functions_add(&call->program->functions, object, is_program, &call->program->choice,
                            &member))
    install(call, mapping, member);
}

static void take_load(visit *call) {
  const xg_greeting *greeting = call->greeting;
  const bool of_program = xg_mapping_at(call->mappings, greeting->in_program) ==
                          xg_mapping_at(call->mappings, greeting->in_object);
  if (!call->program)
    look_at(call, greeting->in_program, true);
  if (!of_program)
    look_at(call, greeting->in_object, false);
}

static void retire_unloaded(const visit *call) {
  for (guint i = 0; i < call->program->loads->len && call->mappings->len; i++) {
    const xg_load *load = &g_array_index(call->program->loads, xg_load, i);
    const xg_object *object = load->member.object;
    const xg_mapping *now = xg_mapping_at(call->mappings, load->bias + object->map->sleds->address);
    if ((!now || !g_str_has_prefix(now->path, object->path)) &&
        xg_patch_is_installed(call->process->memory, load))
      xg_patch_retire(call->process->memory, load);
  }
}

static void take_news(visit *call) {
  xg_process *process = call->process;
  if (call->greeting->kind == XG_SAYS_UNLOADING) {
    process->unloading++;
    return;
  }
  if (call->greeting->kind == XG_SAYS_UNLOADED) {
    process->unloading -= process->unloading > 0;
    retire_unloaded(call);
  }
  /* It may have missed a change while it unloaded, or between its fork and its greeting. */
  if (call->program->script.generation || call->program->script.times_calls)
    xg_program_align(call->program, process);
}

void xg_host_answer(xg_host *host, int connection, const xg_greeting *greeting, const int *files) {
  const pid_t pid = xg_channel_peer(connection).pid;
  visit call = {.host = host,
                .connection = connection,
                .greeting = greeting,
                .guest = {.number = greeting->process,
                          .pid = pid,
                          .maps = files[0] >= 0 ? files[0] : open_for(pid, "maps", O_RDONLY),
                          .memory = files[1] >= 0 ? files[1] : open_for(pid, "mem", O_RDWR)}};
  for (guint i = 0; i < host->programs->len && !call.program; i++)
    if (((xg_program *)host->programs->pdata[i])->number == greeting->program)
      call.program = host->programs->pdata[i];
  if (call.program)
    meet(&call);
  if (greeting->kind == XG_SAYS_LOADED || greeting->kind == XG_SAYS_UNLOADED)
    call.mappings = xg_mappings_read(call.process ? call.process->maps : call.guest.maps);
  if (greeting->kind == XG_SAYS_LOADED && (call.program || !greeting->program))
    take_load(&call);
  else if (call.process)
    take_news(&call);
  g_clear_pointer(&call.mappings, g_array_unref);
  xg_close(&call.guest.maps);
  xg_close(&call.guest.memory);
}
