#include "record/sites/plan/survey.h"

#include "support/containers/array.h"
#include "symbols/binary/binary.h"
#include "symbols/binary/elf_file.h"

enum { REGION_BLOCK_BYTES = 128 };

typedef struct {
  xg_survey *survey;
  xg_x86_decoder *decoder;
  uint64_t lowest, highest; /* of all that is loaded */
} reading;

xg_x86_code xg_survey_bytes(const xg_survey *survey, uint64_t address) {
  return xg_x86_code_at((const xg_x86_code *)(void *)survey->segments->data, survey->segments->len,
                        address);
}

static void list_segments(reading *job) {
  size_t size;
  const uint8_t *bytes = (const uint8_t *)elf_rawfile(job->survey->elf, &size);
  GElf_Phdr part;
  for (int i = 0; bytes && gelf_getphdr(job->survey->elf, i, &part); i++) {
    if (part.p_type != PT_LOAD || part.p_offset > size || part.p_filesz > size - part.p_offset)
      continue;
    const xg_x86_code segment = {bytes + part.p_offset, part.p_filesz, part.p_vaddr};
    g_array_append_val(job->survey->segments, segment);
    job->lowest = MIN(job->lowest, part.p_vaddr);
    job->highest = MAX(job->highest, part.p_vaddr + part.p_filesz);
  }
}

static int compare_code(const void *a, const void *b) {
  return XG_COMPARE(((const xg_x86_code *)a)->address, ((const xg_x86_code *)b)->address);
}

/* An array of xg_x86_code, in order and without the linkage tables. */
static GArray *list_sections(const xg_survey *survey) {
  GArray *sections = g_array_new(FALSE, FALSE, sizeof(xg_x86_code));
  GElf_Shdr header;
  for (Elf_Scn *each = NULL;
       (each = xg_elf_next_section(survey->elf, each, SHT_PROGBITS, &header));) {
    xg_x86_code code = xg_code_from(survey->code, header.sh_addr);
    code.size = MIN(code.size, header.sh_size);
    if ((header.sh_flags & SHF_EXECINSTR) && code.size && code.address + code.size < INT32_MAX &&
        !xg_code_is_linkage(survey->code, code.address))
      g_array_append_val(sections, code);
  }
  g_array_sort(sections, compare_code);
  return sections;
}

static void mention(reading *job, uint64_t address, bool is_read) {
  if (address >= job->lowest && address < job->highest && address < UINT32_MAX)
    g_array_append_vals(job->survey->mentions,
                        &(xg_mention){job->survey->count, (uint32_t)address, is_read}, 1);
}

/* `walk` is NULL outside the regions. */
static void decode_run(reading *job, xg_x86_code code, xg_frame_walk *walk) {
  while (code.size) {
    xg_x86_instruction room;
    const xg_x86_instruction *found = xg_x86_decode_again(job->decoder, code, &room);
    if (found->slot)
      mention(job, found->slot, !(found->traits & XG_X86_LOADS_ADDRESS));
    if (job->survey->is_absolute) {
      mention(job, found->immediate, false);
      mention(job, found->displacement, false);
    }
    const uint16_t marks = !walk                                  ? XG_IS_OUTSIDE | XG_IS_FIXED
                           : xg_frame_is_bare(walk, code.address) ? XG_IS_BARE
                                                                  : 0;
    job->survey->instructions[job->survey->count++] =
        (xg_instruction){.at = (uint32_t)code.address,
                         .target = (uint32_t)found->target,
                         .traits = found->traits,
                         .marks = marks | (found->traits & XG_X86_IMMOVABLE ? XG_IS_FIXED : 0),
                         .size = found->size,
                         .kind = found->kind,
                         .field_size = found->field_size};
    code = (xg_x86_code){code.bytes + found->size, code.size - found->size,
                         code.address + found->size};
  }
}

static xg_x86_code up_to(xg_x86_code code, uint64_t end) {
  code.size = MIN(code.size, end - code.address);
  return code;
}

