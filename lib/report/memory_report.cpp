#include "report/memory_report.h"

#include "report/display.h"
#include "report/fields.h"

namespace etinspect {
namespace {

Rows memory_rows(const std::vector<AllocatorUse>& uses) {
  Rows rows;
  for (const AllocatorUse& use : uses) {
    rows.push_back(Fields()
                       .add("allocator", use.name)
                       .add("allocations", use.allocations)
                       .unit(Unit::kBytes)
                       .add("bytes", use.bytes)
                       .add("largest", use.largest)
                       .add("runs", use.runs)
                       .add("most_in_a_run", use.most_in_a_run)
                       .done());
  }
  return rows;
}

std::vector<Section> memory_sections(const std::vector<AllocatorUse>& uses) {
  if (uses.empty()) {
    return {{.lead = {{{"No allocations were tracked."}}},
             .notes = {note("The runtime tracks none by itself; an application calls the tracer's "
                            "track_allocator and track_allocation.")}}};
  }
  const Figures figures;
  Table table{{}, memory_rows(uses)};
  table.columns = {field_column("allocator", "allocator", Fit::kCutEnd),
                   number_column("allocations", "allocations"),
                   figures.column("bytes", "bytes"),
                   bar_column(table.rows, "bytes", 2),
                   figures.column("largest", "largest"),
                   figures.column("most in a run", "most_in_a_run", 1)};
  return {{{}, table, {note("Sums over all loads and runs. Frees are not logged, so these are not peaks.")}}};
}

}  // namespace

Report memory_report(const Profile& profile, const std::vector<AllocatorUse>& uses) {
  return {
      .command = "memory",
      .warnings = profile.warnings,
      .rows = [&uses] { return memory_rows(uses); },
      .fields_when_empty = {"allocator", "allocations", "unit", "bytes", "largest", "runs", "most_in_a_run"},
      .sections = [&uses] { return memory_sections(uses); },
  };
}

}  // namespace etinspect
