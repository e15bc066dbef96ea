// The warnings and hints under a time report's tables.
#include "report/time/caveats.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>

#include "base/diagnostic_kinds.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/runs/phases.h"
#include "report/time/headline.h"
#include "time/disturbance.h"
#include "time/latency.h"
#include "time/tokens.h"

namespace etinspect {
namespace {

/// Says why a delegate call shows no layers. "Phases" in these messages are the stages of a delegate call
/// that its backend times. In the rest of this file, a phase is prefill or decode.
std::string why_opaque(const Row& call) {
  if (call.location.backend && logs_nothing(*call.location.backend))
    return "it logs nothing about its inside, however it is built; only its vendor's profiler can see in";
  if (call.rules == nullptr)
    return "it logged nothing about its inside. If it can, build it with ET_EVENT_TRACER_ENABLED and turn "
           "its own profiling on";
  if (call.rules->times_no_layers && !call.is_opaque()) return "it times its phases, and never its layers";
  return fmt::format("it logged {}. To see {}, {}",
                     call.is_opaque() ? "nothing about its inside" : "no layer",
                     call.rules->times_no_layers ? "its phases" : "in", call.rules->profiling_hint);
}

void add_delegate_notes(const Group& group, std::vector<Line>& notes) {
  std::map<std::string, std::string> opaque;
  std::set<std::string_view> estimates;
  for (const Work& work : group.runtime().work) {
    if (work.main_row().reading.estimated) estimates.insert(work.main_row().rules->estimate_note);
    if (work.is_opaque && work.main_row().kind == Kind::kDelegate)
      opaque.emplace(work.backend().value_or("A delegate"), why_opaque(work.main_row()));
  }
  for (const auto& [name, why] : opaque) notes.push_back(note(fmt::format("{} is opaque: {}.", name, why)));
  for (const std::string_view how : estimates) notes.push_back(note(fmt::format("≈ estimated: {}.", how)));
}

std::string describe(const Overview& overview, const Group& group, const Disturbance& disturbance) {
  constexpr std::size_t kListed = 5;
  const std::vector<Dump>& dumps = overview.profile.timings->dumps;
  const auto names = mapped(disturbance.runs, [&](std::size_t position) {
    const SelectedRun& run = group.runs[position];
    return std::to_string(run.number) +
           (dumps.size() > 1 ? " of " + without_folder(dumps[run.run->dump].name) : "");
  });
  const Work& work = *disturbance.work;
  return fmt::format(
      "{} {} of {} {} disturbed{}: {}{} took up to {} where it usually takes {}. That moves the means, not "
      "the medians",
      names.size() == 1 ? "Run" : "Runs", first_few(names, kListed), group.title(),
      names.size() == 1 ? "was" : "were",
      disturbance.may_be_larger_inputs ? ", or had larger inputs, since its shapes are dynamic" : "",
      work.name(), work.module().value_or("").empty() ? "" : " in " + *work.module(),
      overview.time(disturbance.ticks), overview.time(disturbance.usual));
}

std::string describe_pooled_phases(const Group& group) {
  return group.title() +
         " has a KV cache, and its prompts and decode steps are pooled; add --phase auto, or see `inspect "
         "tokens`";
}

Line failure_note(const std::vector<FailedRun>& runs) {
  constexpr std::size_t kListed = 3;
  std::vector<std::string> sites;
  for (const FailedRun& run : runs) {
    const std::string site = describe(run.site);
    if (!site.empty() && sites.size() < kListed && std::ranges::count(sites, site) == 0)
      sites.push_back(site);
  }
  return caution(
      fmt::format("{} failed{}, and {} not in these figures.", counted(runs.size(), "incomplete run"),
                  sites.empty() ? " midway" : join(sites, ", or"), runs.size() == 1 ? "is" : "are"));
}

}  // namespace

std::optional<Line> disturbance_line(const Overview& overview, const Group& group) {
  const std::optional<Disturbance> disturbance = find_disturbance(group);
  return disturbance ? std::optional(caution(describe(overview, group, *disturbance) + ".")) : std::nullopt;
}

Diagnostics notes_on(const Overview& overview) {
  Diagnostics notes;
  for (const Group& group : overview.groups) {
    if (pools_phases(overview.profile, group))
      notes.add(coded("unlabelled-phases"), describe_pooled_phases(group));
    // With prefill and decode pooled, the slow runs are the prompts, so do not report them as disturbed. This
    // applies if the selection starts at the dump's first inference (number 0), which is a prompt.
    if (pools_phases(overview.profile, group) && group.runs.front().number == 0) continue;
    if (const auto disturbance = find_disturbance(group))
      notes.add(coded("disturbed-runs"), describe(overview, group, *disturbance));
  }
  if (const std::size_t calls = overview.profile.health.constant_calls; calls > 0)
    notes.add(coded("constant-calls"),
              counted(calls, "call") +
                  " of constant methods, such as a runner's get_max_seq_len, are not counted as inferences");
  return notes;
}

std::vector<Line> caveats(const Overview& overview, const Group& group) {
  std::vector<Line> lines;
  const std::optional<FirstRun> first = first_run(overview.profile, group);
  const bool is_cold = first && first->skews_mean && group.phase != kPrefill;
  if (pools_phases(overview.profile, group) && first) {
    lines.push_back(caution(describe_pooled_phases(group) + "."));
  } else {
    if (is_cold)
      lines.push_back(
          caution(fmt::format("A cold first run ({:.1f}× the median) skews the means; --warmup 1 skips it.",
                              first->latency / first->typical)));
    // Each dump has one cold run. If those were reported above, add this only if more runs were disturbed.
    if (const auto disturbance = find_disturbance(group);
        disturbance && (!is_cold || disturbance->runs.size() > group.latency().dumps()))
      lines.push_back(caution(describe(overview, group, *disturbance) + "."));
  }
  add_delegate_notes(group, lines);
  if (std::ranges::any_of(group.runtime().work,
                          [](const Work& work) { return work.nearest_location->has_outer_module(); }))
    lines.push_back(note(fmt::format("Some rows may be in a deeper module: {}.", kOuterModuleAdvice)));
  return lines;
}

Section closing_section(const Overview& overview) {
  const Health& health = overview.profile.health;
  Section section;
  if (overview.groups.empty()) {
    section.lead = {fact_line("inference", {{{"none ran to its end"}}}), load_line(overview)};
    section.notes.push_back(note("`inspect load` breaks the load down; --json lists every event."));
  }
  if (overview.groups.size() > 1) section.lead.push_back(total_line(overview));
  if (!health.failed_runs.empty()) section.notes.push_back(failure_note(health.failed_runs));
  if (health.logged_values)
    section.notes.push_back(
        caution("Logged intermediate values inflate these times; record without them to measure speed."));
  if (health.record.state == FileFit::State::kNotGiven && !overview.groups.empty())
    section.notes.push_back(
        note(fmt::format("Add --etrecord FILE to see each row's {}module and source line.",
                         overview.profile.program ? "" : "operator, ")));
  return section;
}

}  // namespace etinspect
