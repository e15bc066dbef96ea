#pragma once

#include <optional>
#include <vector>

#include "report/time/overview.h"

namespace etinspect {

/// A row of the default table, of `--by work` and of the HTML page.
struct WorkItem {
  const Overview* overview = nullptr;
  const Group* group = nullptr;
  const Work* work = nullptr;
  Scale scale;
  /// The row's mean as a share of its track's mean total; null for a row that is in no track.
  std::optional<Share> share;
  /// The row's `Group::typical` time in ticks, and its share of the sum of those over the track.
  double typical = 0;
  std::optional<Share> typical_share;
  /// Worked out when first asked for, which a table never does for most of its rows.
  mutable std::optional<Summary> summary;

  [[nodiscard]] const Summary& times() const;
  [[nodiscard]] Cost cost() const { return overview->costs.of(*work, *group); }
  [[nodiscard]] Rates rates() const {
    return rates_of(cost(), typical, work->main_row().column->ticks, work->measure(),
                    overview->profile.timebase);
  }
  static void declare(Fields<WorkItem>& fields);
};

/// The rows of one of the group's tracks, costliest first.
std::vector<WorkItem> ranked_work(const Overview& overview, const Group& group, const Track& track);
/// The figures that are in no track, such as a backend's totals.
std::vector<WorkItem> other_figures(const Overview& overview, const Group& group);

/// The default table: each method's summary, then its costliest kernels and layers.
std::vector<Section> work_sections(const Overview& overview);

/// One row per kernel, layer or other `Work`, in the order of the default table.
Report work_report(const Overview& overview, const ReportOptions& options);
ReportSchema work_schema();

}  // namespace etinspect
