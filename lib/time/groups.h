#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/lists.h"
#include "base/parallel.h"
#include "time/track.h"

namespace etinspect {

/// The complete inferences of one method and phase, across blocks. Everything that sums or compares works
/// on these.
struct Group {
  /// Where a run is in its layout's columns, and among `runs`.
  struct Position {
    std::uint32_t in_columns = 0;
    std::uint32_t in_group = 0;
  };

  std::optional<std::string> method;
  std::optional<std::string> phase;
  std::vector<const Block*> blocks;
  std::vector<SelectedRun> runs;
  /// The runtime's track comes first, and then one for each backend clock, such as GPU time or NPU cycles.
  std::vector<Track> tracks = std::vector<Track>(1);
  /// Figures that are in no track because they count some time twice, such as a backend's own totals.
  std::vector<Work> overlapping_work;
  std::map<const Block*, std::vector<Position>> positions;

  [[nodiscard]] const Track& runtime() const { return tracks.front(); }
  [[nodiscard]] std::span<const Track> backend_tracks() const { return std::span(tracks).subspan(1); }
  /// Null if the group has none of that measure.
  [[nodiscard]] const Track* find_track(const TrackMeasure& measure) const;
  [[nodiscard]] const Series& latency() const { return runtime().total; }
  [[nodiscard]] double total_ticks() const { return sum_of(latency().ticks); }
  [[nodiscard]] bool has_branches() const { return blocks.size() > 1; }
  [[nodiscard]] std::string title() const { return title_of(method, phase); }
  /// The time of `sum` in each run; 0 where it did not occur.
  [[nodiscard]] Series series(const TimeSum& sum) const;
  /// The typical time of `sum` in ticks: its median over the runs, which one stall cannot move. Ranks and
  /// shares use it. If runs took different branches, it is the mean of the branches' medians, weighted by
  /// their runs. So a 10 ms kernel in a branch taken by 1 run in 5 gets 2 ms, where a plain median would give
  /// 0.
  [[nodiscard]] double typical(const TimeSum& sum) const;
  [[nodiscard]] double typical(const Track& track) const { return typical(track.all_work(runs.size())); }
  /// The same for one of this group's `Work` rows, cached in the row. Two threads must not ask about the same
  /// row at once.
  [[nodiscard]] double typical(const Work& piece) const {
    if (!piece.known_typical) piece.known_typical = typical(static_cast<const TimeSum&>(piece));
    return *piece.known_typical;
  }

  /// The same for each of `sums`.
  template <typename Sum>
  [[nodiscard]] std::vector<double> typical_of_each(const std::vector<Sum>& sums) const {
    std::vector<double> ticks(sums.size());
    const std::size_t parts = sum_of(sums, [](const Sum& sum) { return sum.parts.size(); });
    parallel_for(sums.size(), worker_count(parts * runs.size(), kSamplesWorthAThread),
                 [&](std::size_t i) { ticks[i] = typical(sums[i]); });
    return ticks;
  }
};

/// What one of a group's runs stands for.
enum class RunUnit {
  kCall,
  /// The calls that one method makes for a prompt are added up, and `Group::runs` lists the first of them.
  /// Comparing single calls would mislead: a build that cuts prompts into smaller chunks has faster calls,
  /// but may take longer over the whole prompt.
  kWholePrompt,
};

/// In order of first appearance.
std::vector<Group> group_inferences(const Profile& profile, RunUnit unit = RunUnit::kCall);

/// The ticks of each load.
std::vector<double> load_times(const Profile& profile);

}  // namespace etinspect
