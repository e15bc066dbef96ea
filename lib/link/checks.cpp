#include "link/checks.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// Runs of one method differ only in the branches taken.
bool may_share_method(const Calls& a, const Calls& b) {
  if (!a.has_calls || !b.has_calls) return true;
  bool has_jump = false;
  std::size_t shared = 0;
  for (const auto& [id, call] : a.by_instruction) {
    const auto other = b.by_instruction.find(id);
    if (other == b.by_instruction.end()) continue;
    if (call.kind != other->second.kind || call.kernel_name != other->second.kernel_name) return false;
    has_jump |= call.kind == Framework::kJump;
    ++shared;
  }
  return has_jump || shared == std::max(a.by_instruction.size(), b.by_instruction.size());
}

}  // namespace

void check_dumps(Profile& profile, const std::vector<Calls>& calls, bool tick_unit_given) {
  const Timings& timings = *profile.timings;
  Health& health = profile.health;
  health.has_operator_events = timings.events.size() == 0 || std::ranges::any_of(calls, &Calls::has_calls);
  health.has_execute_events =
      std::ranges::any_of(calls, [](const Calls& each) { return each.execute.has_value(); });
  std::vector<bool> has_events(timings.dumps.size());
  std::vector<bool> moves(timings.dumps.size());
  for (const Run& run : timings.runs) {
    if (run.clock_stepped_back) health.backward_clocks.insert(run.dump);
    const Calls& ran = calls[run.layout];
    for (std::size_t i = 0; !moves[run.dump] && i < ran.layout.columns.size(); ++i) {
      // A backend's own clock may run while the runtime's does not.
      if (ran.event(i).naming != Naming::kName) continue;
      has_events[run.dump] = true;
      moves[run.dump] = ran.layout.columns[i].ticks[run.row] > 0;
    }
  }
  for (std::uint32_t i = 0; i < timings.dumps.size(); ++i) {
    if (has_events[i] && !moves[i]) health.dead_clocks.insert(i);
    if (timings.dumps[i].lost_later_dump) health.cut_sessions.insert(i);
    if (timings.dumps[i].lost_tick_unit && !tick_unit_given) health.unitless_logs.insert(i);
  }
}

void check_backend_names(const Profile& profile, const BackendUnits& units) {
  if (units.empty()) return;
  const std::set<std::string> seen = profile.backends();
  for (const auto& [name, unit] : units) {
    if (seen.contains(name)) continue;
    fail("--backend-unit: no backend '{}' is known to have run{}", name,
         seen.empty() ? "; an unknown backend gets its name from --etrecord"
                      : ", only " + join({seen.begin(), seen.end()}, ", "));
  }
}

void check_one_method(Profile& profile, const std::vector<Calls>& calls) {
  std::map<std::pair<std::optional<std::string>, std::optional<std::string>>, const Run*> first_runs;
  for (const Block& block : profile.blocks) {
    if (block.kind != BlockKind::kInference) continue;
    const Run* run = block.runs.front();
    const Run* first = first_runs.try_emplace({block.method, block.phase}, run).first->second;
    if (!may_share_method(calls[first->layout], calls[run->layout]))
      profile.health.mixed_methods.insert(run->dump);
  }
}

}  // namespace etinspect
