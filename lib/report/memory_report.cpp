#include "report/memory_report.h"

namespace etinspect {
namespace {

struct AllocatorItem {
  const AllocatorUse* use = nullptr;

  static const Fields<AllocatorItem>& fields() {
    static const auto kFields =
        Fields<AllocatorItem>()
            .add("allocator", "", [](auto& item) { return item.use->name; })
            .searched()
            .add("allocations", "", [](auto& item) { return item.use->allocations; })
            .add("unit", "", [](auto&) { return Unit::kBytes; })
            .add("bytes", "", [](auto& item) { return bytes_amount(item.use->bytes); })
            .add("largest", "", [](auto& item) { return bytes_amount(item.use->largest); })
            .add("runs", "How many runs allocated from it", [](auto& item) { return item.use->runs; })
            .add("most_in_a_run", "", [](auto& item) { return bytes_amount(item.use->most_in_a_run); });
    return kFields;
  }
};

std::vector<Section> memory_sections(const std::vector<AllocatorUse>& uses) {
  if (uses.empty()) {
    return {{.lead = {{{"No allocations were tracked."}}},
             .notes = {note("The runtime tracks none by itself; an application calls the tracer's "
                            "track_allocator and track_allocation.")}}};
  }
  TableOf table(items_of<AllocatorItem>(uses));
  for (const char* field : {"allocator", "allocations", "bytes"}) table.show(field);
  table.bar(2, [](auto& item) { return static_cast<double>(item.use->bytes); });
  table.show("largest");
  table.show("most_in_a_run", {"most in a run", 1});
  return {{{}, table, {note("Sums over all loads and runs. Frees are not logged, so these are not peaks.")}}};
}

}  // namespace

Report memory_report(const Profile& profile, const std::vector<AllocatorUse>& uses) {
  return {.command = "memory",
          .warnings = profile.warnings,
          .rows = [&uses] { return items_of<AllocatorItem>(uses); },
          .sections = [&uses] { return memory_sections(uses); }};
}

ReportSchema memory_schema() { return report_schema("memory", "memory", {}, AllocatorItem::fields().all()); }

}  // namespace etinspect
