// What a trend keeps of each recording: a `TrendPoint`. A history file is a list of such points, so a trend
// is computed in the same way from recordings and from their history file.
// A "pair" is a base build and a new build that are compared with each other.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "model/module_path.h"
#include "model/workload.h"

namespace etinspect {

/// The ways in which a point's time is broken down.
enum class Breakdown { kWork, kModule, kOp };
inline constexpr std::array<std::string_view, 3> kBreakdownNames = {"work", "module", "op"};
inline std::string_view name_of(Breakdown by) { return kBreakdownNames.at(static_cast<std::size_t>(by)); }

/// One row of a diff: a layer, a module or an operator.
struct PartTime {
  std::string key;
  double time = 0;
  /// The time in the pair's base build; 0 if the point is not a pair.
  double base = 0;
};

/// `modules`, with the rows added up whose paths `detail` shortens to the same name. With folding, `layers.0`
/// and `layers.1` become one row, `layers.*`.
std::vector<PartTime> merged_modules(const std::vector<PartTime>& modules, const ModuleDetail& detail);

/// What the diff of a pair measured.
struct PairChange {
  double base_time = 0;
  /// As a fraction of the base.
  double change = 0;
  /// The standard error of log(1 + change). Null with too few processes.
  std::optional<double> standard_error;
  std::size_t degrees_of_freedom = 1;
  std::size_t processes = 0;
  std::optional<std::uint64_t> base_macs;
};

/// One method and phase of a point. Times are in the point's unit, and a prefill's are of whole prompts.
struct PointTimes {
  std::optional<std::string> method;
  std::optional<std::string> phase;
  /// The median latency.
  double time = 0;
  /// The best-case time: the sum of each layer's fastest time.
  double best_case = 0;
  /// For each process, the sum of each layer's median time.
  std::vector<double> processes;
  std::optional<InputShapes> shapes;
  std::optional<std::uint64_t> macs;
  /// Null unless the point is a pair whose base ran this too.
  std::optional<PairChange> pair;
  /// By `Breakdown`.
  std::array<std::vector<PartTime>, kBreakdownNames.size()> parts;
  /// Set if small parts were dropped: a history file keeps only the largest parts, and those whose time
  /// changed.
  bool lacks_small_parts = false;

  [[nodiscard]] const std::vector<PartTime>& parts_by(Breakdown by) const {
    return parts.at(static_cast<std::size_t>(by));
  }
  std::vector<PartTime>& parts_by(Breakdown by) { return parts.at(static_cast<std::size_t>(by)); }
};

/// A warning, or a reason why a gate could not pass, as it was raised when the point was recorded.
struct PointRemark {
  std::string code;
  std::string message;
};

/// One recording, or the new build of a pair with its change against the base.
struct TrendPoint {
  std::string label;
  Unit unit = Unit::kMs;
  Workload workload;
  std::optional<SweepValue> sweep;
  bool is_pair = false;
  /// Both builds of the pair are the same .pte, and were recorded together, so any change between them is
  /// noise.
  bool is_unchanged = false;
  /// Where the layers' names came from: "etrecord", "program" or "events". The keys of two points can be
  /// matched only if this is the same in both.
  std::string named_by;
  /// Numbered modules were merged, as in `layers.*.attention`, to fit a history.
  bool has_folded_modules = false;
  std::optional<std::uint64_t> file_bytes;
  /// Of a pair's base.
  std::optional<std::uint64_t> base_file_bytes;
  std::optional<std::uint64_t> heap_bytes;
  std::vector<PointRemark> remarks;
  std::vector<PointTimes> groups;
};

}  // namespace etinspect
