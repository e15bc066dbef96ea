#include "link/runs/method_choice.h"

#include <algorithm>
#include <set>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/fit/record_fit.h"
#include "link/place/join.h"
#include "link/place/program_rows.h"

namespace etinspect {
namespace {

std::optional<std::string> only_backend(const std::vector<Candidate>& methods) {
  std::set<std::string> backends;
  for (const Candidate& method : methods) {
    const Plan& plan = method.planned != nullptr ? method.planned->plan : method.symbols->plan;
    for (const auto& [id, instruction] : plan.instructions) {
      if (instruction.backend) backends.insert(*instruction.backend);
    }
  }
  return backends.size() == 1 ? std::optional(*backends.begin()) : std::nullopt;
}

/// Whether the ETRecord has a graph for each method. No kernel can contradict a method without a graph, so
/// that method would always seem to fit best.
bool has_all_graphs(std::span<const Candidate> methods) {
  return std::ranges::none_of(methods, [](const Candidate& method) {
    return method.symbols != nullptr && method.symbols->graph.nodes.empty() &&
           !method.symbols->plan.instructions.empty();
  });
}

bool needs_method(const LabelledRun& run, const Calls& calls) {
  return run.kind != BlockKind::kOther || !calls.by_instruction.empty();
}

bool has_symbols(const MethodChoice& choice) {
  return !choice.methods.empty() && choice.methods.front().symbols != nullptr;
}

void keep_agreed(Row& row, const Row& other) {
  keep_agreed(row.location, other.location);
  row.backend = row.location.backend;
  row.plan = nullptr;
  row.planned = nullptr;
  row.blob_nodes.clear();
}

}  // namespace

MethodChooser::MethodChooser(Profile& profile, const std::vector<Calls>& calls, NestOptions options)
    : profile_(profile), calls_(calls), options_(std::move(options)) {}

void MethodChooser::fit(const std::vector<LabelledRun>& runs) {
  list_candidates();
  if (profile_.program) fit_program(runs);
  if (profile_.record && profile_.program) {
    if (const std::string misfit = misfit_between(*profile_.record, *profile_.program); !misfit.empty())
      drop_record(profile_.program->name, misfit);
  }
  options_.only_backend = only_backend((profile_.program ? in_program_ : in_record_).all());
  if (profile_.record) fit_record(runs);
  for (const LabelledRun& run : runs) choose(run);
  for (const auto& [key, choice] : choices_) report_mismatches(choice, std::get<BlockKind>(key));
  if (profile_.record) profile_.diagnostics.add_all(profile_.record->diagnostics);
}

/// Drops the .pte if any run fits none of its methods. A .pte holds every method of its model, so that run
/// came from another program.
void MethodChooser::fit_program(const std::vector<LabelledRun>& runs) {
  const std::vector<Candidate>& methods = in_program_.all();
  std::set<std::uint32_t> layouts;
  for (const LabelledRun& run : runs) {
    const Calls& calls = calls_[run.run->layout];
    if (calls.by_instruction.empty() || !layouts.insert(run.run->layout).second) continue;
    const auto misfit_of = [&](const Candidate& method) {
      return read_with_program(calls, *method.planned).misfit;
    };
    if (std::ranges::any_of(in_program_.plausible_for(calls),
                            [&](const Candidate& method) { return misfit_of(method).empty(); }))
      continue;
    profile_.health.program = {
        FileFit::State::kMismatch,
        fmt::format("{} is another program than {} ran: {}. It is not used", profile_.program->name,
                    profile_.timings->dumps[run.run->dump].name,
                    methods.empty() ? "it has no instructions" : misfit_of(methods.front()))};
    profile_.program = nullptr;
    list_candidates();
    return;
  }
  profile_.health.program.state = FileFit::State::kFits;
}

void MethodChooser::fit_record(const std::vector<LabelledRun>& runs) {
  std::optional<std::string> misfit;
  bool some_run_fits = false;
  for (const LabelledRun& run : runs) {
    const Calls& calls = calls_[run.run->layout];
    const MethodChoice& choice = choose(run);
    if (has_symbols(choice)) {
      some_run_fits |= !calls.by_instruction.empty() && run.kind != BlockKind::kFailedInference;
    } else if (!misfit && !choice.misfit.empty()) {
      misfit = choice.misfit;
    }
  }
  profile_.health.record.state = FileFit::State::kFits;
  if (misfit && !some_run_fits) {
    drop_record(profile_.timings->dumps.front().name, *misfit);
  } else if (misfit) {
    profile_.health.record = {
        FileFit::State::kFitsSomeRuns,
        fmt::format("some runs fit no method of {} ({}); they get no module or source line",
                    profile_.record->name, *misfit)};
  }
}

void MethodChooser::drop_record(const std::string& other_file, const std::string& misfit) {
  profile_.health.record = {
      FileFit::State::kMismatch,
      fmt::format("{} is from another model or export than {}: {}. No modules or source lines are shown",
                  profile_.record->name, other_file, misfit)};
  choices_.clear();
  profile_.record = nullptr;
  list_candidates();
  options_.only_backend = only_backend(in_program_.all());
}

void MethodChooser::list_candidates() {
  const Program* program = profile_.program.get();
  std::vector<Candidate> recorded;
  std::vector<Candidate> planned;
  if (profile_.record) {
    for (const Method& method : profile_.record->methods)
      recorded.push_back({&method, program != nullptr ? program->find(method.name) : nullptr});
  }
  if (program != nullptr) {
    for (const ProgramMethod& method : program->methods) {
      if (!method.is_constant()) planned.push_back({.planned = &method});
    }
  }
  in_record_ = MethodCandidates(std::move(recorded));
  in_program_ = MethodCandidates(std::move(planned));
}

MethodChoice& MethodChooser::choose(const LabelledRun& run) {
  const auto [entry, is_new] = choices_.try_emplace({run.run->layout, run.kind, run.method});
  MethodChoice& choice = entry->second;
  if (!is_new) return choice;
  const Calls& calls = calls_[run.run->layout];
  const auto fit_among = [&](MethodCandidates& methods) {
    return run.method ? labelled_fit(run, methods) : best_fit(calls, methods);
  };
  // An ETRecord may hold only some of a program's methods.
  const bool only_program_has_it =
      run.recorded != nullptr && !in_record_.has(*run.method) && in_program_.has(*run.method);
  if (needs_method(run, calls) && !only_program_has_it) choice = fit_among(in_record_);
  if (needs_method(run, calls) && choice.methods.empty()) {
    // The program may have a method that the ETRecord lacks. The reason why the ETRecord did not fit is kept.
    std::string misfit = std::move(choice.misfit);
    choice = fit_among(in_program_);
    choice.misfit = std::move(misfit);
  }
  choice.rows =
      in_execution_order(choice.methods.empty() ? nest(calls, nullptr, options_) : std::move(choice.rows));
  return choice;
}

/// Checks the method that --method or the recording.json states for a run, and fails if another fits better.
/// Runs of another method under that name would make its latency wrong.
MethodChoice MethodChooser::labelled_fit(const LabelledRun& run, MethodCandidates& candidates) {
  const std::vector<Candidate>& methods = candidates.all();
  const Calls& calls = calls_[run.run->layout];
  const auto named = std::ranges::find(methods, run.method, &Candidate::name);
  MethodChoice labelled =
      named == methods.end() ? MethodChoice() : best_among(calls, {&*named, 1}, has_all_graphs({&*named, 1}));
  if (!labelled.methods.empty() && labelled.mismatches == MethodChoice::Mismatches()) return labelled;
  MethodChoice best = best_fit(calls, candidates);
  if (best.methods.empty()) return best;
  if (labelled.methods.empty() || (has_all_graphs(methods) && best.mismatches < labelled.mismatches)) {
    const Dump& dump = profile_.timings->dumps[run.run->dump];
    if (run.recorded != nullptr)
      fail("{}: says that inference {} of {} is the method '{}', but it ran '{}'", dump.recording->name,
           run.number, dump.name, *run.method, best.methods.front().name());
    fail("--method: inference {} of {} ran '{}', not '{}'; give each method its slice, or leave --method out",
         run.number, dump.name, best.methods.front().name(), *run.method);
  }
  return labelled;
}

MethodChoice MethodChooser::best_fit(const Calls& calls, MethodCandidates& methods) {
  const bool weighs_kernels = has_all_graphs(methods.all());
  const std::vector<Candidate> plausible = methods.plausible_for(calls);
  MethodChoice choice = best_among(calls, plausible, weighs_kernels);
  // The quick test drops only methods that some instruction contradicts. They need a full trial only if the
  // best of the others is contradicted too.
  const bool is_settled =
      plausible.size() == methods.all().size() || (!choice.methods.empty() && choice.mismatches.first == 0);
  if (is_settled) return choice;
  return best_among(calls, methods.all(), weighs_kernels);
}

MethodChoice MethodChooser::best_among(const Calls& calls, std::span<const Candidate> methods,
                                       bool weighs_kernels) {
  if (methods.size() > limits::kFreeTrials && !calls.by_instruction.empty())
    trial_events_ += (methods.size() - limits::kFreeTrials) * calls.layout.columns.size();
  if (trial_events_ > limits::kTrialEvents) {
    fail("{}: has too many alike methods to try each on every run; say which ran with --method",
         methods.front().symbols != nullptr ? profile_.record->name : profile_.program->name);
  }
  MethodChoice choice;
  for (const Candidate& method : methods) {
    MethodLink link = link_method(calls, method, options_);
    if (!link.misfit.empty()) {
      if (choice.misfit.empty()) choice.misfit = std::move(link.misfit);
      continue;
    }
    const MethodChoice::Mismatches mismatches(link.contradicted.size() + link.unaligned.size(),
                                              weighs_kernels ? link.foreign_kernels : 0);
    if (choice.methods.empty() || mismatches < choice.mismatches) {
      choice = {{method},
                std::move(link.rows),
                mismatches,
                std::move(link.contradicted),
                std::move(link.unaligned)};
    } else if (mismatches == choice.mismatches) {
      choice.methods.push_back(method);
      for (std::size_t i = 0; i < link.rows.size(); ++i) keep_agreed(choice.rows[i], link.rows[i]);
    }
  }
  return choice;
}

void MethodChooser::report_mismatches(const MethodChoice& choice, BlockKind kind) {
  const auto complain = [&](const std::string& file, const std::vector<InstructionId>& ids,
                            std::string_view outcome) {
    profile_.diagnostics.add(
        coded("kernel-mismatch"),
        fmt::format("{} does not match the kernels of {}, first {}; {}. Is it from this export?", file,
                    counted(ids.size(), "instruction"), ids.front(), outcome));
  };
  if (!choice.contradicted.empty())
    complain(profile_.record->name, choice.contradicted, "they are left unlinked");
  if (!choice.unaligned.empty())
    complain(profile_.program->name, choice.unaligned,
             "only their convolutions and matrix products are linked");
  if (choice.methods.size() < 2 || kind != BlockKind::kInference) return;
  profile_.diagnostics.add(
      coded("ambiguous-method"),
      fmt::format("methods {} fit the same runs; say which ran with --method NAME[=SLICE]",
                  join(mapped(choice.methods, &Candidate::name), " and ")));
}

}  // namespace etinspect
