#include "report/program/memory_report.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "program/state.h"
#include "report/program/footprint_report.h"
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

/// The footprint of the methods in `use.plans`, which --method may have narrowed. Null without a program.
std::optional<FootprintItem> footprint_item(const MemoryUse& use, const MeasuredMemory& measured) {
  const Program* program = use.program.program.get();
  if (program == nullptr) return std::nullopt;
  const auto runs = [](const ProgramMethod& method) { return !method.plan.instructions.empty(); };
  if (std::cmp_less(use.plans.size(), std::ranges::count_if(program->methods, runs))) {
    // The recorder measured all the methods, so its figures do not belong beside these.
    return FootprintItem{program, std::make_shared<const Footprint>(
                                      footprint_of(*program, mapped(use.plans, &MemoryPlan::method)))};
  }
  FootprintItem item{program, std::make_shared<const Footprint>(footprint_of(*program))};
  if (measured.heap_bytes || measured.peak_rss_bytes) item.measured = measured;
  return item;
}

struct MemoryHead {
  const MemoryUse* use = nullptr;
  MemoryRequest request;
  std::optional<FootprintItem> heap;

  [[nodiscard]] std::vector<ModuleHeapItem> modules() const {
    if (!heap) return {};
    const std::uint64_t total = heap->footprint->heap_bytes();
    return mapped(heap_by_module(use->program, *heap->footprint, use->plans, request.modules),
                  [&](const ModuleHeap& module) {
                    return ModuleHeapItem{module, total};
                  });
  }

  static void declare(Fields<MemoryHead>& fields) {
    fields
        .add("plans", "One per method of the program; none without a program",
             [](auto& head) { return plan_items(*head.use); })
        .add("counters", "The byte counts that a console log printed; of several sessions, the largest",
             [](auto& head) { return head.use->counters; })
        .add("footprint", "All that loading and running the program takes; null without a program",
             [](auto& head) { return head.heap; });
  }
};

/// The heap by part, and with an ETRecord by module. `is_flat` means that the user sorts or filters the
/// tensor rows, and these extra tables are then left out.
std::vector<Section> heap_sections(const MemoryHead& head, const FootprintItem& heap, bool is_flat) {
  constexpr std::size_t kModulesShown = 5;
  constexpr std::size_t kShownByModule = 25;
  std::vector<Section> sections = {{.lead = footprint_lead(heap)}};
  if (head.request.by == MemoryBy::kModule) {
    sections.front().table = module_heap_table(head.modules(), kShownByModule);
  } else if (!is_flat) {
    sections.front().table = heap_part_table(*heap.footprint);
    std::vector<ModuleHeapItem> modules;
    if (head.use->program.record) modules = head.modules();
    std::erase_if(modules, [](const ModuleHeapItem& item) { return item.key.starts_with('('); });
    if (!modules.empty()) sections.push_back({{}, module_heap_table(std::move(modules), kModulesShown)});
  }
  sections.back().notes = footprint_notes(*heap.footprint);
  return sections;
}

std::vector<Section> memory_sections(const MemoryHead& head, bool is_flat) {
  const MemoryUse& use = *head.use;
  const std::optional<MemoryBy> by = head.request.by;
  std::vector<Section> sections;
  if (head.heap && (by ? by == MemoryBy::kModule : !use.plans.empty()))
    sections = heap_sections(head, *head.heap, is_flat);
  if (by == MemoryBy::kModule) return sections;
  if (by != MemoryBy::kAllocator) append(sections, plan_sections(use, by || is_flat));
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

}  // namespace

Report memory_report(const MemoryUse& use, const MemoryRequest& request, const ReportOptions& options) {
  const MemoryHead head{&use, request, footprint_item(use, request.measured)};
  const MemoryBy by =
      request.by.value_or(use.program.program && !use.allocators ? MemoryBy::kTensor : MemoryBy::kAllocator);
  Report report{.command = "memory",
                .diagnostics = use.diagnostics,
                .head = std::vector{head},
                .sections = [head, options] { return memory_sections(head, options.flat); }};
  report.rows = [&use, head, by]() -> Sheet {
    if (by == MemoryBy::kTensor) return planned_items(use);
    if (by == MemoryBy::kModule) return head.modules();
    return use.allocators ? items_of<AllocatorItem>(*use.allocators) : std::vector<AllocatorItem>();
  };
  if (!head.heap) return report;
  report.page = [&use, head](Json& page) {
    add_memory_page(page, use, plain_lines(footprint_notes(*head.heap->footprint)));
    if (use.program.record) page["modules"] = field_type::json_of(head.modules(), {});
  };
  // A dump's notes are about its times, so the table shows only the program's.
  Diagnostics on_state;
  note_shared_state(*use.program.program, on_state);
  report.diagnostics.add_all(on_state);
  report.sections = [head, options, notes = note_lines(on_state)] {
    std::vector<Section> sections = memory_sections(head, options.flat);
    append(sections.back().notes, notes);
    return sections;
  };
  return report;
}

std::vector<ReportSchema> memory_schemas() {
  return {report_schema<MemoryHead, AllocatorItem>("memory", "memory"),
          report_schema<MemoryHead, PlannedItem>("memory-by-tensor", "memory"),
          report_schema<MemoryHead, ModuleHeapItem>("memory-by-module", "memory")};
}

}  // namespace etinspect
