#include "link/nest/self_times.h"

#include <fmt/format.h>

#include "base/diagnostic_kinds.h"
#include "base/lists.h"
#include "base/parallel.h"

namespace etinspect {

void settle_times(Block& block, Diagnostics& diagnostics) {
  const std::vector<std::uint32_t> positions = mapped(block.runs, &Run::row);
  parallel_for(
      block.rows.size(), worker_count(block.rows.size() * positions.size(), 50 * kSamplesWorthAThread),
      [&](std::size_t i) {
        Row& row = block.rows[i];
        const Column& column = *row.column;
        row.total_ticks =
            static_cast<double>(sum_of(positions, [&](std::size_t run) { return column.ticks[run]; }));
        row.total_calls =
            column.calls.empty()
                ? static_cast<double>(positions.size())
                : sum_of(positions, [&](std::size_t run) -> double { return column.calls_in(run); });
      });
  for (Row& row : block.rows) {
    row.summed &= row.parent ? block.rows[*row.parent].summed : block.kind != BlockKind::kFailedInference;
    if (!row.summed) continue;
    if (!row.parent) block.total_ticks += row.total_ticks;
    const auto self_ticks = [&] {
      double ticks = row.total_ticks;
      for (const std::size_t child : row.children)
        ticks -= block.rows[child].summed ? block.rows[child].total_ticks : 0;
      return ticks;
    };
    // If the children take longer than their parent, some must be left out of the sums. The application's own
    // spans go first, since they usually wrap instructions that are already counted. If that is not enough,
    // all go.
    for (const bool only_spans : {true, false}) {
      if (self_ticks() >= 0) break;
      for (const std::size_t child : row.children)
        block.rows[child].summed &= only_spans && block.rows[child].kind != Kind::kOther;
      diagnostics.add(
          coded("overlapping-events"),
          fmt::format("the events inside {} add up to more than it took, so they overlap or use another "
                      "clock (see --backend-unit); they are left out of the sums",
                      row.event->name));
    }
    row.self_ticks = self_ticks();
  }
}

}  // namespace etinspect
