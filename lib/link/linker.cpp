#include "link/linker.h"

#include <algorithm>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/fit/checks.h"
#include "link/fit/failures.h"
#include "link/nest/self_times.h"
#include "link/runs/constant_loads.h"
#include "link/runs/method_choice.h"
#include "link/runs/recorded_calls.h"
#include "link/runs/requests.h"
#include "link/runs/workload.h"

namespace etinspect {
namespace {

Timebase timebase_of(const Timings& timings, const LinkOptions& options) {
  if (options.hertz) return {Unit::kCycles, options.hertz};
  if (options.tick_unit) return {*options.tick_unit};
  // A log that has only counters has no ticks.
  if (timings.runs.empty()) return {Unit::kCycles};
  const Dump& first = timings.dumps[timings.runs.front().dump];
  for (const Dump& dump : timings.dumps) {
    if (dump.bytes.size() == 0) continue;
    if (dump.tick_unit.value_or(Unit::kNs) != first.tick_unit.value_or(Unit::kNs)) {
      fail("{} and {} count ticks in different units; if they do not, say so with --tick-unit", first.name,
           dump.name);
    }
  }
  return {first.tick_unit.value_or(Unit::kNs)};
}

/// Sets `found_method` for each unlabelled inference that exactly one method fits. Labelled runs are skipped,
/// so the label of an unselected run is never checked: `--runs 0::2 --method a` says nothing about the odd
/// runs.
void name_methods(std::vector<LabelledRun>& runs, MethodChooser& chooser) {
  for (LabelledRun& run : runs) {
    if (run.kind != BlockKind::kInference || run.method) continue;
    if (const MethodChoice& choice = chooser.choose(run); choice.methods.size() == 1)
      run.found_method = choice.methods.front().name();
  }
}

/// Finds the phases of one dump's inferences, unless --phase gave them, and then its requests.
void add_requests(Profile& profile, std::span<LabelledRun> runs, const std::vector<Calls>& calls,
                  const LinkOptions& options) {
  const Dump& dump = profile.timings->dumps[runs.front().run->dump];
  const std::optional<PhaseSource> source =
      options.selection.phases.empty() ? find_phases(runs, dump, calls, options.phases) : PhaseSource::kGiven;
  profile.phase_source = std::max(profile.phase_source, source);
  append(profile.requests, cut_into_requests(runs, dump, source, options.phases.prompt_chunks));
}

void add_blocks(Profile& profile, MethodChooser& chooser, const std::vector<LabelledRun>& runs) {
  using Label = std::optional<std::string>;
  std::map<std::tuple<std::uint32_t, BlockKind, Label, Label>, std::size_t> positions;
  // A choice's rows are large, so they are moved into its first block. Later blocks of the same choice copy
  // them from there.
  std::map<const MethodChoice*, std::size_t> first_blocks;
  for (const LabelledRun& run : runs) {
    MethodChoice& choice = chooser.choose(run);
    const bool is_known = choice.methods.size() == 1;
    const Candidate known = is_known ? choice.methods.front() : Candidate();
    const Label method = is_known ? known.name() : run.method;
    const auto [entry, is_new] =
        positions.try_emplace({run.run->layout, run.kind, method, run.phase}, profile.blocks.size());
    if (is_new) {
      Block block{profile.timings->layouts[run.run->layout].name,
                  run.kind,
                  method,
                  run.phase,
                  known.symbols,
                  known.planned};
      const auto [first, is_first] = first_blocks.try_emplace(&choice, profile.blocks.size());
      if (is_first) block.rows = std::move(choice.rows);
      if (!is_first) block.rows = profile.blocks[first->second].rows;
      const auto root = std::ranges::find_if(block.rows, [&](const Row& row) {
        const Framework name = row.event->framework;
        return !row.parent &&
               (run.kind == BlockKind::kLoad ? name == Framework::kLoad || name == Framework::kInit
                                             : name == Framework::kExecute);
      });
      if (root != block.rows.end()) block.root = root - block.rows.begin();
      profile.blocks.push_back(std::move(block));
    }
    std::vector<const Run*>& members = profile.blocks[entry->second].runs;
    profile.runs.push_back({run.run, entry->second, members.size(), run.number, run.recorded});
    members.push_back(run.run);
  }
}

template <typename File>
void check_names(const File& file, const std::vector<LabelledSlice>& methods) {
  std::vector<std::string> names;
  for (const auto& method : file.methods) names.push_back(method.name);
  for (const LabelledSlice& method : methods) {
    if (std::ranges::count(names, method.label) == 0)
      fail("{}: has no method '{}'; it has {}", file.name, method.label, join(names, ", "));
  }
}

}  // namespace

void check_method_names(const EtRecord& record, const std::vector<LabelledSlice>& methods) {
  check_names(record, methods);
}

Profile link(std::shared_ptr<const Timings> timings, std::shared_ptr<const EtRecord> record,
             const LinkOptions& options, std::shared_ptr<const Program> program) {
  Profile profile{std::move(timings), std::move(record), std::move(program)};
  profile.timebase = timebase_of(*profile.timings, options);
  if (profile.record) check_method_names(*profile.record, options.selection.methods);
  if (!profile.record && profile.program) check_names(*profile.program, options.selection.methods);
  std::vector<Calls> calls;
  for (const Layout& layout : profile.timings->layouts) calls.emplace_back(profile.timings->events, layout);
  check_dumps(profile, calls, options.hertz || options.tick_unit);
  std::vector<LabelledRun> runs = label_runs(*profile.timings, calls, options.selection);
  for (const std::span<LabelledRun> dump : split_by_dump(runs)) {
    set_aside_constant_loads(dump, calls);
    label_with_recorded_calls(dump, profile.timings->dumps[dump.front().run->dump], calls);
  }
  MethodChooser chooser(profile, calls, {profile.timebase.tick, options.backend_units});
  chooser.fit(filtered(runs, &LabelledRun::is_selected));
  name_methods(runs, chooser);
  for (const std::span<LabelledRun> dump : split_by_dump(runs)) add_requests(profile, dump, calls, options);
  add_blocks(profile, chooser,
             select_runs(std::move(runs), *profile.timings, calls, options.selection, profile.health,
                         profile.diagnostics));
  mark_selected_calls(profile);
  for (Block& block : profile.blocks) settle_times(block, profile.diagnostics);
  place_failed_runs(profile);
  check_backend_names(profile, options.backend_units);
  check_pooled_methods(profile);
  diagnose(profile.health, *profile.timings, profile.diagnostics);
  diagnose_recordings(profile);
  return profile;
}

}  // namespace etinspect
