#include "time/disturbance.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/statistics.h"
#include "link/runs/phases.h"

namespace etinspect {
namespace {

bool takes_dynamic_inputs(const Block& block) {
  if (const ProgramMethod* method = block.planned) {
    return std::ranges::any_of(method->plan.tensors_in(method->inputs),
                               [&](SlotId input) { return method->plan.tensor(input)->is_dynamic; });
  }
  return block.symbols != nullptr &&
         std::ranges::any_of(block.symbols->graph.user_inputs, [&](ValueId input) {
           const std::optional<TensorType>& type = block.symbols->graph.values[input].type;
           return type && type->fixed_sizes().size() < type->shape.size();
         });
}

/// The time to expect in each run. It is `usual`, the median of all runs, unless the runs with the same
/// recorded input shapes have a higher median. So a run is not called slow just for having larger inputs.
std::vector<double> usual_by_shapes(const Group& group, const std::vector<double>& ticks, double usual) {
  std::map<InputShapes, std::vector<std::size_t>> runs_by_shapes;
  for (std::size_t run = 0; run < ticks.size(); ++run) {
    const RecordedCall* call = group.runs[run].recorded;
    if (call != nullptr && call->shapes) runs_by_shapes[*call->shapes].push_back(run);
  }
  std::vector<double> usuals(ticks.size(), usual);
  if (runs_by_shapes.size() < 2) return usuals;
  for (const auto& [shapes, runs] : runs_by_shapes) {
    std::vector<double> own;
    for (const std::size_t run : runs) own.push_back(ticks[run]);
    const double typical = std::max(usual, median(std::move(own)));
    for (const std::size_t run : runs) usuals[run] = typical;
  }
  return usuals;
}

}  // namespace

std::optional<Disturbance> find_disturbance(const Group& group) {
  // Prompts differ in length, so a slow prefill is no sign of a disturbance.
  if (group.phase == kPrefill) return std::nullopt;
  // A kernel or layer is slow in a run if it takes over twice its usual time plus 2% of the median latency.
  // It counts as disturbed if it is slow in at most a quarter of its runs, and those runs raise its mean by
  // more than both 2% of the median latency and a quarter of its usual time.
  const double least_excess = 0.02 * median(group.latency().ticks);
  constexpr double kLeastRise = 0.25;
  constexpr double kSlow = 2;
  Disturbance found;
  for (const Work& work : group.runtime().work) {
    if (work.mean <= least_excess) continue;
    const std::vector<double> ticks = group.series(work).ticks;
    // A kernel inside a branch has time 0 in the runs that skip the branch. Leave those out of its median.
    std::vector<double> occurrences = ticks;
    if (group.has_branches()) std::erase(occurrences, 0);
    const double usual = median(occurrences);
    const std::vector<double> usuals = usual_by_shapes(group, ticks, usual);
    std::vector<std::size_t> slow;
    double excess = 0;
    for (std::size_t run = 0; run < ticks.size(); ++run) {
      if (ticks[run] <= kSlow * usuals[run] + least_excess) continue;
      slow.push_back(run);
      excess += (ticks[run] - usuals[run]) / static_cast<double>(ticks.size());
    }
    if (slow.size() * 4 > occurrences.size() || excess <= std::max(least_excess, kLeastRise * usual))
      continue;
    found.runs.insert(slow.begin(), slow.end());
    for (const std::size_t run : slow) {
      if (ticks[run] - usuals[run] > found.ticks - found.usual)
        found = {std::move(found.runs), &work, ticks[run], usuals[run]};
    }
  }
  const auto states_shapes = [](const SelectedRun& run) {
    return run.recorded != nullptr && run.recorded->shapes;
  };
  found.may_be_larger_inputs =
      !std::ranges::all_of(group.runs, states_shapes) &&
      std::ranges::any_of(group.blocks, [](const Block* block) { return takes_dynamic_inputs(*block); });
  return found.runs.empty() ? std::nullopt : std::optional(found);
}

}  // namespace etinspect
