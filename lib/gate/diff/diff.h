// Compares the times of two builds. Throughout lib/gate, `base` is the old build and `changed` is the new
// one, since `new` is a keyword.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/objections.h"
#include "gate/diff/program_diff.h"
#include "gate/gate.h"
#include "gate/statistics/verdict.h"
#include "time/rollup.h"

namespace etinspect {

/// The statistic of each dump that is compared.
enum class Metric { kMedian, kMean, kP90, kP99 };

inline constexpr std::array<std::string_view, 4> kMetricNames = {"median", "mean", "p90", "p99"};
inline std::string_view name_of(Metric metric) { return kMetricNames.at(static_cast<std::size_t>(metric)); }

struct DiffOptions {
  Metric metric = Metric::kMedian;
  std::optional<Unit> unit;
  double threshold = 0.05;
  /// From --allow: a change of at most this amount does not count, even if it is above the threshold.
  std::optional<Quantity> allowance;
  bool is_gate = false;
  /// For deterministic runs: any difference is real.
  bool exact = false;
  /// The builds may differ in threads, shapes or tokens, since that is what is being measured.
  bool unlike = false;
  std::optional<std::string> counter;
  std::optional<RollUp> rollup;
};

struct DiffRow {
  std::string key;
  std::optional<std::string> module;
  std::optional<std::string> op;
  const Frame* source = nullptr;
  Comparison times;
  /// Whether the row is the runtime's wait for layers that a backend timed on its own clock.
  bool waits_for_layers = false;
  /// Its key in the base, if its module was renamed.
  std::optional<std::string> base_key;
};

/// A backend's track in both builds, such as a GPU's time. It explains a change, and never gates: the runtime
/// waits for those layers, so the latency holds their time.
struct TrackDiff {
  TrackMeasure measure;
  Unit unit = Unit::kMs;
  /// Of all the layers together.
  Comparison times;
  /// Largest delta first.
  std::vector<DiffRow> rows;
};

/// One method and phase in both builds, or an NPU's cycle counter.
struct DiffTotal {
  std::optional<std::string> method;
  std::optional<std::string> phase;
  std::string title;
  Unit unit = Unit::kMs;
  /// The console log's counter that is compared; null for the latency.
  std::optional<std::string> counter;
  /// Whether a sample is a dump rather than a run.
  bool by_dump = false;
  Estimate estimate;
  Decision decision;
  /// The reason why this total is undecided whatever its times are; usually empty.
  std::string doubt;
  /// Largest delta first.
  std::vector<DiffRow> rows;
  std::vector<TrackDiff> backend_tracks;
};

struct Diff {
  Unit unit = Unit::kMs;
  std::vector<DiffTotal> totals;
  /// Each dump's loads, summed. It never gates.
  Comparison load;
  Diagnostics diagnostics;

  const Profile* base = nullptr;
  const Profile* changed = nullptr;
  Objections objections;
  /// If both builds have a .pte. It explains a change, and never gates.
  std::optional<ProgramDiff> program;

  [[nodiscard]] const DiffTotal& worst() const;
  [[nodiscard]] Outcome outcome() const;
};

/// The profiles must outlive the result. A prefill is compared by whole prompts.
Diff diff(const Profile& base, const Profile& changed, const DiffOptions& options);

}  // namespace etinspect
