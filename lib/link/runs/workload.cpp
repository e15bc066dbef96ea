#include "link/runs/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/diagnostic_kinds.h"
#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// Adds one to the count of each shape and each sum of tokens in the request.
void count_request(const ServedRequest& request, Workload& counts) {
  std::map<std::string, std::size_t> tokens;
  std::set<std::string> selected_phases;
  for (const RequestCall& call : request.calls) {
    const std::string phase = call.phase.value_or("");
    if (call.tokens) tokens[phase] += *call.tokens;
    if (!call.selected) continue;
    selected_phases.insert(phase);
    if (call.recorded != nullptr && call.recorded->shapes && !call.recorded->tokens)
      ++counts.shapes[title_of(call.method, call.phase)][shapes_text(*call.recorded->shapes)];
  }
  tokens.erase(std::string(kPrefill));
  if (request.prompt_tokens && !request.lacks_chunks) tokens[std::string(kPrefill)] = *request.prompt_tokens;
  if (!request.has_stated_steps) tokens.erase(std::string(kDecode));
  for (const auto& [phase, sum] : tokens) {
    if (selected_phases.contains(phase)) ++counts.tokens[phase][std::to_string(sum)];
  }
}

void turn_counts_into_fractions(Workload& workload) {
  for (auto* mixes : {&workload.shapes, &workload.tokens}) {
    for (auto& [key, mix] : *mixes) {
      const double total = sum_of(mix, [](const auto& entry) { return entry.second; });
      for (auto& [value, count] : mix) count /= total;
    }
  }
}

/// Prompts, prefill calls and decode steps.
using PhaseCounts = std::array<std::size_t, 3>;

std::set<PhaseCounts> phase_counts_of_dumps(const Profile& profile) {
  std::map<std::uint32_t, PhaseCounts> by_dump;
  for (const ServedRequest& request : profile.requests) {
    PhaseCounts& counts = by_dump[request.dump];
    ++counts[0];
    for (const RequestCall& call : request.calls) {
      counts[1] += call.phase == kPrefill ? 1 : 0;
      counts[2] += call.phase == kDecode ? 1 : 0;
    }
  }
  std::set<PhaseCounts> distinct;
  for (const auto& [dump, counts] : by_dump) distinct.insert(counts);
  return distinct;
}

std::string phase_counts_text(const PhaseCounts& counts) {
  return fmt::format("{} in {} and {}", counted(counts[0], "prompt"), counted(counts[1], "call"),
                     counted(counts[2], "step"));
}

template <typename Value>
std::optional<Value> agreed_condition(const Timings& timings, std::optional<Value> Conditions::*condition) {
  std::optional<Value> agreed;
  for (const Dump& dump : timings.dumps) {
    if (!dump.recording || !(dump.recording->conditions.*condition)) continue;
    if (agreed && agreed != dump.recording->conditions.*condition) return std::nullopt;
    agreed = dump.recording->conditions.*condition;
  }
  return agreed;
}

}  // namespace

std::optional<Conditions> conditions_of(const Timings& timings) {
  if (std::ranges::none_of(timings.dumps, [](const Dump& dump) { return dump.recording != nullptr; }))
    return std::nullopt;
  Conditions conditions;
  conditions.executorch = agreed_condition(timings, &Conditions::executorch);
  conditions.machine = agreed_condition(timings, &Conditions::machine);
  conditions.threads = agreed_condition(timings, &Conditions::threads);
  return conditions;
}

std::vector<InputShapes> distinct_shapes(const std::vector<SelectedRun>& runs) {
  std::vector<InputShapes> distinct;
  std::set<InputShapes> seen;
  for (const SelectedRun& run : runs) {
    if (run.recorded == nullptr || !run.recorded->shapes) return {};
    if (seen.insert(*run.recorded->shapes).second) distinct.push_back(*run.recorded->shapes);
  }
  return distinct;
}

std::optional<InputShapes> common_shapes(const std::vector<SelectedRun>& runs) {
  std::vector<InputShapes> distinct = distinct_shapes(runs);
  if (distinct.size() != 1) return std::nullopt;
  return std::move(distinct.front());
}

Workload workload_of(const Profile& profile) {
  Workload workload;
  workload.conditions = conditions_of(*profile.timings).value_or(Conditions());
  for (const ServedRequest& request : profile.requests) count_request(request, workload);
  turn_counts_into_fractions(workload);
  return workload;
}

std::vector<WorkloadDifference> differences_in_pool(const Profile& profile) {
  const std::vector<Dump>& dumps = profile.timings->dumps;
  std::vector<const Recording*> recordings;
  std::map<const Recording*, Workload> workloads;
  for (const Dump& dump : dumps) {
    if (!dump.recording || workloads.contains(dump.recording.get())) continue;
    workloads[recordings.emplace_back(dump.recording.get())].conditions = dump.recording->conditions;
  }
  if (recordings.size() < 2) return {};
  for (const ServedRequest& request : profile.requests) {
    if (dumps[request.dump].recording) count_request(request, workloads[dumps[request.dump].recording.get()]);
  }
  // Comparing with the first folder is not enough, since it may leave out what two others disagree on. So
  // each folder is compared with one example of every distinct workload before it.
  std::vector<const Recording*> kinds;
  std::vector<WorkloadDifference> found;
  for (const Recording* recording : recordings) {
    Workload& workload = workloads[recording];
    turn_counts_into_fractions(workload);
    bool is_new_kind = true;
    for (const Recording* earlier : kinds) {
      const Workload& other = workloads[earlier];
      for (WorkloadDifference& difference : differences_between(other, workload)) {
        difference.description = fmt::format("{} and {} are pooled, but differ in {}", earlier->name,
                                             recording->name, difference.description);
        if (difference.makes_incomparable()) return {difference};
        found.push_back(std::move(difference));
      }
      is_new_kind &= other.conditions.threads != workload.conditions.threads ||
                     other.shapes != workload.shapes || other.tokens != workload.tokens;
    }
    if (is_new_kind) kinds.push_back(recording);
  }
  return found;
}

void diagnose_recordings(Profile& profile) {
  if (profile.phase_source == PhaseSource::kGuessed)
    profile.diagnostics.add(
        coded("guessed-phases"),
        "the phases are a guess from the times; --tokens or a recording.json states them");
  for (const WorkloadDifference& difference : differences_in_pool(profile))
    profile.diagnostics.add(
        difference.makes_incomparable() ? coded("unlike-recordings") : coded("other-conditions"),
        difference.description);
}

std::optional<std::string> disagreement_of_guesses(const Profile& base, const Profile& changed) {
  if (base.phase_source != PhaseSource::kGuessed && changed.phase_source != PhaseSource::kGuessed)
    return std::nullopt;
  const std::set<PhaseCounts> before = phase_counts_of_dumps(base);
  const std::set<PhaseCounts> after = phase_counts_of_dumps(changed);
  if (before == after || before.empty() || after.empty()) return std::nullopt;
  const auto unmatched = [](const std::set<PhaseCounts>& own, const std::set<PhaseCounts>& others) {
    const auto found =
        std::ranges::find_if(own, [&](const PhaseCounts& each) { return !others.contains(each); });
    return phase_counts_text(found == own.end() ? *own.begin() : *found);
  };
  return fmt::format(
      "the phases are a guess from the times, which finds {} in a base dump, but {} in a new one",
      unmatched(before, after), unmatched(after, before));
}

}  // namespace etinspect
