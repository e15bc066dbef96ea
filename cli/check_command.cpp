#include <ostream>

#include "base/error.h"
#include "cli/command.h"
#include "cli/session.h"
#include "load/budget_file.h"
#include "report/check_report.h"

namespace etinspect {
namespace {

Outcome run_check(const Options& options, Session& session) {
  constexpr double kDefaultHeadroom = 0.10;
  if (options.budget.empty() == options.write_budget.empty())
    fail("`inspect check` takes --budget FILE, or --write-budget FILE to start one");
  if (options.headroom && options.write_budget.empty()) fail("--headroom goes with --write-budget");
  Budget budget;
  if (!options.budget.empty()) budget = read_budget(input_name(options.budget), session.read(options.budget));
  const Profile profile = session.read_profile(options.source());
  if (!options.write_budget.empty()) {
    const std::string text =
        budget_text(propose_budget(profile, options.headroom.value_or(kDefaultHeadroom)));
    session.write_file(options.write_budget, [&](std::ostream& out) { out << text; });
    budget = read_budget(options.write_budget, Bytes(text));
  }
  const BudgetCheck result = check_budget(profile, budget, profile.timebase.output_unit(options.report.unit));
  session.emit(check_report(result, options.report));
  return result.outcome();
}

}  // namespace

Command check_command() {
  const OptionGroup budget = {
      "Budget",
      {text_option("--budget", "FILE", "The rules to check, as JSON", &Options::budget),
       text_option("--write-budget", "FILE", "Start a budget from this recording", &Options::write_budget),
       {"--headroom", "PERCENT", "How much that budget allows beyond the recording. Default: 10%",
        [](Options& options, const std::string& text) { options.headroom = parse_percentage(text); }},
       junit_option()}};
  return {
      "check",
      "DUMP...",
      "Whether a recording keeps to a budget",
      {budget, record_options(), run_options(), clock_options(), output_options()},
      {{"inspect check etdump.bin --warmup 1 --write-budget budget.json --headroom 20%", "Start a budget"},
       {"inspect check etdump.bin --warmup 1 --etrecord rec.bin --budget budget.json", "Enforce it"}},
      run_check};
}

}  // namespace etinspect
