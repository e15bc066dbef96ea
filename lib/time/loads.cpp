#include "time/loads.h"

#include <algorithm>
#include <set>

namespace etinspect {
namespace {

std::vector<LoadEvent> events_of(const Block& block, const RunLog& log) {
  const auto row_of = block.rows_by_event();
  std::vector<std::size_t> rows;
  std::vector<LoadEvent> logged;
  std::vector<std::size_t> seen(block.rows.size());
  for (const Occurrence& occurrence : log.occurrences) {
    const Row& row = block.rows[rows.emplace_back(row_of.at(occurrence.event))];
    const auto ticks = static_cast<double>(occurrence.ticks);
    logged.push_back({&row, 0, seen[rows.back()]++, ticks, row.summed ? std::optional(ticks) : std::nullopt,
                      occurrence.metadata});
  }
  const std::vector<std::optional<std::size_t>> parents = enclosing_occurrences(block, rows);
  std::vector<std::vector<std::size_t>> children(logged.size());
  std::vector<std::size_t> pending;
  for (std::size_t i = logged.size(); i-- > 0;) {
    (parents[i] ? children[*parents[i]] : pending).push_back(i);
    if (!parents[i] || !logged[i].self) continue;
    std::optional<double>& outer = logged[*parents[i]].self;
    if (outer) outer = std::max(*outer - logged[i].ticks, 0.0);
  }
  std::vector<LoadEvent> events;
  while (!pending.empty()) {
    const std::size_t next = pending.back();
    pending.pop_back();
    if (parents[next]) logged[next].depth = logged[*parents[next]].depth + 1;
    events.push_back(logged[next]);
    pending.insert(pending.end(), children[next].begin(), children[next].end());
  }
  return events;
}

}  // namespace

std::vector<std::optional<std::size_t>> enclosing_occurrences(const Block& block,
                                                              const std::vector<std::size_t>& rows) {
  // An event is logged when it ends, so its parent is the next occurrence of the parent's row. The backward
  // pass finds that. The forward pass handles a backend that logs a total before its parts.
  std::vector<std::optional<std::size_t>> parents(rows.size());
  std::vector<std::optional<std::size_t>> nearest(block.rows.size());
  std::vector<std::optional<std::size_t>> first(block.rows.size());
  for (std::size_t i = rows.size(); i-- > 0;) first[rows[i]] = i;
  for (const bool backward : {true, false}) {
    for (std::size_t step = 0; step < rows.size(); ++step) {
      const std::size_t i = backward ? rows.size() - 1 - step : step;
      const std::optional<std::size_t> parent = block.rows[rows[i]].parent;
      if (parent && (backward || !parents[i] || first[*parent] < first[rows[i]]))
        parents[i] = nearest[*parent];
      nearest[rows[i]] = i;
    }
  }
  return parents;
}

std::vector<Load> analyze_loads(const Profile& timed) {
  const Profile& profile = timed.with_loads();
  std::vector<Load> loads;
  const std::vector<SelectedRun> runs = profile.runs_of(BlockKind::kLoad);
  profile.revisit(runs, [&](std::size_t i, const RunLog& log) {
    loads.push_back({runs[i], events_of(profile.blocks[runs[i].block], log)});
  });
  return loads;
}

std::vector<double> cold_inference_times(const Profile& profile, const Group& group) {
  if (!profile.cold) return {};
  std::vector<double> times;
  std::set<std::uint32_t> dumps;
  for (const SelectedRun& run : profile.cold->runs_of(BlockKind::kInference)) {
    const Block& block = profile.cold->blocks[run.block];
    if (block.method == group.method && block.phase == group.phase && dumps.insert(run.run->dump).second)
      times.push_back(profile.cold->duration(run).value_or(0));
  }
  return times;
}

}  // namespace etinspect
