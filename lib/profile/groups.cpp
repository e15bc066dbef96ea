#include "profile/groups.h"

#include <algorithm>

#include "profile/statistics.h"

namespace etinspect {

std::string Group::title() const {
  if (method && phase) return *method + " " + *phase;
  return method.value_or(phase.value_or("inference"));
}

std::vector<double> Group::dump_medians(const std::vector<double>& per_run) const {
  std::vector<double> medians;
  auto first = per_run.begin();
  for (std::size_t i = 1; i <= runs.size(); ++i) {
    if (i < runs.size() && runs[i].run->dump == runs[i - 1].run->dump) continue;
    const auto last = per_run.begin() + static_cast<std::ptrdiff_t>(i);
    medians.push_back(median({std::exchange(first, last), last}));
  }
  return medians;
}

std::vector<Group> group_inferences(const Profile& profile) {
  std::vector<Group> groups;
  for (const SelectedRun& run : profile.runs_of(BlockKind::kInference)) {
    const Block& block = profile.blocks[run.block];
    auto group = std::ranges::find_if(
        groups, [&](const Group& each) { return each.method == block.method && each.phase == block.phase; });
    if (group == groups.end()) group = groups.insert(group, {block.method, block.phase});
    if (run.position == 0) group->blocks.push_back(&block);
    group->positions[&block].push_back(group->runs.size());
    group->runs.push_back(run);
    group->latencies.push_back(profile.duration(run).value_or(0));
  }
  return groups;
}

std::vector<double> load_times(const Profile& profile) {
  std::vector<double> times;
  for (const SelectedRun& run : profile.runs_of(BlockKind::kLoad)) {
    if (const auto ticks = profile.duration(run)) times.push_back(*ticks);
  }
  return times;
}

std::map<std::string, std::vector<double>> counter_samples(const Timings& timings) {
  std::vector<double> inferences(timings.dumps.size());
  for (const Run& run : timings.runs) inferences[run.dump] += timings.is_execute_call(run) ? 1 : 0;
  std::map<std::string, std::vector<double>> samples;
  for (std::size_t i = 0; i < timings.dumps.size(); ++i) {
    for (const auto& [name, counter] : timings.dumps[i].counters) {
      samples[name].push_back(counter.per_inference.value_or(counter.total / std::max(inferences[i], 1.0)));
    }
  }
  return samples;
}

}  // namespace etinspect
