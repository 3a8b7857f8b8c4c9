/* Finds every way in which control can come to an instruction, but for jump tables. A window may
 * hold an instruction only if all of them can be led to its trampoline. */
#include "record/sites/plan/survey.h"

#include "support/bytes.h"
#include "symbols/binary/elf_file.h"

enum { RELR_SECTION = 19, WORD = sizeof(uint64_t) };

void xg_add_source(xg_survey *survey, uint32_t target, uint32_t source) {
  xg_instruction *to = &survey->instructions[target], *from = &survey->instructions[source];
  to->marks |= XG_IS_REACHED | (from->marks & XG_IS_FIXED ? XG_IS_PINNED : 0);
  from->target = to->at;
  if (from->marks & XG_IS_FIXED)
    return;
  from->next_source = to->first_source;
  to->first_source = source;
}

static bool is_start(const xg_survey *survey, const xg_region *region, uint32_t index) {
  return index == region->first || index == xg_past_end_branch(survey, region, region->first);
}

static void add_edge(xg_survey *survey, xg_start_edge edge) {
  g_array_append_val(survey->edges, edge);
}

void xg_add_arrival(xg_survey *survey, xg_region *source, xg_region *target, uint32_t index) {
  if (is_start(survey, target, index)) {
    add_edge(survey, (xg_start_edge){0, XG_BY_TABLE, source, target});
    return;
  }
  survey->instructions[index].marks |= XG_IS_PINNED | XG_IS_REACHED;
  xg_join_regions(source, target);
}

bool xg_may_belong(xg_region *region, xg_region *other) {
  return xg_leader_of(region) == xg_leader_of(other) ||
         (other->entry.order == region->entry.order + 1 &&
          other->entry.start < region->entry.start);
}

bool xg_is_nowhere(const xg_region *region, uint64_t address) {
  return address == region->entry.end || address == region->nowhere;
}

/* Code without unwind tables may be data, so what it seems to do only makes us more careful. */
static void follow_stranger(xg_survey *survey, const xg_instruction *branch) {
  const uint32_t index = xg_instruction_at(survey, branch->target);
  xg_region *target = index ? xg_region_at(survey, branch->target) : NULL;
  if (target && is_start(survey, target, index))
    target->flags |= XG_FRAGMENT_TAKEN;
  else if (index)
    survey->instructions[index].marks |= XG_IS_PINNED;
}

/* So glibc spares a program with one thread the cost of an atomic instruction. */
static bool skips_lock(const xg_survey *survey, uint32_t index, uint64_t target) {
  const xg_instruction *locked = &survey->instructions[index];
  return target == locked->at + 1U && locked->kind == XG_X86_OTHER &&
         xg_x86_decode(xg_code_from(survey->code, target)).size + 1 == locked->size;
}

static void follow_branch(xg_survey *survey, xg_region *region, uint32_t from) {
  const xg_instruction *branch = &survey->instructions[from];
  const uint32_t index = xg_instruction_over(survey, branch->target);
  const bool is_near = branch->target >= region->entry.start && branch->target < region->entry.end;
  xg_region *target = is_near ? region : index ? xg_region_at(survey, branch->target) : NULL;
  const bool is_call = branch->kind == XG_X86_CALL;
  if (!target) {
    survey->instructions[index].marks |= XG_IS_PINNED;
  } else if (is_near && !is_call && skips_lock(survey, index, branch->target)) {
    survey->instructions[index].marks |= XG_IS_FIXED;
  } else if (survey->instructions[index].at != branch->target ||
             (is_call && !is_start(survey, target, index))) {
    xg_refuse_region(target, XG_REFUSED_ENTERED_MIDWAY);
    if (!is_call)
      xg_join_regions(region, target);
  } else if (is_call) {
    target->flags |= XG_FRAGMENT_CALLED;
  } else if (!is_start(survey, target, index)) {
    xg_add_source(survey, index, from);
    xg_join_regions(region, target);
  } else if (is_near || (branch->marks & XG_IS_BARE) || !xg_is_nowhere(region, branch->target)) {
    add_edge(survey, (xg_start_edge){from, XG_BY_BRANCH, region, target});
  }
}

