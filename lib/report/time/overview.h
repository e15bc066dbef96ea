#pragma once

#include <string>
#include <vector>

#include "report/fields.h"
#include "report/time/recording_fields.h"
#include "time/costs.h"
#include "time/rollup.h"

namespace etinspect {

/// A profile's inferences in the report's unit: what every report about times starts from.
struct Overview {
  Overview(const Profile& of, const ReportOptions& options);

  [[nodiscard]] std::string time(double ticks) const { return figures(scale(ticks), scale.unit); }

  const Profile& profile;
  std::vector<Group> groups;
  Scale scale;
  Figures figures;
  /// The sum of the latencies of all the inferences.
  double total_ticks = 0;
  Costs costs{profile};
  /// From --own-clock.
  bool wants_own_clock = false;

  [[nodiscard]] bool has_own_clock() const;
};

/// The latency of one method and phase.
struct GroupSummary {
  const Overview* overview = nullptr;
  const Group* group = nullptr;
  Summary latency;
  std::vector<Bucket> backends;

  static void declare(Fields<GroupSummary>& fields);
};

std::vector<GroupSummary> summaries_of(const Overview& overview);
Keyed<double> mean_counters(const Timings& timings);

/// The top-level fields of a report that has no others.
struct OverviewHead {
  const Overview* overview = nullptr;

  static void declare(Fields<OverviewHead>& fields);
};

template <typename Head>
void overview_fields(Fields<Head>& fields) {
  fields.add("unit", [](const Head& head) { return head.overview->scale.unit; })
      .add("summary", [](const Head& head) { return summaries_of(*head.overview); })
      .add("counters", "From a console log, per inference",
           [](const Head& head) { return mean_counters(*head.overview->profile.timings); });
  recording_fields(fields, [](const Head& head) { return &head.overview->profile; });
}

}  // namespace etinspect
