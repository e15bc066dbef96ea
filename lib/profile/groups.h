#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "link/profile.h"

namespace etinspect {

/// The complete inferences of one method and phase, across blocks. Everything that sums or compares works
/// on these.
struct Group {
  std::optional<std::string> method;
  std::optional<std::string> phase;
  std::vector<const Block*> blocks;
  std::vector<SelectedRun> runs;
  /// In ticks, one per run.
  std::vector<double> latencies;
  /// Where each block's runs are among `runs`.
  std::map<const Block*, std::vector<std::size_t>> positions;

  /// "forward", "forward decode", or "inference" when nothing is known.
  [[nodiscard]] std::string title() const;
  /// Each dump's median of `per_run`, which has one value per run.
  [[nodiscard]] std::vector<double> dump_medians(const std::vector<double>& per_run) const;
};

/// In order of first appearance.
std::vector<Group> group_inferences(const Profile& profile);

/// The ticks of each load.
std::vector<double> load_times(const Profile& profile);

/// Each counter's value per inference, for every dump that printed it.
std::map<std::string, std::vector<double>> counter_samples(const Timings& timings);

}  // namespace etinspect
