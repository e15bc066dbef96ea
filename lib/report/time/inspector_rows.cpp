#include "report/time/inspector_rows.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "load/etdump/timings_loader.h"

namespace etinspect {
namespace {

/// For each row, the start of its first occurrence in each run.
std::vector<std::vector<std::string>> start_times(const Timings& timings, const Block& block) {
  const auto row_of = block.rows_by_event();
  std::vector<std::vector<std::string>> starts(block.rows.size());
  revisit_runs(timings, block.runs, [&](std::size_t run, const RunLog& log) {
    for (const Occurrence& occurrence : log.occurrences) {
      std::vector<std::string>& of_row = starts[row_of.at(occurrence.event)];
      if (of_row.size() == run) of_row.push_back(std::to_string(occurrence.start));
    }
  });
  return starts;
}

struct InspectorItem {
  std::size_t index = 0;
  const Block* block = nullptr;
  const Row* row = nullptr;
  Summary times;
  /// Null if the row's unit is not the one in the column headings, as with NPU cycles. Its times are then
  /// left empty.
  std::optional<Scale> scale;
  std::string starts;

  template <auto kStatistic>
  [[nodiscard]] std::optional<Amount> time() const {
    return scale ? std::optional(amount(times.*kStatistic, *scale)) : std::nullopt;
  }

  [[nodiscard]] std::string op_types() const {
    std::vector<std::string> ops;
    for (const Node* node : row->location.nodes) ops.push_back("'" + node->op + "'");
    return "[" + join(ops, ", ") + "]";
  }

  static void declare(Fields<InspectorItem>& fields) {
    fields.add<&InspectorItem::index>("")
        .add("event_block_name", [](auto& item) { return item.block->name; })
        .add("event_name", [](auto& item) { return item.row->event->name; })
        .add<&InspectorItem::time<&Summary::p10>>("p10")
        .add<&InspectorItem::time<&Summary::p50>>("p50")
        .add<&InspectorItem::time<&Summary::p90>>("p90")
        .add<&InspectorItem::time<&Summary::mean>>("avg")
        .add<&InspectorItem::time<&Summary::min>>("min")
        .add<&InspectorItem::time<&Summary::max>>("max")
        .add<&InspectorItem::op_types>("op_types")
        .add("is_delegated_op",
             [](auto& item) {
               return std::string_view(item.row->event->naming == Naming::kName ? "False" : "True");
             })
        .add("delegate_backend_name", [](auto& item) { return item.row->location.backend; })
        .add<&InspectorItem::starts>("start_time");
  }
};

}  // namespace

Selected inspector_rows(const Overview& overview) {
  std::vector<InspectorItem> items;
  for (const Block& block : overview.profile.blocks) {
    const auto starts = start_times(*overview.profile.timings, block);
    auto as_logged = pointers_to(block.rows, [](const Row& row) { return row.kind != Kind::kOperator; });
    std::ranges::sort(as_logged, {}, &Row::column);
    for (const Row* row : as_logged) {
      const Scale scale = measure_of(*row).scale(overview.scale);
      items.push_back({items.size(), &block, row, summarize(block.ticks_per_run(*row)),
                       scale.unit == overview.scale.unit ? std::optional(scale) : std::nullopt,
                       "[" + join(starts[row - block.rows.data()], ", ") + "]"});
    }
  }
  Selected selected = select_rows(std::move(items), {}, {});
  for (Selected::Column& column : selected.columns) {
    const bool is_time = column.field->total != nullptr;
    if (is_time) column.name += " (" + std::string(name_of(overview.scale.unit)) + ")";
  }
  return selected;
}

}  // namespace etinspect