/* A call, a system call or a trap at the end never returns. */
static void follow_end(xg_survey *survey, xg_region *region) {
  const xg_instruction *all = survey->instructions;
  uint32_t last = region->end - 1, next = region->end;
  while (last > region->first && (all[last].traits & XG_X86_PADS))
    if (all[last--].traits & XG_X86_IMMOVABLE)
      return;
  while ((all[next].marks & XG_IS_OUTSIDE) && all[next].traits == XG_X86_PADS)
    next++;
  xg_region *target = all[next].at == all[next - 1].at + all[next - 1].size
                          ? xg_region_at(survey, all[next].at)
                          : NULL;
  if (!(all[last].traits & (XG_X86_STOPS | XG_X86_IMMOVABLE)) && all[last].kind != XG_X86_CALL &&
      target)
    add_edge(survey, (xg_start_edge){last, XG_BY_FALLING, region, target});
}

/* If the frame is gone at the next instruction, the call never returns. */
static void follow_return(xg_instruction *call) {
  if ((call[1].marks & XG_IS_BARE) && !(call->marks & XG_IS_BARE) && call[1].kind == XG_X86_RETURN)
    call->traits |= XG_X86_STOPS;
  else
    call[1].marks |= XG_IS_PINNED;
}

void xg_follow_branches(xg_survey *survey) {
  for (uint32_t i = 1; i < survey->count; i++)
    if ((survey->instructions[i].marks & XG_IS_OUTSIDE) && survey->instructions[i].target)
      follow_stranger(survey, &survey->instructions[i]);
  XG_EACH_REGION(region, survey) {
    for (uint32_t i = region->first; i < region->end; i++) {
      xg_instruction *each = &survey->instructions[i];
      if (each->target)
        follow_branch(survey, region, i);
      else if (each->kind == XG_X86_JUMP)
        region->flags |= XG_FRAGMENT_JUMPS_INDIRECTLY;
      if (each->kind == XG_X86_CALL && i + 1 < region->end)
        follow_return(each);
      if (each->kind == XG_X86_INVALID)
        xg_refuse_region(region, XG_REFUSED_UNDECODABLE);
    }
    follow_end(survey, region);
  }
}

typedef struct {
  xg_survey *survey;
  xg_region *region;
} thrower;

static void add_landing_pad(void *context, uint64_t start, uint64_t end, uint64_t pad) {
  const thrower *from = context;
  xg_survey *survey = from->survey;
  for (uint32_t i = xg_instruction_over(survey, start); i && survey->instructions[i].at < end; i++)
    survey->instructions[i].marks |= XG_IS_IN_TRY;
  const uint32_t index = xg_instruction_at(survey, pad);
  xg_region *target = index ? xg_region_at(survey, pad) : NULL;
  if (!target) {
    if (!xg_is_nowhere(from->region, pad))
      xg_refuse_region(from->region, XG_REFUSED_UNKNOWN_FLOW);
    return;
  }
  if (target != from->region && index == target->first && xg_is_nowhere(from->region, pad))
    return;
  xg_add_arrival(survey, from->region, target, index);
  survey->instructions[xg_past_end_branch(survey, target, index)].actions |= XG_MOVE_LANDING;
}

void xg_follow_exceptions(xg_survey *survey) {
  XG_EACH_REGION(region, survey) {
    if (region->entry.call_sites)
      xg_visit_landing_pads(&region->entry, xg_survey_bytes(survey, region->entry.call_sites),
                            add_landing_pad, &(thrower){survey, region});
  }
}

static void take_address(xg_survey *survey, uint64_t address) {
  const uint32_t index = xg_instruction_over(survey, address);
  if (!index)
    return;
  xg_instruction *found = &survey->instructions[index];
  xg_region *region = found->at == address ? xg_region_at(survey, address) : NULL;
  if (region && is_start(survey, region, index)) {
    region->flags |= XG_FRAGMENT_TAKEN;
  } else if (region) {
    region->flags |= XG_FRAGMENT_HAS_LABELS;
    found->marks |= XG_IS_PINNED | XG_IS_LABEL;
  } else if (found->marks & XG_IS_OUTSIDE) {
    found->marks |= XG_IS_PINNED;
  }
}

