#include "report/inspector_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "load/etdump/timings_loader.h"
#include "profile/statistics.h"
#include "report/fields.h"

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

}  // namespace

Rows inspector_rows(const Overview& overview) {
  const std::string_view unit = name_of(overview.scale().unit);
  Rows rows;
  for (const Block& block : overview.profile().blocks) {
    const auto starts = start_times(*overview.profile().timings, block);
    std::vector<const Row*> as_logged;
    for (const Row& row : block.rows) {
      if (row.kind != Kind::kOperator) as_logged.push_back(&row);
    }
    std::ranges::sort(as_logged, {}, &Row::column);
    for (const Row* row : as_logged) {
      const Summary times = summarize(block.ticks_per_run(*row));
      const Scale scale = scale_of(*row, overview.scale());
      Fields fields;
      fields.add("", rows.size()).add("event_block_name", block.name).add("event_name", row->event->name);
      for (const auto& [name, value] : {std::pair{"p10", times.p10},
                                        {"p50", times.p50},
                                        {"p90", times.p90},
                                        {"avg", times.mean},
                                        {"min", times.min},
                                        {"max", times.max}}) {
        // The heading states the unit, so a figure in another has no place under it.
        const bool has_that_unit = scale.unit == overview.scale().unit;
        fields.number(fmt::format("{} ({})", name, unit),
                      has_that_unit ? std::optional(scale(value)) : std::nullopt);
      }
      std::vector<std::string> ops;
      for (const Node* node : row->symbol.nodes) ops.push_back("'" + node->op + "'");
      rows.push_back(fields.add("op_types", "[" + join(ops, ", ") + "]")
                         .add("is_delegated_op", row->event->naming == Naming::kName ? "False" : "True")
                         .maybe("delegate_backend_name", row->backend)
                         .add("start_time", "[" + join(starts[row - block.rows.data()], ", ") + "]")
                         .done());
    }
  }
  return rows;
}

}  // namespace etinspect
