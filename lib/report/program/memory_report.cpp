#include "report/program/memory_report.h"

#include "report/program/memory_plan_report.h"

namespace etinspect {
namespace {

struct AllocatorItem {
  const AllocatorUse* use = nullptr;

  static void declare(Fields<AllocatorItem>& fields) {
    fields.add("allocator", [](auto& item) { return item.use->name; })
        .searched()
        .add("allocations", [](auto& item) { return item.use->allocations; })
        .add("unit", [](auto&) { return Unit::kBytes; })
        .add("bytes", [](auto& item) { return bytes_amount(item.use->bytes); })
        .add("largest", [](auto& item) { return bytes_amount(item.use->largest); })
        .add("runs", "How many runs allocated from it", [](auto& item) { return item.use->runs; })
        .add("most_in_a_run", [](auto& item) { return bytes_amount(item.use->most_in_a_run); });
  }
};

Section allocator_section(const std::vector<AllocatorUse>& uses) {
  if (uses.empty()) {
    return {.lead = {{{"No allocations were tracked."}}},
            .notes = {note("The runtime tracks none by itself; an application calls the tracer's "
                           "track_allocator and track_allocation.")}};
  }
  TableOf table(items_of<AllocatorItem>(uses));
  for (const char* field : {"allocator", "allocations", "bytes"}) table.show(field);
  table.bar(2, [](auto& item) { return static_cast<double>(item.use->bytes); });
  table.show("largest");
  table.show("most_in_a_run", {"most in a run", 1});
  return {{}, table, {note("Sums over all loads and runs. Frees are not logged, so these are not peaks.")}};
}

struct ByteCountItem : ByteCounts::value_type {
  static void declare(Fields<ByteCountItem>& fields) {
    fields.add<&ByteCountItem::first>("name").searched().add(
        "bytes", [](auto& item) { return bytes_amount(item.second); });
  }
};

Section counter_section(const ByteCounts& counters) {
  TableOf table(items_of<ByteCountItem>(counters));
  table.show("name", {"printed in the log"});
  table.show("bytes");
  return {{}, table};
}

std::vector<Section> memory_sections(const MemoryUse& use, std::optional<MemoryBy> by, bool is_flat) {
  std::vector<Section> sections;
  if (by != MemoryBy::kAllocator) sections = plan_sections(use, by || is_flat);
  if (by == MemoryBy::kTensor) return sections;
  if (!use.counters.empty()) sections.push_back(counter_section(use.counters));
  if (use.allocators && (!use.allocators->empty() || sections.empty()))
    sections.push_back(allocator_section(*use.allocators));
  if (use.allocators && use.allocators->empty() && !use.program.program)
    sections.back().notes.push_back(note("--pte model.pte shows the planned memory."));
  if (sections.empty())
    sections.push_back({.lead = {{{"No method has instructions, so no memory is planned."}}}});
  return sections;
}

struct MemoryHead {
  const MemoryUse* use = nullptr;

  static void declare(Fields<MemoryHead>& fields) {
    fields
        .add("plans", "One per method of the program; none without a program",
             [](auto& head) { return plan_items(*head.use); })
        .add("counters", "The byte counts that a console log printed; of several sessions, the largest",
             [](auto& head) { return head.use->counters; });
  }
};

}  // namespace

Report memory_report(const MemoryUse& use, std::optional<MemoryBy> by, const ReportOptions& options) {
  const bool lists_tensors = by ? by == MemoryBy::kTensor : use.program.program && !use.allocators;
  Report report{.command = "memory",
                .warnings = use.warnings,
                .head = std::vector{MemoryHead{&use}},
                .sections = [&use, by, options] { return memory_sections(use, by, options.flat); }};
  report.rows = [&use, lists_tensors]() -> Sheet {
    if (lists_tensors) return planned_items(use);
    return use.allocators ? items_of<AllocatorItem>(*use.allocators) : std::vector<AllocatorItem>();
  };
  if (use.program.program) report.page = [&use](Json& page) { add_memory_page(page, use); };
  return report;
}

std::vector<ReportSchema> memory_schemas() {
  return {report_schema<MemoryHead, AllocatorItem>("memory", "memory"),
          report_schema<MemoryHead, PlannedItem>("memory-by-tensor", "memory")};
}

}  // namespace etinspect
