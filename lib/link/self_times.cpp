#include "link/self_times.h"

#include <fmt/format.h>

namespace etinspect {

void settle_times(Block& block, Warnings& warnings) {
  for (Row& row : block.rows) {
    Ticks ticks = 0;
    std::uint64_t calls = 0;
    for (const Run* run : block.runs) {
      ticks += row.column->ticks[run->row];
      calls += row.column->calls_in(run->row);
    }
    row.total_ticks = static_cast<double>(ticks);
    row.total_calls = static_cast<double>(calls);
  }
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
    // Children that outlast their parent leave the sums: first only the application's own spans, which
    // usually wrap instructions that are counted already, and if that is not enough, all.
    for (const bool only_spans : {true, false}) {
      if (self_ticks() >= 0) break;
      for (const std::size_t child : row.children)
        block.rows[child].summed &= only_spans && block.rows[child].kind != Kind::kOther;
      warnings.add(
          warning::kOverlappingEvents,
          fmt::format("the events inside {} add up to more than it took, so they overlap or use another "
                      "clock (see --backend-unit); they are left out of the sums",
                      row.event->name));
    }
    row.self_ticks = self_ticks();
  }
}

}  // namespace etinspect
