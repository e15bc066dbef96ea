#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "base/outcome.h"
#include "gate/statistics/verdict.h"
#include "model/history.h"

namespace etinspect {

struct TrendOptions {
  /// From --fail-above, which makes the trend a gate.
  std::optional<double> threshold;
  /// For deterministic runs: any difference is real.
  bool exact = false;
  /// Points may differ in threads, shapes, tokens or machine, since that is what is being measured.
  bool unlike = false;
};

/// A layer that moved against the others.
struct LayerStep {
  std::string key;
  /// As a fraction of the whole time, with the machine's speed divided out.
  double change = 0;
};

/// One point's method and phase.
struct TrendRow {
  const TrendPoint* point = nullptr;
  const PointTimes* times = nullptr;
  /// The row before it in its series; null for the first.
  const TrendRow* previous = nullptr;
  /// The change from a pair's own base, or else from the previous row. Null for a first row that is no pair.
  std::optional<double> change;
  /// The change since the start of the series, as a ratio: its `base` is 1.
  ChangeEstimate total{1, 1};
  /// The fewest processes in any recording that `total` is computed from.
  std::size_t processes = 0;
  /// The 95% interval of the total change. Null if some recording has too few processes for one.
  std::optional<Interval> interval;
  /// Whether the change stands out from the noise and is at least 1%.
  bool is_step = false;
  /// At a step, the key of the layer that moved most.
  std::optional<std::string> layer;
  /// Whether that layer has under a third of the change, as when the machine or the whole model got slower.
  bool is_spread_out = false;
  /// Only among single recordings. The machine's drift may hide it in `change`, and the row is then no step.
  std::optional<LayerStep> layer_step;
};

/// One method and phase, through the points that ran it.
struct TrendSeries {
  TrendSeries() = default;
  /// A series cannot be copied, since its rows point at each other.
  TrendSeries(const TrendSeries&) = delete;
  TrendSeries& operator=(const TrendSeries&) = delete;
  TrendSeries(TrendSeries&&) = default;
  TrendSeries& operator=(TrendSeries&&) = default;
  ~TrendSeries() = default;

  std::optional<std::string> method;
  std::optional<std::string> phase;
  std::vector<TrendRow> rows;
  /// The verdict on the last row's total change, at the threshold or else at 5%.
  Verdict verdict = Verdict::kInconclusive;
  /// If that is inconclusive: why, and what to do.
  std::string obstacle;

  /// The time before the first row's change.
  [[nodiscard]] double start_time() const;
};

struct Trend {
  /// In order of first appearance.
  std::vector<TrendSeries> series;
  Unit unit = Unit::kMs;
  /// Set if all the points are of one sweep.
  std::optional<SweepValue::Axis> axis;
  Diagnostics diagnostics;

  /// The reasons why the total changes may be incomplete. With any, a gate can fail but not pass.
  std::vector<std::string> doubts;
  /// Set if a run of the last point failed.
  std::optional<std::string> failed_run;

  [[nodiscard]] Outcome outcome() const;
};

/// `points` is not empty, and must outlive the result. For a gate, fails on a point that a diff would refuse.
Trend follow_trend(const std::vector<TrendPoint>& points, const TrendOptions& options);

}  // namespace etinspect
