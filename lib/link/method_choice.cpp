#include "link/method_choice.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "link/join.h"
#include "link/method_linker.h"

namespace etinspect {
namespace {

std::optional<std::string> only_backend(const EtRecord& record) {
  std::set<std::string> backends;
  for (const Method& method : record.methods) {
    for (const auto& [id, instruction] : method.plan.instructions) {
      if (instruction.backend) backends.insert(*instruction.backend);
    }
  }
  return backends.size() == 1 ? std::optional(*backends.begin()) : std::nullopt;
}

/// Nothing can contradict a method that has no graph, so comparing doubts would always favour it.
bool has_all_graphs(const EtRecord& record) {
  return std::ranges::none_of(record.methods, [](const Method& method) {
    return method.graph.nodes.empty() && !method.plan.instructions.empty();
  });
}

bool needs_method(const LabelledRun& run, const Calls& calls) {
  return run.kind != BlockKind::kOther || !calls.by_instruction.empty();
}

}  // namespace

MethodChooser::MethodChooser(Profile& profile, const std::vector<Calls>& calls, NestOptions options)
    : profile_(profile), calls_(calls), options_(std::move(options)) {
  if (profile.record) options_.only_backend = only_backend(*profile.record);
}

void MethodChooser::fit(const std::vector<LabelledRun>& runs) {
  if (!profile_.record) return;
  std::vector<std::pair<const MethodChoice*, BlockKind>> fitting;
  std::string misfit;
  bool some_run_fits = false;
  for (const LabelledRun& run : runs) {
    const Calls& calls = calls_[run.run->layout];
    const std::size_t known = choices_.size();
    const MethodChoice& choice = choose(run);
    if (choices_.size() == known || !needs_method(run, calls)) continue;
    if (choice.methods.empty()) {
      if (misfit.empty()) misfit = choice.misfit;
      continue;
    }
    some_run_fits |= !calls.by_instruction.empty() && run.kind != BlockKind::kFailedInference;
    fitting.emplace_back(&choice, run.kind);
  }
  const std::string& record = profile_.record->name;
  FileFit& fit = profile_.health.record;
  if (!misfit.empty() && !some_run_fits) {
    fit = {FileFit::State::kMismatch,
           fmt::format("{} is from another model or export than {}: {}. No symbols are shown", record,
                       profile_.timings->dumps.front().name, misfit)};
    choices_.clear();
    options_.only_backend.reset();
    profile_.record = nullptr;
    return;
  }
  fit.state = FileFit::State::kFits;
  if (!misfit.empty())
    fit = {FileFit::State::kFitsSomeRuns,
           fmt::format("some runs fit no method of {} ({}); they get no symbols", record, misfit)};
  for (const auto& [choice, kind] : fitting) report_doubts(*choice, kind);
  profile_.warnings.add_all(profile_.record->warnings);
}

const MethodChoice& MethodChooser::choose(const LabelledRun& run) {
  const auto [entry, is_new] = choices_.try_emplace({run.run->layout, run.kind, run.method});
  MethodChoice& choice = entry->second;
  if (!is_new) return choice;
  const Calls& calls = calls_[run.run->layout];
  if (profile_.record && needs_method(run, calls))
    choice = run.method ? labelled_fit(run, calls) : best_fit(calls, profile_.record->methods);
  choice.rows =
      in_execution_order(choice.methods.empty() ? nest(calls, nullptr, options_) : std::move(choice.rows));
  return choice;
}

/// Pooling another method's runs under the label would make its latency wrong.
MethodChoice MethodChooser::labelled_fit(const LabelledRun& run, const Calls& calls) const {
  const std::vector<Method>& methods = profile_.record->methods;
  MethodChoice labelled = best_fit(calls, {&*std::ranges::find(methods, run.method, &Method::name), 1});
  if (!labelled.methods.empty() && labelled.doubts == MethodChoice::Doubts()) return labelled;
  MethodChoice best = best_fit(calls, methods);
  if (best.methods.empty()) return best;
  if (labelled.methods.empty() || (has_all_graphs(*profile_.record) && best.doubts < labelled.doubts)) {
    fail("--method: inference {} of {} ran '{}', not '{}'; give each method its slice, or leave --method out",
         run.number, profile_.timings->dumps[run.run->dump].name, best.methods.front()->name, *run.method);
  }
  return labelled;
}

MethodChoice MethodChooser::best_fit(const Calls& calls, std::span<const Method> candidates) const {
  const bool weighs_kernels = has_all_graphs(*profile_.record);
  MethodChoice choice;
  for (const Method& method : candidates) {
    MethodLink link = calls.by_instruction.empty() ? MethodLink{.rows = nest(calls, &method, options_)}
                                                   : link_method(calls, method, options_);
    if (!link.misfit.empty()) {
      if (choice.misfit.empty()) choice.misfit = std::move(link.misfit);
      continue;
    }
    const MethodChoice::Doubts doubts(link.contradicted.size(), weighs_kernels ? link.foreign_kernels : 0);
    if (choice.methods.empty() || doubts < choice.doubts) {
      choice = {{&method}, std::move(link.rows), doubts, std::move(link.contradicted)};
    } else if (doubts == choice.doubts) {
      choice.methods.push_back(&method);
      for (std::size_t i = 0; i < link.rows.size(); ++i) {
        keep_agreed(choice.rows[i].symbol, link.rows[i].symbol);
        if (choice.rows[i].backend != link.rows[i].backend) choice.rows[i].backend.reset();
      }
    }
  }
  return choice;
}

void MethodChooser::report_doubts(const MethodChoice& choice, BlockKind kind) {
  if (!choice.contradicted.empty()) {
    profile_.warnings.add(
        warning::kKernelMismatch,
        fmt::format(
            "{} does not match the kernels of {}, first {}; they are left unlinked. Is it from this export?",
            profile_.record->name, counted(choice.contradicted.size(), "instruction"),
            choice.contradicted.front()));
  }
  if (choice.methods.size() < 2 || kind != BlockKind::kInference) return;
  std::vector<std::string> names;
  for (const Method* method : choice.methods) names.push_back(method->name);
  profile_.health.ambiguous_methods.insert(std::move(names));
}

}  // namespace etinspect
