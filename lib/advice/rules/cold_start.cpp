#include <fmt/format.h>

#include "advice/rules/rules.h"
#include "link/runs/phases.h"
#include "time/latency.h"
#include "time/tokens.h"

namespace etinspect::advice {

Findings cold_start(const Subject& subject) {
  constexpr double kLeastRatio = 1.5;
  constexpr double kLeastNanoseconds = 1e6;
  if (subject.group == nullptr) return {};
  const Profile& profile = *subject.asked.profile;
  const Group& group = *subject.group;
  // A first prompt may just be a longer one.
  if (group.phase == kPrefill || group.runs.size() < 3 * group.latency().dumps()) return {};
  const std::optional<FirstRun> first = cold_start_of(profile, group);
  if (!first || first->typical <= 0 || first->latency < kLeastRatio * first->typical ||
      (first->latency - first->typical) * profile.timebase.nanoseconds_per_tick().value_or(1) <
          kLeastNanoseconds ||
      pools_phases(profile, group))
    return {};
  Finding finding = subject.remark("cold-start", RemedyId::kTryWarmUp, {});
  finding.evidence = fmt::format("The first run takes {}, {:.1f} times the median{}.{}",
                                 subject.asked.time_text(first->latency), first->latency / first->typical,
                                 group.latency().dumps() == 1 ? ", in the one process that was recorded" : "",
                                 profile.cold ? "" : " --warmup 1 leaves that run out of a report.");
  return {finding};
}

}  // namespace etinspect::advice
