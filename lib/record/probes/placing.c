#include "record/probes/placing.h"

#include "record/policy/choice.h"
#include "record/probes/value.h"
#include "support/text/text.h"
#include "symbols/map/clones.h"

#include <string.h>

/* One option in one image. */
typedef struct {
  xg_probes *probes;
  const xg_image *image;
  xg_functions *functions;
  xg_arena *arena;
  xg_probe_spec *spec;
  unsigned placed, failed, inlined;
  xg_error *problem; /* the first */
} placing;

void xg_begin_probes(xg_probes *probes, xg_probe_specs *specs, xg_functions *functions,
                     xg_arena *arena) {
  arena->probe_count = 0;
  xg_probes_clear(probes);
  probes->specs = xg_probe_specs_ref(specs);
  probes->problems = specs ? g_new0(xg_error *, specs->all->len) : NULL;
  for (guint i = 0; i < XG_MOST_SPANS; i++) {
    const bool exists = specs && i < specs->spans->len;
    functions->spans[i].id = exists ? xg_span_id(i, specs->spans->pdata[i]) : 0;
    functions->spans[i].traced = (xg_traced){.probed = true};
  }
}

static xg_function_copy copy_at(const xg_image *image, const xg_site *site) {
  xg_object *object = image->member.object;
  const uint64_t address =
      object->map->sled_count ? xg_map_find(object->map, site->id)->address : site->body;
  const xg_function_symbol *symbol = xg_code_function(object->code, address);
  const bool is_clone =
      symbol && xg_clone_of(symbol->name).is_copy && !strstr(symbol->name, ".localalias");
  return (xg_function_copy){object->map->binary, address, image->bias,
                            site->body ? site->body : site->address + XG_SLED_BYTES, is_clone};
}

static xg_error *check_other_end(const placing *job, const xg_wording *wording) {
  const xg_probes *probes = job->probes;
  for (const xg_placed_probe *each = probes->all; each < probes->all + probes->count; each++)
    if (job->spec->purpose && each->spec->purpose && each->spec->span == job->spec->span &&
        each->wording.kind &&
        (each->wording.kind == XG_WORDED_TEXT) != (wording->kind == XG_WORDED_TEXT))
      return xg_fail_usage("one value is a string and the other is not, so they never match; end "
                           "both in :string or :hex");
  return NULL;
}

/* A copy that lacks a label's value still gets a probe, which gives the empty label. */
static xg_error *place_at(placing *job, const xg_site *site) {
  xg_probes *probes = job->probes;
  if (site->refusal)
    return xg_fail("the function cannot be patched safely; record --list-untraced tells why");
  if (probes->count == XG_MOST_PROBES)
    return xg_fail_usage("labels and spans fit more than %d functions, which is the limit; give "
                         "more of the name",
                         XG_MOST_PROBES);
  const xg_function_copy copy = copy_at(job->image, site);
  xg_probe probe = {.site = copy.bias + site->address + XG_X86_SLED_BYTES - 1,
                    .id = job->image->member.id_base + site->id,
                    .purpose = (uint8_t)job->spec->purpose};
  xg_placed_probe placed = {.spec = job->spec, .id = probe.id};
  xg_error *error = xg_find_value(&copy, job->spec, &probe, &placed.wording);
  if (!error)
    error = check_other_end(job, &placed.wording);
  if (error) {
    xg_wording_clear(&placed.wording);
    placed.wording.kind = XG_WORDED_NOT;
    probe.form = XG_FORM_NUMBER;
    probe.value = (xg_operand){0};
  }
  placed.works = !error;
  job->arena->probes[probes->count] = probe;
  probes->all[probes->count++] = placed;
  job->arena->probe_count = probes->count;
  xg_traced *function = xg_traced_of(job->functions, probe.id);
  if (!function->part)
    job->inlined = MAX(job->inlined, xg_count_inlined_copies(&copy));
  function->probed = true;
  function->unchosen = false;
  return error;
}

static bool is_exactly(const xg_map_function *function, const char *wanted) {
  return g_str_has_prefix(function->name, wanted) && strchr("(", function->name[strlen(wanted)]);
}

/* `handle` also fits Server::handle, but only if no function is called just that. */
static xg_index find_functions(xg_map *map, const char *wanted) {
  xg_index ids = {0};
  for (int exact = 1; exact >= 0 && !ids.count; exact--)
    for (xg_map_function *each = map->functions; each < map->functions + map->function_count;
         each++)
      if (!each->dormant && each->part <= XG_RAMP && xg_map_name(map, each) &&
          (exact ? is_exactly(each, wanted) : xg_is_called(each, wanted)))
        xg_index_add(&ids, each->id, true);
  return ids;
}

