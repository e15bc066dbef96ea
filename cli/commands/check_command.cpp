#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "cli/command.h"
#include "gate/budget/budget_proposal.h"

#include "load/budget_file.h"
#include "report/gate/check_report.h"

namespace etinspect {
namespace {

class CheckCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"check",
            "DUMP...",
            "Whether a recording or a program keeps to a budget",
            {{"inspect check model.pte --budget budget.json",
              "Size, planned memory and delegation, with no device"},
             {"inspect check dumps/ --warmup 1 --write-budget budget.json --headroom 20%",
              "Start a budget from seven dumps"},
             {"inspect check etdump.bin --warmup 1 --etrecord rec.bin --budget budget.json", "Enforce it"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup budget = {
        "Budget",
        {text_option("--budget", "FILE", "The rules to check, as JSON", budget_path_),
         text_option("--write-budget", "FILE", "Start a budget from this recording", new_budget_path_),
         parsed_option("--headroom", "PERCENT",
                       "How much that budget allows beyond the recording. Default: 10%", headroom_,
                       parse_percentage),
         junit_option(output)}};
    return {budget, record_options(input), run_options(input), clock_options(input.link, output),
            output_options(output)};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {check_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    constexpr double kDefaultHeadroom = 0.10;
    if (budget_path_.empty() == new_budget_path_.empty())
      fail("`inspect check` takes --budget FILE, or --write-budget FILE to start one");
    if (headroom_ && new_budget_path_.empty()) fail("--headroom goes with --write-budget");
    Budget budget;
    if (!budget_path_.empty()) budget = read_budget(input_name(budget_path_), inputs.read(budget_path_));
    // The same for every budget, so that no rule changes what another measures.
    find_phases_by_default(input.link.phases, PhaseOptions::Mode::kLabelCached);
    inputs.accept_counter_logs();
    const Source& source = inputs.resolved();
    const auto program = source.program.empty() ? nullptr : inputs.read_program(source.program);
    const auto profile =
        program && source.dumps.empty() ? nullptr : std::make_unique<const Profile>(inputs.read_profile());
    const auto is_about_bytes = [](const Rule& rule) {
      return rule.measure == Measure::kSize || rule.measure == Measure::kMemory;
    };
    if (!new_budget_path_.empty() || std::ranges::any_of(budget, is_about_bytes))
      objections_to(inputs.diagnostics(), gate_basis::kWeights).refuse_if_unusable();
    BudgetProposal proposal;
    if (!new_budget_path_.empty()) {
      proposal = propose_budget(profile.get(), program.get(), headroom_.value_or(kDefaultHeadroom));
      const std::string text = budget_text(proposal.budget);
      outputs.write_file(new_budget_path_, budget_output(),
                         [&](std::ostream& out) { out << signed_budget(text); });
      budget = read_budget(new_budget_path_, Bytes(text));
    }
    BudgetCheck result = check_budget(profile.get(), program.get(), budget, output.unit);
    result.diagnostics.add_all(proposal.caveats);
    return outputs.emit(with_notes_shown(check_report(result, output.report())), result.outcome());
  }

 private:
  std::string budget_path_;
  std::string new_budget_path_;
  std::optional<double> headroom_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace etinspect
