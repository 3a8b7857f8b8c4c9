/* Finds the tables that switches and computed gotos jump by. Nothing says where one is or ends, so
 * every address that a function mentions is tried in each layout, for as long as the entries lead
 * to its instructions. An entry too many only pins an instruction in vain. */
#include "record/sites/plan/survey.h"

#include "support/bytes.h"

enum { MOST_BASES = 8 };

typedef struct {
  xg_survey *survey;
  uint8_t *mentioned; /* a bit for each word of four bytes, up to `highest` */
  uint64_t highest;
  xg_region *region;
} search;

typedef struct {
  size_t width;
  uint64_t base; /* that the entries are added to */
} layout;

static uint64_t entry_of(xg_x86_code table, layout form) {
  return form.base + (form.width == sizeof(uint64_t)
                          ? xg_load64(table.bytes, false)
                          : (uint64_t)(int32_t)xg_load32(table.bytes, false));
}

static bool is_mentioned(const search *job, uint64_t address) {
  return address <= job->highest && job->mentioned[address / 32] & 1 << address / 4 % 8;
}

static bool may_be_cold_part(const search *job, xg_region *other) {
  return xg_may_belong(job->region, other) || (other->flags & XG_FRAGMENT_COLD) ||
         !(job->survey->instructions[other->first].marks & XG_IS_BARE);
}

/* The table most likely ends at the next address that the code mentions. That may also be the
 * biased address of a neighbouring array, so the entries beyond it are pinned too. */
static bool read_table(search *job, xg_x86_code table, layout form) {
  xg_survey *survey = job->survey;
  xg_region *region = job->region;
  const uint64_t start = table.address;
  bool found = false, beyond = false, leads_to_start = false;
  for (; table.size >= form.width; table = xg_x86_skip(table, form.width)) {
    const uint64_t address = entry_of(table, form);
    const uint32_t index = xg_instruction_at(survey, address);
    if (!index && !xg_is_nowhere(region, address))
      break;
    beyond |= table.address != start && is_mentioned(job, table.address);
    xg_region *target = xg_region_at(survey, address);
    if (xg_is_nowhere(region, address) || address == region->entry.start) {
      leads_to_start |= !beyond && address == region->entry.start;
    } else if (!target || !may_be_cold_part(job, target)) {
      if (!found || beyond || !form.base)
        break;
      survey->instructions[index].marks |= XG_IS_PINNED;
    } else if (beyond) {
      survey->instructions[index].marks |= XG_IS_PINNED | XG_IS_REACHED;
    } else if (found || xg_may_belong(region, target) || index == target->first) {
      found = true;
      xg_add_arrival(survey, region, target, index);
      if (!form.base)
        xg_index_find_or_add(&survey->table_slots, table.address, true);
    } else {
      break;
    }
  }
  if (found && leads_to_start)
    xg_add_arrival(survey, region, region, region->first);
  return found;
}

static void search_region(search *job, const xg_mention *first, const xg_mention *end) {
  xg_survey *survey = job->survey;
  xg_region *region = job->region;
  layout forms[3 + MOST_BASES] = {{sizeof(int32_t), 0}, {sizeof(int64_t), 0}};
  size_t count = 2;
  if (survey->is_absolute)
    forms[count++] = (layout){sizeof(uint64_t), 0};
  for (const xg_mention *each = first; each < end && count < G_N_ELEMENTS(forms); each++)
    if (each->address > region->entry.start && each->address < region->entry.end &&
        each->address != forms[count - 1].base &&
        each->address != survey->instructions[each->from].at &&
        xg_instruction_at(survey, each->address))
      forms[count++] = (layout){sizeof(int32_t), each->address};
  for (const xg_mention *each = first; each < end; each++) {
    const xg_x86_code table = xg_survey_bytes(survey, each->address);
    forms[0].base = forms[1].base = each->address;
    for (size_t i = 0; !each->is_read && i < count; i++) {
      if (!read_table(job, table, forms[i]))
        continue;
      region->flags |= XG_FRAGMENT_HAS_TABLE;
      survey->instructions[each->from].marks |= XG_IS_SWITCH;
    }
  }
}

void xg_follow_jump_tables(xg_survey *survey) {
  search job = {.survey = survey};
  const xg_mention *next = (const xg_mention *)(void *)survey->mentions->data;
  if (!survey->mentions->len)
    return;
  const xg_mention *const end = next + survey->mentions->len;
  for (const xg_mention *each = next; each < end; each++)
    job.highest = MAX(job.highest, each->address);
  job.mentioned = g_malloc0(job.highest / 32 + 1);
  for (const xg_mention *each = next; each < end; each++)
    job.mentioned[each->address / 32] |= 1 << each->address / 4 % 8;
  XG_EACH_REGION(region, survey) {
    while (next < end && next->from < region->first)
      next++;
    const xg_mention *first = next;
    while (next < end && next->from < region->end)
      next++;
    job.region = region;
    search_region(&job, first, next);
  }
  g_free(job.mentioned);
}