static void add_region(reading *job, const xg_unwind_entry *entry, xg_x86_code code) {
  xg_region region = {.entry = *entry, .first = job->survey->count};
  xg_frame_walk walk = xg_frame_walk_begin(entry);
  xg_frame_is_bare(&walk, entry->start);
  region.flags = walk.is_outermost        ? XG_FRAGMENT_OUTERMOST | XG_FRAGMENT_UNDRAWN
                 : entry->is_signal_frame ? XG_FRAGMENT_UNDRAWN
                                          : 0;
  decode_run(job, up_to(code, entry->end), &walk);
  region.end = job->survey->count;
  g_array_append_val(job->survey->regions, region);
}

static void read_section(reading *job, xg_x86_code code, const GArray *entries, guint *next) {
  const uint64_t start = code.address, end = code.address + code.size;
  GArray *regions = job->survey->regions;
  for (; *next < entries->len; ++*next) {
    const xg_unwind_entry *entry = &g_array_index(entries, xg_unwind_entry, *next);
    if (entry->start >= end)
      break;
    if (entry->start < start || entry->end > end || entry->start == entry->end)
      continue;
    if (entry->start < code.address) {
      xg_region *last = &g_array_index(regions, xg_region, regions->len - 1);
      if (entry->start != last->entry.start || entry->end != last->entry.end)
        xg_refuse_region(last, XG_REFUSED_ENTERED_MIDWAY);
      continue;
    }
    decode_run(job, up_to(code, entry->start), NULL);
    code = xg_x86_skip(code, entry->start - code.address);
    add_region(job, entry, code);
    code = xg_x86_skip(code, entry->end - entry->start);
  }
  decode_run(job, code, NULL);
}

static void find_empty_parts(xg_survey *survey, const GArray *entries) {
  xg_index by_order = {0};
  for (guint i = 0; i < entries->len; i++) {
    const xg_unwind_entry *entry = &g_array_index(entries, xg_unwind_entry, i);
    if (entry->start == entry->end)
      xg_index_find_or_add(&by_order, entry->order, entry->start);
  }
  XG_EACH_REGION(region, survey) {
    region->leader = region;
    region->nowhere = xg_index_find(&by_order, region->entry.order + 1);
  }
  xg_index_clear(&by_order);
}

static void index_blocks(xg_survey *survey) {
  survey->blocks = g_new(uint32_t, (survey->high - survey->low) / XG_BLOCK_BYTES + 1);
  for (uint32_t i = 1, block = 0; block <= (survey->high - survey->low) / XG_BLOCK_BYTES; block++) {
    while (survey->instructions[i].at < survey->low + block * XG_BLOCK_BYTES)
      i++;
    survey->blocks[block] = i;
  }
  const uint32_t count = (survey->high - survey->low) / REGION_BLOCK_BYTES + 1;
  survey->region_blocks = g_new(uint32_t, count);
  for (uint32_t i = 0, block = 0; block < count; block++) {
    while (i < survey->regions->len && g_array_index(survey->regions, xg_region, i).entry.end <=
                                           survey->low + block * REGION_BLOCK_BYTES)
      i++;
    survey->region_blocks[block] = i;
  }
}

/* An event's sled is a jump over the code that logs it. */
static void fix_sleds(xg_survey *survey) {
  for (size_t i = 0; i < survey->map->sled_count; i++) {
    const uint64_t start = survey->map->sleds[i].address;
    uint32_t index = xg_instruction_at(survey, start);
    const uint64_t end = MAX(start + XG_SLED_BYTES, survey->instructions[index].target);
    for (; index && survey->instructions[index].at < end; index++)
      survey->instructions[index].marks |= XG_IS_FIXED | XG_IS_REACHED;
  }
}

/* There is room for one in each byte, of which only what is used takes memory. */
static void make_room(xg_survey *survey, GArray *sections) {
  size_t most = 2;
  for (guint i = 0; i < sections->len; i++)
    most += g_array_index(sections, xg_x86_code, i).size;
  if (!(survey->instructions = g_try_new(xg_instruction, most))) {
    g_array_set_size(sections, 0);
    survey->instructions = g_new(xg_instruction, most = 2);
  }
  xg_use_huge_pages(survey->instructions, most * sizeof *survey->instructions);
  survey->instructions[survey->count++] = (xg_instruction){.marks = XG_IS_FIXED};
}

