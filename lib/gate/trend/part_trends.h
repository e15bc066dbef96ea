// Follows a series' layers, modules or operators.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gate/trend/trend.h"

namespace etinspect {

/// Sets `layer` to the one that moved most in the direction of the row's change, unless the two recordings
/// name their layers differently.
void name_layer_of_step(TrendRow& row);

struct PartOptions {
  Breakdown by = Breakdown::kWork;
  ModuleDetail modules;
};

/// The row's parts, with `base` set to their times in the row before. A part that a history left out of that
/// row is taken to have moved as little as it can have; one that it left out of this row is missing.
std::vector<PartTime> parts_against_previous(const TrendRow& row, const PartOptions& options);

/// One layer, module or operator, from the start of a series to its end. Times are as on the first point's
/// machine: a pair adds its own change, scaled by how fast its base ran.
struct PartTrend {
  const TrendSeries* series = nullptr;
  std::string key;
  /// 0 where the model lacks it. Null where a history left it out as too small.
  std::optional<double> first;
  std::optional<double> last;

  [[nodiscard]] double delta() const { return last.value_or(0) - first.value_or(0); }
  [[nodiscard]] std::optional<double> ratio() const {
    return first > 0.0 && last ? std::optional(*last / *first) : std::nullopt;
  }
};

using PartTimes = std::map<std::string, double>;

/// Largest rise first, or largest fall if the commits made the model faster. `visit`, if given, gets the
/// parts' times at each row in turn.
std::vector<PartTrend> follow_parts(const TrendSeries& series, PartOptions options,
                                    const std::function<void(const PartTimes&)>& visit = {});

/// For a sweep: the power of the swept value that a time follows, if it changed by `ratio` from `first` to
/// `last`. It is 1 for a time that is proportional to the size, and -1 for one that halves with twice the
/// threads.
std::optional<double> exponent_between(const TrendRow& first, const TrendRow& last,
                                       std::optional<double> ratio);

}  // namespace etinspect
