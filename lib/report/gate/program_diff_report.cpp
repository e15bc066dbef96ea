#include "report/gate/program_diff_report.h"

#include <fmt/format.h>
#include <algorithm>
#include <span>
#include <tuple>

#include "base/text.h"
#include "model/type_text.h"
#include "report/fields.h"
#include "report/gate/verdict_lines.h"

namespace etinspect {
namespace {

struct CallsItem {
  const ProgramChange* of = nullptr;
  Unit unit = of->unit;

  [[nodiscard]] const Comparison& times() const { return of->figures; }

  static void declare(Fields<CallsItem>& fields) {
    fields.add("method", [](auto& item) { return item.of->method; })
        .add("key", "An operator or a backend, whose calls are counted",
             [](auto& item) { return item.of->measure; })
        .searched()
        .add("status", "matched, added or removed", [](auto& item) { return item.times().status(); })
        .include(change_fields);
  }
};

struct LayerSideItem {
  const Layer* of = nullptr;

  static void declare(Fields<LayerSideItem>& fields) {
    fields.add("dtype", "Of its weight; null if it has none", [](auto& item) { return item.of->dtype; })
        .add("shape", "Of its weight, in the backend's layout",
             [](auto& item) { return item.of->dtype ? std::optional(item.of->shape) : std::nullopt; })
        .add("backend", "Null outside a delegate", [](auto& item) { return item.of->backend; })
        .add("bytes", "Of its weight", [](auto& item) { return item.of->bytes; })
        .add("macs", [](auto& item) { return item.of->macs; });
  }
};

std::optional<LayerSideItem> layer_side_item(const std::optional<Layer>& layer) {
  return layer ? std::optional(LayerSideItem{&*layer}) : std::nullopt;
}

struct PlacementItem {
  const PlacementChange* of = nullptr;

  static void declare(Fields<PlacementItem>& fields) {
    fields.add("method", [](auto& item) { return item.of->method; })
        .add("message", [](auto& item) { return item.of->description; })
        .add("pass", "False, or null if its cost is unknown",
             [](auto& item) { return has_passed(item.of->outcome); });
  }
};

struct ProgramDiffHead {
  const ProgramDiff* diff = nullptr;
  std::optional<double> threshold;

