#pragma once

#include <vector>

#include "gate/diff/diff_rows.h"
#include "gate/diff/processes.h"

namespace etinspect {

/// One method and phase in one build.
struct BuildGroup {
  const Group* group = nullptr;
  /// From its ticks to the report's unit.
  Scale scale;
};

/// How the work of two groups is compared.
struct WorkComparison {
  BuildGroup base;
  BuildGroup changed;
  Processes processes;
  Metric metric = Metric::kMedian;
  /// Whether a sample is a dump rather than a run.
  bool by_dump = false;
  bool exact = false;
};

struct WorkDiff {
  /// Largest delta first.
  std::vector<DiffRow> rows;
  /// What the verdict's tests need.
  std::vector<LayerTimes> layers;
};

/// Computes `rows` if `with_rows`, and `layers` if `with_layers`. One pass gives both, because reading each
/// layer's time in every run is the costly step.
WorkDiff compare_work(const WorkComparison& how, const std::vector<WorkPair>& pairs, bool with_rows,
                      bool with_layers);

/// How much longer an average run takes because work in branches got slower. How often a branch is taken is
/// up to the inputs, so both builds are weighted alike.
double rise_in_branches(const WorkComparison& how, const std::vector<WorkPair>& pairs);

}  // namespace etinspect
