#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "gate/statistics/evidence.h"
#include "time/groups.h"

namespace etinspect {

/// The processes whose layers are compared. A best-case time falls with more runs, so both builds get equally
/// many processes, and equally many runs in each.
struct Processes {
  /// Positions among the dumps of each build's group.
  std::vector<std::size_t> base;
  std::vector<std::size_t> changed;
  std::size_t runs = 0;
  /// Whether `base[i]` and `changed[i]` are one process, in which the builds took turns.
  bool are_paired = false;
};

/// Chooses the processes to compare. Two dumps are paired if their recording.json files have the same `pair`,
/// and they have the same file name. With too few pairs for a verdict, the dumps count as separate processes.
Processes choose_processes(const Profile& base, const Group& base_group, const Profile& changed,
                           const Group& new_group);

/// Picks the figures of the compared processes out of a list that has one for each dump.
std::vector<double> of_processes(const std::vector<double>& per_dump,
                                 const std::vector<std::size_t>& positions);

/// For each of the group's dumps, the sum of each layer's median ticks. A stall hits one layer of a run, so
/// it moves no layer's median, even where it hits most runs.
std::vector<double> summed_layer_medians(const Group& group);

/// One layer's time in each run of one build.
struct LayerRuns {
  const Group* group = nullptr;
  Series times;
  Scale scale;
};

/// Reduces one layer's runs to its figures in each process. Pass null for a build that lacks the layer.
LayerTimes layer_times(const std::optional<LayerRuns>& base, const std::optional<LayerRuns>& changed,
                       const Processes& processes);

}  // namespace etinspect
