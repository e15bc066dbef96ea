#pragma once

#include <optional>
#include <vector>

#include "report/time/overview.h"

namespace etinspect {

/// A row of the default table, of `--by work` and of the page.
struct WorkItem {
  const Overview* overview = nullptr;
  const Group* group = nullptr;
  const Work* work = nullptr;
  Scale scale;
  /// Of its track's mean total; null for work that is in no track.
  std::optional<Share> share;
  /// In ticks, and as a share of all the work's.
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

/// The work of one of the group's tracks, costliest first.
std::vector<WorkItem> ranked_work(const Overview& overview, const Group& group, const Track& track);
/// The figures that are in no track, such as a backend's totals.
std::vector<WorkItem> other_figures(const Overview& overview, const Group& group);

/// The default table: each method's summary, then its hottest work.
std::vector<Section> work_sections(const Overview& overview);

/// One row per piece of work, in the order of that table.
Report work_report(const Overview& overview, const ReportOptions& options);
ReportSchema work_schema();

}  // namespace etinspect
