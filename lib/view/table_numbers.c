#include "view/table_numbers.h"

#include <math.h>

int xg_metric_decimals(const xg_table *table, const xg_table_row *row) {
  double largest = 0;
  for (size_t run = 0; run < table->run_count; run++)
    largest = fmax(largest, fabs(row->values[run]));
  if (g_str_has_suffix(row->name, "(%)") && largest < 1e3)
    return 2;
  if (largest == 0)
    return 0;
  if (largest < 1e-3 || largest >= 1e15)
    return XG_SCIENTIFIC;
  return CLAMP(3 - (int)floor(log10(largest)), 0, XG_MAX_DECIMALS);
}

bool xg_table_is_timed(const xg_table *table) {
  return g_strcmp0(table->unit, "seconds") == 0;
}