bool xg_survey_begin(xg_survey *survey, const xg_map *map) {
  GElf_Ehdr file;
  Elf *elf = xg_binary_elf(map->binary);
  *survey = (xg_survey){.map = map,
                        .elf = elf,
                        .code = xg_binary_code(map->binary),
                        .is_absolute = gelf_getehdr(elf, &file) && file.e_type == ET_EXEC,
                        .segments = g_array_new(FALSE, FALSE, sizeof(xg_x86_code)),
                        .regions = g_array_new(FALSE, FALSE, sizeof(xg_region)),
                        .mentions = g_array_new(FALSE, FALSE, sizeof(xg_mention)),
                        .edges = g_array_new(FALSE, FALSE, sizeof(xg_start_edge)),
                        .plan = xg_plan_create()};
  reading job = {survey, xg_x86_decoder_create(), UINT64_MAX, 0};
  list_segments(&job);
  GArray *sections = list_sections(survey), *entries = xg_read_unwind_entries(elf);
  make_room(survey, sections);
  for (guint i = 0, next = 0; i < sections->len; i++) {
    const xg_x86_code section = g_array_index(sections, xg_x86_code, i);
    if (section.address < survey->high)
      continue;
    survey->low = survey->high ? survey->low : (uint32_t)section.address;
    survey->high = (uint32_t)(section.address + section.size);
    read_section(&job, section, entries, &next);
  }
  survey->instructions[survey->count] =
      (xg_instruction){.at = UINT32_MAX, .marks = XG_IS_FIXED | XG_IS_OUTSIDE};
  g_free(job.decoder);
  find_empty_parts(survey, entries);
  index_blocks(survey);
  fix_sleds(survey);
  g_array_unref(entries);
  g_array_unref(sections);
  return survey->high > survey->low;
}

void xg_survey_clear(xg_survey *survey) {
  g_array_unref(survey->segments);
  g_array_unref(survey->regions);
  g_array_unref(survey->mentions);
  g_array_unref(survey->edges);
  xg_index_clear(&survey->table_slots);
  xg_plan_unref(survey->plan);
  g_free(survey->instructions);
  g_free(survey->blocks);
  g_free(survey->region_blocks);
}

uint32_t xg_instruction_over(const xg_survey *survey, uint64_t address) {
  if (address < survey->low || address >= survey->high)
    return 0;
  uint32_t index = survey->blocks[(address - survey->low) / XG_BLOCK_BYTES];
  while (survey->instructions[index].at <= address)
    index++;
  const xg_instruction *found = &survey->instructions[--index];
  return address - found->at < found->size ? index : 0;
}

uint32_t xg_instruction_at(const xg_survey *survey, uint64_t address) {
  const uint32_t index = xg_instruction_over(survey, address);
  return survey->instructions[index].at == address ? index : 0;
}

xg_region *xg_region_at(const xg_survey *survey, uint64_t address) {
  if (address < survey->low || address >= survey->high || !survey->regions->len)
    return NULL;
  xg_region *const all = &g_array_index(survey->regions, xg_region, 0);
  uint32_t i = survey->region_blocks[(address - survey->low) / REGION_BLOCK_BYTES];
  while (i < survey->regions->len && all[i].entry.end <= address)
    i++;
  return i < survey->regions->len && all[i].entry.start <= address ? &all[i] : NULL;
}

uint32_t xg_past_end_branch(const xg_survey *survey, const xg_region *region, uint32_t index) {
  return index + (survey->instructions[index].kind == XG_X86_END_BRANCH && index + 1 < region->end);
}

xg_region *xg_leader_of(xg_region *region) {
  while (region->leader != region)
    region = region->leader = region->leader->leader;
  return region;
}

void xg_join_regions(xg_region *a, xg_region *b) {
  xg_leader_of(b)->leader = xg_leader_of(a);
}

void xg_refuse_region(xg_region *region, xg_refusal reason) {
  if (region && !region->refusal)
    region->refusal = reason;
}
