#include "report/program/footprint_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/text.h"
#include "program/file_parts.h"

namespace etinspect {
namespace {

struct HeapPartItem : HeapPart {
  std::uint64_t heap_bytes = 0;

  static void declare(Fields<HeapPartItem>& fields) {
    fields
        .add("method", "Null for a part that the methods share",
             [](auto& item) {
               return item.method != nullptr ? std::optional(item.method->name) : std::nullopt;
             })
        .add("kind", "planned, delegate weights, delegate indirection, delegate workspace or runtime",
             [](auto& item) { return item.kind; })
        .add("bytes", [](auto& item) { return bytes_amount(item.bytes); })
        .add("estimated", "False where the program states the figure",
             [](auto& item) { return item.is_estimated; })
        .add("share", "Of the heap", [](auto& item) { return share_of(item.bytes, item.heap_bytes); });
  }
};

std::vector<HeapPartItem> heap_part_items(const Footprint& footprint) {
  const std::uint64_t heap = footprint.heap_bytes();
  return mapped(footprint.parts, [&](const HeapPart& part) { return HeapPartItem{part, heap}; });
}

struct MeasuredItem : MeasuredMemory {
  static void declare(Fields<MeasuredItem>& fields) {
    fields.add("heap_bytes", "After one call of each method", [](auto& item) { return item.heap_bytes; })
        .add("peak_rss_bytes", "With the pages of the files and of the runtime's code",
             [](auto& item) { return item.peak_rss_bytes; });
  }
};

Line measured_line(const MeasuredMemory& measured) {
  std::vector<Line> facts;
  if (measured.heap_bytes) facts.push_back({{size_text(*measured.heap_bytes), Style::kBold}, {" of heap"}});
  if (measured.peak_rss_bytes)
    facts.push_back({{size_text(*measured.peak_rss_bytes) + " of peak resident memory"}});
  facts.push_back({{"by the recorder", Style::kDim}});
  return fact_line("measured", facts);
}

}  // namespace

void FootprintItem::declare(Fields<FootprintItem>& fields) {
  fields
      .add("heap_bytes", "In use after loading the methods and running each once: the sum of `parts`",
           [](auto& item) { return item.footprint->heap_bytes(); })
      .add("parts", [](auto& item) { return heap_part_items(*item.footprint); })
      .add("file_bytes", "The program and its .ptd files, which are mapped or read on top of that",
           [](auto& item) { return total_bytes(*item.program); })
      .add("unknown", "The backends whose own memory is not counted; with any, `heap_bytes` is a lower bound",
           [](auto& item) { return item.footprint->unknown; })
      .add("measured", "From a recording's folder, less what the process had before it loaded the program",
           [](auto& item) {
             return item.measured ? std::optional(MeasuredItem{*item.measured}) : std::nullopt;
           });
}

void ModuleHeapItem::declare(Fields<ModuleHeapItem>& fields) {
  fields
      .add("key", "A module. What no module owns is under its kind, in parentheses",
           [](auto& item) { return item.key; })
      .searched()
      .add("bytes", [](auto& item) { return bytes_amount(item.bytes); })
      .add("share", "Of the heap", [](auto& item) { return share_of(item.bytes, item.heap_bytes); })
      .add("weight_bytes", "Its weights as a delegate packs them",
           [](auto& item) { return bytes_amount(item.weight_bytes); })
      .add("indirection_bytes", "A delegate's pointers for its sliding windows",
           [](auto& item) { return bytes_amount(item.indirection_bytes); })
      .add("state_bytes", "Its mutable buffers, such as a KV cache",
           [](auto& item) { return bytes_amount(item.state_bytes); });
}

std::vector<Line> footprint_lead(const FootprintItem& item) {
  const Footprint& footprint = *item.footprint;
  const std::string heap = fmt::format("{} {}", footprint.unknown.empty() ? "about" : "at least",
                                       size_text(footprint.heap_bytes()));
  std::vector<Line> lines = {
      fact_line("heap", {{{heap, Style::kBold}, {" to load each method and run it once"}}})};
  if (item.measured) lines.push_back(measured_line(*item.measured));
  lines.push_back(fact_line("files", {{{size_text(total_bytes(*item.program)) + " more, mapped or read"}}}));
  return lines;
}

std::vector<Line> footprint_notes(const Footprint& footprint) {
  std::vector<Line> notes;
  if (!footprint.unknown.empty())
    notes.push_back(
        caution(fmt::format("Not counted: what {} allocates for itself, so the heap is a lower bound. "
                            "Measure it on the device.",
                            join(footprint.unknown, " or "))));
  notes.push_back(note(footprint.blobs.empty() ? "For mapped files, and dynamic shapes at their bounds."
                                               : "For a default build: mapped files, one thread, one shared "
                                                 "workspace, dynamic shapes at their bounds and "
                                                 "no weight cache. The Android and Apple presets turn that "
                                                 "cache on, which packs equal weights once."));
  return notes;
}

Table heap_part_table(const Footprint& footprint) {
  constexpr std::size_t kShown = 12;
  std::vector<HeapPartItem> items = heap_part_items(footprint);
  std::ranges::stable_sort(items, std::greater(), [](const HeapPartItem& item) { return item.bytes; });
  TableOf table(std::move(items), kShown);
  table.show("share", {.summed = true});
  table.bar(2, [](auto& item) { return static_cast<double>(item.bytes); });
  table.show("bytes", {.summed = true});
  table.show("kind", {"part of the heap"});
  table.compose({"method", 0, Fit::kCutEnd}, [](const HeapPartItem& item) {
    return item.method != nullptr ? Text{item.method->name} : Text{"(shared)", Style::kDim};
  });
  table.compose({"", 1, Fit::kWhole, Style::kDim},
                [](const HeapPartItem& item) { return Text{item.is_estimated ? "estimated" : "exact"}; });
  return table;
}

Table module_heap_table(std::vector<ModuleHeapItem> items, std::size_t top) {
  TableOf table(std::move(items), top);
  table.show("share", {.summed = true});
  table.bar(4, [](auto& item) { return static_cast<double>(item.bytes); });
  table.show("bytes", {.summed = true});
  const auto show_part = [&](const char* heading, std::uint64_t ModuleHeap::*part) {
    table.compose({heading, 2}, [part](const ModuleHeapItem& item) {
      return Text{item.*part > 0 ? size_text(item.*part) : ""};
    });
  };
  show_part("weights", &ModuleHeap::weight_bytes);
  show_part("indirection", &ModuleHeap::indirection_bytes);
  show_part("state", &ModuleHeap::state_bytes);
  table.compose(module_look(), [](const ModuleHeapItem& item) {
    return item.key.starts_with('(') ? Text{item.key, Style::kDim} : module_cell(item.key);
  });
  return table;
}

}  // namespace etinspect
