#include "gate/diff/processes.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <span>

#include "base/numbers.h"
#include "base/statistics.h"
#include "gate/diff/branch_work.h"
#include "gate/statistics/verdict.h"
#include "model/recording.h"

namespace etinspect {
namespace {

/// The position of each of the group's dumps that is half of a pair, by the pair's id and the dump's file
/// name.
std::map<std::pair<std::string, std::string>, std::size_t> paired_dumps(const Profile& profile,
                                                                        const Group& group) {
  std::map<std::pair<std::string, std::string>, std::size_t> halves;
  const std::vector<std::size_t>& ends = *group.latency().dump_ends;
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const Dump& dump = profile.timings->dumps[group.runs[ends[i] - 1].run->dump];
    if (!dump.recording || !dump.recording->pair) continue;
    std::filesystem::path name = std::filesystem::path(dump.name).filename();
    if (name.extension() == ".gz") name = name.stem();
    halves.try_emplace({*dump.recording->pair, name.string()}, i);
  }
  return halves;
}

std::size_t usual_runs_in_a_dump(const Group& group) {
  const auto count = [](const std::vector<double>& runs) { return static_cast<double>(runs.size()); };
  return static_cast<std::size_t>(median(group.latency().per_dump(count)));
}

/// The layer's fastest time in each of `dumps`, among the first `runs` runs of that dump.
std::vector<double> fastest_in_each(const LayerRuns& layer, const std::vector<std::size_t>& dumps,
                                    std::size_t runs) {
  // A layer in a branch takes no time when the other branch is taken. Its best case is that of the runs that
  // took it, weighted by how many did.
  const std::vector<double>& all = layer.times.ticks;
  const auto has_run = [&](double ticks) { return !layer.group->has_branches() || ticks > 0; };
  const double frequency =
      static_cast<double>(std::ranges::count_if(all, has_run)) / static_cast<double>(all.size());
  const double slowest = std::ranges::max(all);
  return mapped(dumps, [&](std::size_t dump) {
    const std::span<const double> own = layer.times.in_dump(dump);
    double fastest = slowest;
    for (const double ticks : own.first(std::min(own.size(), runs))) {
      if (has_run(ticks)) fastest = std::min(fastest, ticks);
    }
    return layer.scale(fastest * frequency);
  });
}

std::vector<double> runs_in(const std::optional<LayerRuns>& layer, std::size_t dump) {
  if (!layer) return {0};
  return mapped(layer->times.in_dump(dump), layer->scale);
}

}  // namespace

Processes choose_processes(const Profile& base, const Group& base_group, const Profile& changed,
                           const Group& new_group) {
  Processes chosen{.runs = std::min(usual_runs_in_a_dump(base_group), usual_runs_in_a_dump(new_group))};
  const auto new_halves = paired_dumps(changed, new_group);
  for (const auto& [process, position] : paired_dumps(base, base_group)) {
    const auto other = new_halves.find(process);
    if (other == new_halves.end()) continue;
    chosen.base.push_back(position);
    chosen.changed.push_back(other->second);
  }
  const std::size_t dumps = std::min(base_group.latency().dumps(), new_group.latency().dumps());
  chosen.are_paired = chosen.base.size() >= kFewestProcesses;
  if (chosen.are_paired) return chosen;
  chosen.base.resize(dumps);
  std::iota(chosen.base.begin(), chosen.base.end(), 0);
  chosen.changed = chosen.base;
  return chosen;
}

std::vector<double> of_processes(const std::vector<double>& per_dump,
                                 const std::vector<std::size_t>& positions) {
  if (per_dump.empty()) return {};
  return mapped(positions, [&](std::size_t position) { return per_dump[position]; });
}

std::vector<double> summed_layer_medians(const Group& group) {
  std::vector<double> sums(group.latency().dumps());
  for (const Work& work : group.runtime().work) {
    const Series times = group.series(work);
    const std::vector<double> typical =
        group.has_branches() ? typical_per_dump(group, times) : times.per_dump(median);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += typical[i];
  }
  return sums;
}

LayerTimes layer_times(const std::optional<LayerRuns>& base, const std::optional<LayerRuns>& changed,
                       const Processes& processes) {
  LayerTimes layer;
  if (base) layer.base_fastest = fastest_in_each(*base, processes.base, processes.runs);
  if (changed) layer.new_fastest = fastest_in_each(*changed, processes.changed, processes.runs);
  for (std::size_t i = 0; processes.are_paired && i < processes.base.size(); ++i) {
    const std::vector<double> before = runs_in(base, processes.base[i]);
    std::vector<double> after = runs_in(changed, processes.changed[i]);
    const double typical = layer.base_medians.emplace_back(median(before));
    // Subtract run by run if the counts agree. Adjacent runs see the same load on the machine, so their
    // difference varies less than either time.
    const bool do_runs_line_up = before.size() == after.size();
    for (std::size_t run = 0; run < after.size(); ++run)
      after[run] -= do_runs_line_up ? before[run] : typical;
    layer.rises.push_back(median(std::move(after)));
  }
  return layer;
}

}  // namespace etinspect
