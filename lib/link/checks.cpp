#include "link/checks.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "load/profile_loader.h"

namespace etinspect {
namespace {

/// Runs of one method differ only in the branches taken.
bool may_share_method(const Steps& a, const Steps& b) {
  if (!a.has_calls || !b.has_calls) return true;
  bool has_jump = false;
  std::size_t shared = 0;
  for (const auto& [id, step] : a.by_instruction) {
    const auto other = b.by_instruction.find(id);
    if (other == b.by_instruction.end()) continue;
    if (step.call_kind != other->second.call_kind || step.kernel_name != other->second.kernel_name)
      return false;
    has_jump |= step.call_kind == Framework::kJump;
    ++shared;
  }
  return has_jump || shared == std::max(a.by_instruction.size(), b.by_instruction.size());
}

}  // namespace

void check_events(Recording& recording, const std::vector<Steps>& steps) {
  const Profile& profile = *recording.profile;
  const std::string& name = profile.dumps.front().name;
  if (profile.events.size() > 0 && std::ranges::none_of(steps, &Steps::has_calls)) {
    const bool ran = std::ranges::any_of(steps, [](const Steps& each) { return each.execute.has_value(); });
    recording.warnings.add(
        warning::kNoOperatorEvents,
        fmt::format("{} has no operator events: {}{}, and profile all events, not only methods", name,
                    ran ? "" : "it holds no inference. If one ran, ", kTracerAdvice));
  }
  std::vector<bool> has_events(profile.dumps.size());
  std::vector<bool> moves(profile.dumps.size());
  for (const Run& run : profile.runs) {
    if (run.clock_stepped_back) {
      recording.warnings.add(
          warning::kBackwardClock,
          profile.dumps[run.dump].name + " has events that end before they start; they count as 0");
    }
    const Steps& ran = steps[run.layout];
    for (std::size_t i = 0; !moves[run.dump] && i < ran.layout.columns.size(); ++i) {
      // A backend's own clock may run while the runtime's does not.
      if (ran.event(i).naming != Naming::kName) continue;
      has_events[run.dump] = true;
      moves[run.dump] = ran.layout.columns[i].ticks[run.row] > 0;
    }
  }
  for (std::size_t i = 0; i < moves.size(); ++i) {
    if (!has_events[i] || moves[i]) continue;
    recording.warnings.add(warning::kDeadClock,
                           "every duration in " + profile.dumps[i].name +
                               " is 0: the platform's clock stands still (implement et_pal_current_ticks)");
  }
}

void check_backend_names(const Recording& recording, const BackendUnits& units) {
  if (units.empty()) return;
  const std::set<std::string> seen = recording.backends();
  for (const auto& [name, unit] : units) {
    if (seen.contains(name)) continue;
    fail("--backend-unit: no backend '{}' is known to have run{}", name,
         seen.empty() ? "; an unknown backend gets its name from --etrecord"
                      : ", only " + join({seen.begin(), seen.end()}, ", "));
  }
}

void check_logs(Recording& recording, bool tick_unit_given) {
  for (const Dump& dump : recording.profile->dumps) {
    if (dump.lost_later_dump) {
      recording.warnings.add(warning::kCutLog, dump.name +
                                                   " is followed by a session that ends before its dump; "
                                                   "that session and its counters are left out");
    }
    if (!dump.lost_tick_unit || tick_unit_given) continue;
    recording.warnings.add(warning::kCutLog,
                           dump.name +
                               " ends before it says what a tick is, so ticks are read as ns; Arm's runner "
                               "counts cycles, so pass --tick-unit cycles");
  }
}

void check_one_method(Recording& recording, const std::vector<Steps>& steps) {
  std::map<std::pair<std::optional<std::string>, std::optional<std::string>>, const Run*> first_runs;
  for (const Block& block : recording.blocks) {
    if (block.kind != BlockKind::kInference) continue;
    const Run* run = block.runs.front();
    const Run* first = first_runs.try_emplace({block.method, block.phase}, run).first->second;
    if (may_share_method(steps[first->layout], steps[run->layout])) continue;
    recording.warnings.add(warning::kMixedMethods,
                           recording.profile->dumps[run->dump].name +
                               " has inferences of another method or model than the first, and their figures "
                               "are pooled; --etrecord or --method NAME=SLICE tells them apart");
  }
}

}  // namespace etinspect