/* The kernel restarts such a sequence only while it runs at its own address. */
static void fix_restartable(xg_survey *survey, uint64_t start, xg_x86_code length) {
  const uint64_t end = start + (length.size >= WORD ? xg_load64(length.bytes, false) : 0);
  for (uint32_t i = xg_instruction_at(survey, start);
       i && i < survey->count && survey->instructions[i].at < end; i++)
    survey->instructions[i].marks |= XG_IS_FIXED;
}

typedef struct {
  xg_survey *survey;
  GElf_Shdr restartable; /* the section of struct rseq_cs */
} data_search;

static void take_pointer(const data_search *search, uint64_t slot, uint64_t address) {
  enum { DESCRIPTOR_BYTES = 32, START_AT = 8 };
  xg_survey *survey = search->survey;
  if (address < survey->low || address >= survey->high || xg_index_find(&survey->table_slots, slot))
    return;
  take_address(survey, address);
  const uint64_t offset = slot - search->restartable.sh_addr;
  if (offset < search->restartable.sh_size && offset % DESCRIPTOR_BYTES == START_AT)
    fix_restartable(survey, address, xg_survey_bytes(survey, slot + WORD));
}

static void take_word(const data_search *search, uint64_t slot) {
  const xg_x86_code word = xg_survey_bytes(search->survey, slot);
  if (word.size >= WORD)
    take_pointer(search, slot, xg_load64(word.bytes, false));
}

/* Each word is an address, or else a bitmap of the 63 words that follow. */
static void search_packed_relocations(const data_search *search, xg_x86_code words) {
  for (uint64_t next = 0; words.size >= WORD; words = xg_x86_skip(words, WORD)) {
    uint64_t word = xg_load64(words.bytes, false);
    const bool is_bitmap = word & 1;
    if (!is_bitmap)
      take_word(search, word);
    for (uint64_t slot = next; is_bitmap && (word >>= 1); slot += WORD)
      if (word & 1)
        take_word(search, slot);
    next = is_bitmap ? next + 63 * WORD : word + WORD;
  }
}

static void search_section(const data_search *search, Elf_Scn *section, const GElf_Shdr *header) {
  xg_x86_code bytes = xg_survey_bytes(search->survey, header->sh_addr);
  bytes.size = MIN(bytes.size, header->sh_size);
  GElf_Rela entry;
  Elf_Data *relocations = header->sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
  for (int i = 0; relocations && gelf_getrela(relocations, i, &entry); i++)
    if (!GELF_R_SYM(entry.r_info))
      take_pointer(search, entry.r_offset, (uint64_t)entry.r_addend);
  if (header->sh_type == RELR_SECTION)
    search_packed_relocations(search, bytes);
  const bool holds_pointers = header->sh_type == SHT_PROGBITS ||
                              header->sh_type == SHT_INIT_ARRAY ||
                              header->sh_type == SHT_FINI_ARRAY;
  if (search->survey->is_absolute && holds_pointers && !(header->sh_flags & SHF_EXECINSTR))
    for (bytes = xg_x86_skip(bytes, -bytes.address % WORD); bytes.size >= WORD;
         bytes = xg_x86_skip(bytes, WORD))
      take_pointer(search, bytes.address, xg_load64(bytes.bytes, false));
}

static void follow_mention(xg_survey *survey, const xg_mention *mention) {
  const uint32_t index = xg_instruction_over(survey, mention->address);
  const xg_instruction *from = &survey->instructions[mention->from];
  /* The large code model finds its tables from the address of the instruction that loads it. */
  if (!index || mention->address == from->at)
    return;
  take_address(survey, mention->address);
  if (mention->is_read && !(from->marks & XG_IS_OUTSIDE))
    xg_refuse_region(xg_region_at(survey, mention->address), XG_REFUSED_UNKNOWN_FLOW);
}

void xg_follow_addresses(xg_survey *survey) {
  for (guint i = 0; i < survey->mentions->len; i++)
    follow_mention(survey, &g_array_index(survey->mentions, xg_mention, i));
  data_search search = {.survey = survey};
  if (!xg_elf_section_named(survey->elf, "__rseq_cs", &search.restartable))
    search.restartable.sh_size = 0;
  GElf_Shdr header;
  for (Elf_Scn *each = NULL; (each = elf_nextscn(survey->elf, each));)
    if (gelf_getshdr(each, &header) && (header.sh_flags & SHF_ALLOC))
      search_section(&search, each, &header);
}
