#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/recording.h"
#include "program/footprint.h"
#include "report/program/program_fields.h"

namespace etinspect {

/// A footprint, with what a report shows beside it.
struct FootprintItem {
  const Program* program = nullptr;
  std::shared_ptr<const Footprint> footprint;
  std::optional<MeasuredMemory> measured;

  static void declare(Fields<FootprintItem>& fields);
};

struct ModuleHeapItem : ModuleHeap {
  std::uint64_t heap_bytes = 0;

  static void declare(Fields<ModuleHeapItem>& fields);
};

/// The heap, what was measured, and the files.
std::vector<Line> footprint_lead(const FootprintItem& item);
/// What the figure assumes, and what it leaves out.
std::vector<Line> footprint_notes(const Footprint& footprint);
/// Largest first.
Table heap_part_table(const Footprint& footprint);
Table module_heap_table(std::vector<ModuleHeapItem> items, std::size_t top);

}  // namespace etinspect