  static void declare(Fields<ProgramDiffHead>& fields) {
    fields.add<&ProgramDiffHead::threshold>("threshold", "Null without a gate")
        .add("pass", "Null without a gate, or if it could not decide",
             [](auto& head) {
               return head.threshold ? has_passed(head.diff->outcome(*head.threshold)) : std::nullopt;
             })
        .add("totals", [](auto& head) { return items_of<ProgramTotalItem>(head.diff->totals); })
        .add("layers", "Those whose weight, backend or MACs differ",
             [](auto& head) { return items_of<ChangedLayerItem>(head.diff->layers); })
        .add("placements",
             "Layers that left their delegate or changed their backend; with any, a gate does not pass",
             [](auto& head) { return items_of<PlacementItem>(head.diff->placements); });
  }
};

std::string total_title(const ProgramChange& total) {
  return total.measure + (total.method ? " of " + *total.method : "");
}
std::string total_text(const ProgramChange& total) { return from_to(total.figures, total.unit, {}); }

/// False for a figure that neither side has, and for float MACs where all MACs are float.
bool is_worth_a_line(const ProgramDiff& diff, const ProgramChange& total) {
  if (!total.figures.base && !total.figures.changed) return false;
  if (total.measure != "float_macs" || &total == diff.totals.data()) return true;
  // The total before `float_macs` is the same method's `macs` or `known_macs`.
  const Comparison& all_macs = (&total - 1)->figures;
  return all_macs.base != total.figures.base || all_macs.changed != total.figures.changed;
}

std::string changed_layer_name(const ChangedLayer& changed) {
  const Layer& layer = changed.latest();
  return layer.module.value_or("").empty() ? fmt::format("{} (layer {})", layer.kind, changed.position + 1)
                                           : *layer.module + " " + layer.kind;
}

std::string weight_text(const Layer& layer) {
  return layer.dtype ? tensor_text(*layer.dtype, {layer.shape.begin(), layer.shape.end()}) : "no weight";
}

/// "int8[8,3] → float32[8,3], XnnpackBackend → not delegated"
std::string layer_change_text(const ChangedLayer& layer) {
  if (!layer.base || !layer.changed)
    return fmt::format("{}: {}", layer.base ? "removed" : "added", weight_text(layer.latest()));
  std::vector<std::string> parts;
  const auto add_if_changed = [&](auto text_of) {
    const std::string was = text_of(*layer.base);
    const std::string now = text_of(*layer.changed);
    if (was != now) parts.push_back(was + " → " + now);
  };
  add_if_changed([](const Layer& side) { return side.backend.value_or("not delegated"); });
  // Between backends, a weight that only has another layout is the same weight.
  if (layer.base->backend == layer.changed->backend || layer.base->bytes != layer.changed->bytes)
    add_if_changed(weight_text);
  add_if_changed([](const Layer& side) {
    return side.macs ? with_thousands(static_cast<double>(*side.macs)) + " MACs"
                     : std::string("unknown MACs");
  });
  return join(parts, ", ");
}

/// Layers that left a delegate or were turned into float come first, and then those that gained most MACs.
std::vector<const ChangedLayer*> costliest_first(const std::vector<ChangedLayer>& layers) {
  std::vector<const ChangedLayer*> sorted = pointers_to(layers);
  std::ranges::stable_sort(sorted, std::greater(), [](const ChangedLayer* layer) {
    const auto macs = [](const std::optional<Layer>& side) {
      return side ? static_cast<double>(side->macs.value_or(0)) : 0;
    };
    const bool is_retyped = layer->base && layer->changed && layer->base->dtype != layer->changed->dtype;
    return std::tuple(layer->has_left_delegate(), is_retyped ? macs(layer->changed) : 0,
                      macs(layer->changed) - macs(layer->base));
  });
  return sorted;
}

std::vector<Line> changed_layer_lines(const std::vector<const ChangedLayer*>& layers, std::size_t shown) {
  std::vector<Line> lines;
  for (const ChangedLayer* layer : std::span(layers).first(std::min(shown, layers.size()))) {
    lines.push_back(fact_line(lines.empty() ? "layers" : "",
                              {{{changed_layer_name(*layer), Style::kBold}}, {{layer_change_text(*layer)}}}));
  }
  if (layers.size() > shown)
    lines.push_back(
        fact_line("", {note(counted(layers.size() - shown, "more layer") + "; --json lists all")}));
  return lines;
}

std::vector<Section> program_diff_sections(const ProgramDiff& diff, std::optional<double> threshold) {
  Section totals;
  std::size_t width = 0;
  for (const ProgramChange& total : diff.totals) width = std::max(width, total_title(total).size());
  const auto add_line = [&](const std::string& title, const std::vector<Line>& facts) {
    totals.lead.push_back(fact_line(fmt::format("{:<{}}", title, width + 1), facts));
  };
  for (const ProgramChange& total : diff.totals) {
    if (!is_worth_a_line(diff, total)) continue;
    std::vector<Line> facts = {
        {{total_text(total), total.figures.delta() == 0 ? Style::kDim : Style::kBold}}};
    const Outcome outcome = threshold ? total.outcome(*threshold) : Outcome::kPassed;
    if (outcome == Outcome::kFailed) facts.push_back({{"FAIL", Style::kBad}});
    if (outcome == Outcome::kUndecided)
      facts.push_back(caution(total.figures.change() ? "undecided: the base's delegate cannot be read"
                                                     : "undecided: only one build has it"));
    if (threshold && !total.exemption.empty() &&
        (!total.figures.change() || total.figures.change() > threshold))
      facts.push_back(note("not gated: " + total.exemption));
    if (!total.uncounted_backends.empty())
      facts.push_back(note("without the memory of " + join(total.uncounted_backends, " and ")));
    add_line(total_title(total), facts);
  }
  for (const PlacementChange& placement : diff.placements) {
    std::vector<Line> facts = {{{placement.description}}};
    if (threshold)
      facts.push_back(placement.outcome == Outcome::kFailed ? Line{{"FAIL", Style::kBad}}
                                                            : caution("undecided"));
    add_line("placement in " + placement.method, facts);
  }
  constexpr std::size_t kShownLayers = 10;
  Section section{changed_layer_lines(costliest_first(diff.layers), kShownLayers)};
  std::vector<CallsItem> items = items_of<CallsItem>(diff.calls);
  std::erase_if(items, [](const CallsItem& item) { return item.times().delta() == 0; });
  if (diff.has_macs_in_loop) {
    section.notes.push_back(
        note("A loop counts as one iteration, so only dumps can show that it got longer."));
  } else if (items.empty() && diff.layers.empty()) {
    section.notes.push_back(
        note("No layer differs, and both call the same operators and backends equally often."));
  }
  constexpr std::size_t kShown = 20;
  TableOf table(std::move(items), kShown);
  table.show("delta", {"calls"});
  for (const char* field : {"base", "new", "key"}) table.show(field);
  table.show("method", aside(1));
  section.table = table;
  return {totals, section};
}

}  // namespace

void ProgramTotalItem::declare(Fields<ProgramTotalItem>& fields) {
  fields
      .add("measure",
           "file_bytes, external_bytes, total_bytes, planned_bytes, partitions, kernel_calls, macs, "
           "known_macs, float_macs or heap_bytes",
           [](auto& item) { return item.of->measure; })
      .add("method", [](auto& item) { return item.of->method; })
      .include(change_fields);
}

void ChangedLayerItem::declare(Fields<ChangedLayerItem>& fields) {
  fields.add("method", [](auto& item) { return item.of->method; })
      .add("module", "Null without an ETRecord", [](auto& item) { return item.of->latest().module; })
      .add("op", [](auto& item) { return item.of->latest().op; })
      .add("base", "Null for a layer that was added",
           [](auto& item) { return layer_side_item(item.of->base); })
      .add("new", "Null for a layer that was removed",
           [](auto& item) { return layer_side_item(item.of->changed); });
}

std::vector<Line> program_change_lines(const ProgramDiff& diff,
                                       const std::optional<std::string>& first_module) {
  constexpr std::size_t kShownLayers = 3;
  std::vector<const ChangedLayer*> layers = costliest_first(diff.layers);
  std::stable_partition(layers.begin(), layers.end(), [&](const ChangedLayer* layer) {
    return first_module && layer->latest().module == first_module;
  });
  std::vector<Line> lines;
  for (const ProgramChange& total : diff.totals) {
    if (total.figures.delta() != 0 && is_worth_a_line(diff, total))
      lines.push_back(
          fact_line(lines.empty() ? "program" : "", {{{total_title(total) + " " + total_text(total)}}}));
  }
  append(lines, changed_layer_lines(layers, kShownLayers));
  return lines;
}

Report program_diff_report(const ProgramDiff& diff, std::optional<double> threshold) {
  Report report{.command = "diff",
                .head = std::vector{ProgramDiffHead{&diff, threshold}},
                .rows = [&diff] { return items_of<CallsItem>(diff.calls); },
                .sections = [&diff, threshold] { return program_diff_sections(diff, threshold); }};
  const std::optional<bool> passed = has_passed(diff.outcome(threshold.value_or(0)));
  report.title = !threshold ? "Program: what changed"
                 : !passed  ? "Program: undecided"
                 : *passed  ? "Program: no regression"
                            : "Program: regression";
  for (const ProgramChange& total : diff.totals)
    report.tests.push_back(
        {total_title(total), threshold ? total.outcome(*threshold) : Outcome::kPassed, total_text(total)});
  for (const PlacementChange& placement : diff.placements)
    report.tests.push_back({"placement in " + placement.method,
                            threshold ? placement.outcome : Outcome::kPassed, placement.description});
  return report;
}

ReportSchema program_diff_schema() {
  return report_schema<ProgramDiffHead, CallsItem>("diff-programs", "diff");
}

}  // namespace etinspect
