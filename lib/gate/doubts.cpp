#include "gate/doubts.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "link/runs/workload.h"

namespace etinspect {
namespace {

/// Inferences that several methods fit are pooled, unless the user gave them phases.
bool pools_methods(const Profile& profile) {
  return !profile.health.ambiguous_methods.empty() &&
         std::ranges::any_of(profile.blocks, [](const Block& block) {
           return block.kind == BlockKind::kInference && !block.method && !block.phase;
         });
}

bool is_same_file(const Dump& a, const Dump& b) {
  std::error_code missing;
  return a.name == b.name || std::filesystem::equivalent(a.name, b.name, missing);
}

}  // namespace

Doubts doubts_about(const Profile& profile, Reliance reliance) {
  const Health& health = profile.health;
  Doubts doubts;
  const auto about_first = [&](const Health::Dumps& dumps, std::string_view remark) {
    if (!dumps.empty())
      doubts.push_back(fmt::format("{} {}", profile.timings->dumps[*dumps.begin()].name, remark));
  };
  about_first(health.cut_sessions, "is in a log with a session that ends before its dump, as after a crash");
  about_first(health.without_inference, "holds no inference, or none that was selected");
  about_first(health.unitless_logs,
              "is cut off before it says what a tick is; pass the whole log, or --tick-unit");
  for (const Dump& dump : profile.timings->dumps) {
    if (dump.lost_runs > 0)
      doubts.push_back(fmt::format("{} lost {} to damage", dump.name, counted(dump.lost_runs, "run")));
  }
  if (!reliance.times) return doubts;
  about_first(health.counters_only, "has counters but no dump, so its times are unknown");
  if (health.unitless_logs.empty())
    about_first(health.logs_without_unit, "does not say what a tick is; pass --tick-unit");
  about_first(health.backward_clocks, "has events that end before they start, whose time is unknown");
  about_first(health.stepped, "ran instructions through Method::step, which are in no latency");
  about_first(health.mixed_methods,
              "holds several methods, which are pooled; --etrecord, --pte or --method tells them apart");
  if (pools_methods(profile))
    doubts.push_back(fmt::format("methods {} cannot be told apart; say which ran with --method",
                                 join(*health.ambiguous_methods.begin(), " and ")));
  for (const auto& [is_needed, lost] : {std::pair{reliance.all_methods, &health.unselected},
                                        {reliance.all_phases, &health.unselected_phases}}) {
    if (is_needed && !lost->empty())
      doubts.push_back(fmt::format(
          "the selection leaves no run of {}; use --warmup to skip cold runs, or --only to choose",
          lost->front()));
  }
  return doubts;
}

void add_doubts_between(const Profile& base, const Profile& changed, Doubts& doubts) {
  if (const std::optional<std::string> guesses = disagreement_of_guesses(base, changed))
    doubts.push_back(*guesses + "; state them with --tokens or a recording.json");
  if (std::ranges::any_of(base.requests, &ServedRequest::has_cut_prompt) ||
      std::ranges::any_of(changed.requests, &ServedRequest::has_cut_prompt))
    doubts.emplace_back(
        "only some of a prompt's calls are selected, and prompts are compared whole; use --warmup to skip "
        "cold runs");
  if (base.health.logged_values && !changed.health.logged_values)
    doubts.emplace_back(
        "only the base logged intermediate values, which inflates its times and can hide a regression");
  if (base.health.has_operator_events && !changed.health.has_operator_events)
    doubts.emplace_back(
        "only the base profiled its operators, which inflates its times and can hide a regression");
}

void warn_of_copies(const Profile& side, Warnings& warnings) {
  std::unordered_map<std::string_view, const Dump*> by_start;
  for (const Dump& dump : side.timings->dumps) {
    // Times differ within a dump's first runs, so its other pages need not be read again.
    constexpr std::size_t kEnough = 1 << 16;
    const auto [entry, is_new] = by_start.try_emplace(dump.bytes.view().substr(0, kEnough), &dump);
    if (is_new || entry->second->bytes.view() != dump.bytes.view()) continue;
    warnings.add(warning::kFewDumps,
                 fmt::format("{} repeats {}, and a copy shows nothing of the noise between processes; record "
                             "each dump in its own process",
                             dump.name, entry->second->name));
    return;
  }
}

void require_two_recordings(const Profile& base, const Profile& changed, bool exact) {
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
        fail("{}: the same runs of it are on both sides, so the gate would compare it with itself",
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
