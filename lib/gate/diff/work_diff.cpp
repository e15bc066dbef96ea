#include "gate/diff/work_diff.h"

#include <algorithm>
#include <functional>

#include "base/parallel.h"
#include "gate/diff/branch_work.h"

namespace etinspect {
namespace {

bool is_in_branch(const WorkComparison& how, const WorkPair& pair) {
  return (pair.base && is_branch_work(*how.base.group, *pair.base)) ||
         (pair.changed && is_branch_work(*how.changed.group, *pair.changed));
}

std::optional<LayerRuns> runs_of_work(const BuildGroup& build, const std::optional<TimeSum>& work) {
  if (!work) return std::nullopt;
  return LayerRuns{build.group, build.group->series(*work), build.scale};
}

std::vector<double> row_samples(const WorkComparison& how, std::optional<LayerRuns> runs, bool by_branch) {
  if (!runs) return {};
  if (by_branch && how.by_dump) return runs->scale.all(typical_per_dump(*runs->group, runs->times));
  // Drop the runs that took another branch. Their times are 0, and would hide a change from the test.
  if (by_branch && std::ranges::max(runs->times.ticks) > 0) std::erase(runs->times.ticks, 0);
  return runs->scale.all(samples_of(runs->times, how.by_dump, how.metric));
}

Comparison row_times(const WorkComparison& how, const WorkPair& pair, std::optional<LayerRuns> base,
                     std::optional<LayerRuns> changed) {
  const bool by_branch = how.metric == Metric::kMedian && is_in_branch(how, pair);
  std::vector<double> before = row_samples(how, std::move(base), by_branch);
  std::vector<double> after = row_samples(how, std::move(changed), by_branch);
  if (how.processes.are_paired && !how.exact)
    return compare_paired_samples(of_processes(before, how.processes.base),
                                  of_processes(after, how.processes.changed));
  Comparison times = compare_samples(std::move(before), std::move(after), how.exact);
  if (by_branch && !how.by_dump) {
    if (pair.base) times.base = how.base.scale(how.base.group->typical(*pair.base));
    if (pair.changed) times.changed = how.changed.scale(how.changed.group->typical(*pair.changed));
  }
  return times;
}

}  // namespace

WorkDiff compare_work(const WorkComparison& how, const std::vector<WorkPair>& pairs, bool with_rows,
                      bool with_layers) {
  WorkDiff diff;
  if (with_rows) diff.rows.resize(pairs.size());
  if (with_layers) diff.layers.resize(pairs.size());
  const std::size_t samples = pairs.size() * (how.base.group->runs.size() + how.changed.group->runs.size());
  parallel_for(pairs.size(), worker_count(samples, kSamplesWorthAThread), [&](std::size_t i) {
    std::optional<LayerRuns> base = runs_of_work(how.base, pairs[i].base);
    std::optional<LayerRuns> changed = runs_of_work(how.changed, pairs[i].changed);
    if (with_layers) {
      diff.layers[i] = layer_times(base, changed, how.processes);
      diff.layers[i].key = pairs[i].row.key;
    }
    if (!with_rows) return;
    diff.rows[i] = pairs[i].row;
    diff.rows[i].times = row_times(how, pairs[i], std::move(base), std::move(changed)).without_samples();
  });
  std::ranges::stable_sort(diff.rows, std::greater(), [](const DiffRow& row) { return row.times.delta(); });
  return diff;
}

double rise_in_branches(const WorkComparison& how, const std::vector<WorkPair>& pairs) {
  const Group& base = *how.base.group;
  const Group& changed = *how.changed.group;
  double rise = 0;
  for (const WorkPair& pair : pairs) {
    if (!is_in_branch(how, pair)) continue;
    const double was = pair.base ? how.base.scale(typical_when_run(base, *pair.base)) : 0;
    if (pair.changed) {
      rise += (how.changed.scale(typical_when_run(changed, *pair.changed)) - was) *
              share_of_runs(changed, *pair.changed);
    } else if (pair.base) {
      rise -= was * share_of_runs(base, *pair.base);
    }
  }
  return rise;
}

}  // namespace etinspect