static void note_gaps(const placing *job, xg_notes *notes) {
  const xg_probe_spec *spec = job->spec;
  if (job->failed)
    xg_note(notes, "%s: %u of the %u copies or namesakes of %s give no value: %s", spec->option,
            job->failed, job->failed + job->placed, spec->function, xg_error_message(job->problem));
  if (job->inlined)
    xg_note(notes,
            "%s: %s is also inlined in %s, whose calls are not seen; mark it "
            "__attribute__((noinline))",
            spec->option, spec->function, xg_human_counted(job->inlined, "place").text);
}

static void place_spec(placing *job, xg_notes *notes) {
  xg_index ids = find_functions(job->image->member.object->map, job->spec->function);
  XG_EACH_SITE(site, job->image->sites) {
    if (!site->id || site->twin || !xg_site_is_entry(site) || !xg_index_find(&ids, site->id))
      continue;
    xg_error *error = place_at(job, site);
    *(error ? &job->failed : &job->placed) += 1;
    job->problem = job->problem ? job->problem : g_steal_pointer(&error);
    xg_error_free(error);
  }
  xg_index_clear(&ids);
  job->spec->was_placed |= job->placed > 0;
  if (job->placed)
    note_gaps(job, notes);
  else if (job->problem && job->spec->module)
    xg_note(notes, "%s: %s", job->spec->option, xg_error_message(job->problem));
  xg_error **kept = &job->probes->problems[job->spec - xg_spec_at(job->probes->specs, 0)];
  *kept = *kept ? *kept : g_steal_pointer(&job->problem);
  xg_error_free(job->problem);
}

static bool has_probe(const xg_probes *probes, const xg_probe_spec *spec) {
  for (const xg_placed_probe *each = probes->all; each < probes->all + probes->count; each++)
    if (each->spec == spec && each->works)
      return true;
  return false;
}

/* The program's own function hides a system library's of that name. */
void xg_place_probes(xg_probes *probes, const xg_image *image, xg_functions *functions,
                     xg_arena *arena, xg_notes *notes) {
  const xg_object *object = image->member.object;
  XG_EACH_SPEC(spec, probes->specs) {
    if (spec->module
            ? g_str_has_prefix(object->map->module, spec->module)
            : !(object->library_code &&
                (has_probe(probes, spec) || probes->problems[spec - xg_spec_at(probes->specs, 0)])))
      place_spec(&(placing){.probes = probes,
                            .image = image,
                            .functions = functions,
                            .arena = arena,
                            .spec = spec},
                 notes);
  }
}

static xg_error *fail_unknown(const xg_functions *functions, const char *wanted) {
  const char *last_part = strrchr(wanted, ':') ? strrchr(wanted, ':') + 1 : wanted;
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  bool inlined = false;
  for (guint i = 0; i < functions->members->len; i++) {
    xg_map *map = xg_member_at(functions, i)->object->map;
    if (xg_member_at(functions, i)->object->library_code)
      continue;
    inlined = inlined || xg_was_inlined(map->binary, last_part);
    for (xg_map_function *each = map->functions; each < map->functions + map->function_count;
         each++)
      if (xg_map_name(map, each) && each->symbol)
        g_ptr_array_add(names, g_strdup(each->name));
  }
  char *hint = xg_did_you_mean(wanted, (const char **)names->pdata, names->len);
  for (guint i = 0; !*hint && i < names->len; i++) {
    char *whole = names->pdata[i];
    names->pdata[i] = xg_text_shorten(whole, 60);
    g_free(whole);
  }
  char *list = xg_list_names(names);
  xg_error *error =
      inlined ? xg_fail_usage("the compiler has inlined %s everywhere; choose its caller, or mark "
                              "it __attribute__((noinline))",
                              wanted)
      : *hint ? xg_fail_usage("the program has no function '%s'%s", wanted, hint)
              : xg_fail_usage("the program has no function '%s'; it has %s. For one that is loaded "
                              "later, write FILE!%s",
                              wanted, list, wanted);
  g_free(list);
  g_free(hint);
  g_ptr_array_unref(names);
  return error;
}

xg_error *xg_check_probes(xg_probes *probes, const xg_functions *functions, bool may_be_elsewhere) {
  XG_EACH_SPEC(spec, probes->specs) {
    xg_error **problem = &probes->problems[spec - xg_spec_at(probes->specs, 0)];
    if (!has_probe(probes, spec) && (*problem || !(may_be_elsewhere || spec->module)))
      return xg_error_wrap(*problem ? g_steal_pointer(problem)
                                    : fail_unknown(functions, spec->function),
                           "%s", spec->option);
  }
  return NULL;
}
