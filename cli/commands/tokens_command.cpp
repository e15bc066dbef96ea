#include <memory>
#include <vector>

#include "cli/command.h"
#include "report/time/tokens_report.h"

namespace etinspect {
namespace {

class TokensCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"tokens",
            "DUMP...",
            "A language model's first token, and its tokens a second",
            {{"inspect tokens run.etdp model.pte --tokens 64",
              "Prefill and decode rates, for a prompt of 64 tokens"},
             {"inspect tokens run.etdp --runner-log out.txt", "With the counts that the runner printed"}}};
  }

  std::vector<OptionGroup> options() override {
    return {record_options(input), run_options(input), clock_options(input.link, output),
            output_options(output)};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {tokens_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    find_phases_by_default(input.link.phases, PhaseOptions::Mode::kLabelCached);
    const Profile profile = inputs.read_profile();
    const Overview overview(profile, output.report());
    const TokenAnalysis analysis = analyze_tokens(profile, overview.groups);
    if (analysis.phases.empty()) {
      fail(
          "{}: no method that ran is known to have a KV cache; add the .pte, or --phase auto if it is a "
          "language model all the same",
          profile.timings->dumps.front().name);
    }
    return outputs.emit(tokens_report(overview, analysis));
  }
};

}  // namespace

std::unique_ptr<Command> tokens_command() { return std::make_unique<TokensCommand>(); }

}  // namespace etinspect
