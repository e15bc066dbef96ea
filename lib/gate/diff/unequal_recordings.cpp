#include "gate/diff/unequal_recordings.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/runs/workload.h"

namespace etinspect {
namespace {

bool is_same_file(const Dump& a, const Dump& b) {
  std::error_code missing;
  return a.name == b.name || std::filesystem::equivalent(a.name, b.name, missing);
}

}  // namespace

void diagnose_unequal_recordings(const Profile& base, const Profile& changed, Diagnostics& diagnostics) {
  if (const std::optional<std::string> guesses = disagreement_of_guesses(base, changed))
    diagnostics.add(coded("unlike-guesses"), *guesses + "; state them with --tokens or a recording.json");
  if (std::ranges::any_of(base.requests, &ServedRequest::has_cut_prompt) ||
      std::ranges::any_of(changed.requests, &ServedRequest::has_cut_prompt))
    diagnostics.add(
        coded("partial-prompt"),
        "only some of a prompt's calls are selected, and prompts are compared whole; use --warmup to skip "
        "cold runs");
  if (base.health.logged_values && !changed.health.logged_values)
    diagnostics.add(
        coded("unequal-tracing"),
        "only the base logged intermediate values, which inflates its times and can hide a regression");
  if (base.health.has_operator_events && !changed.health.has_operator_events)
    diagnostics.add(
        coded("unequal-tracing"),
        "only the base profiled its operators, which inflates its times and can hide a regression");
}

void warn_of_copies(const Profile& side, Diagnostics& diagnostics) {
  std::unordered_map<std::string_view, const Dump*> by_start;
  for (const Dump& dump : side.timings->dumps) {
    // Logs that have only counters were told apart by those.
    if (dump.bytes.size() == 0) continue;
    // Times differ within a dump's first runs, so its other pages need not be read again.
    constexpr std::size_t kEnough = 1 << 16;
    const auto [entry, is_new] = by_start.try_emplace(dump.bytes.view().substr(0, kEnough), &dump);
    if (is_new || entry->second->bytes.view() != dump.bytes.view()) continue;
    diagnostics.add(
        coded("few-dumps"),
        fmt::format("{} repeats {}, and a copy shows nothing of the noise between processes; record "
                    "each dump in its own process",
                    dump.name, entry->second->name));
    return;
  }
}

void require_two_recordings(const Profile& base, const Profile& changed, bool exact) {
  const auto has_no_dump = [](const Dump& log) { return log.bytes.size() == 0; };
  for (const Dump* ours : pointers_to(changed.timings->dumps, has_no_dump)) {
    if (std::ranges::any_of(base.timings->dumps,
                            [&](const Dump& theirs) { return is_same_file(*ours, theirs); }))
      fail("{}: is given for both builds, so the gate would compare it with itself", ours->name);
  }
  // Equal runs have an equal place in their dump and an equal latency, so few dumps need comparing.
  const auto key_of = [](const Profile& profile, const SelectedRun& run) {
    return std::tuple(profile.timings->dumps[run.run->dump].bytes.size(), run.run->index,
                      profile.duration(run));
  };
  std::multimap<std::tuple<std::size_t, std::uint32_t, std::optional<double>>, std::uint32_t> base_runs;
  for (const SelectedRun& run : base.runs_of(BlockKind::kInference))
    base_runs.emplace(key_of(base, run), run.run->dump);
  std::set<std::pair<std::uint32_t, std::uint32_t>> compared;
  for (const SelectedRun& run : changed.runs_of(BlockKind::kInference)) {
    const Dump& ours = changed.timings->dumps[run.run->dump];
    const auto [first, last] = base_runs.equal_range(key_of(changed, run));
    for (auto entry = first; entry != last; ++entry) {
      const Dump& theirs = base.timings->dumps[entry->second];
      if (!compared.emplace(run.run->dump, entry->second).second) continue;
      if (is_same_file(ours, theirs))
        fail("{}: the same runs of it are given for both builds, so the gate would compare it with itself",
             ours.name);
      if (!exact && ours.bytes.view() == theirs.bytes.view())
        fail(
            "{}: is a copy of {}, so the gate would compare it with itself; if the runs are deterministic, "
            "pass --exact",
            ours.name, theirs.name);
    }
  }
}

}  // namespace etinspect
