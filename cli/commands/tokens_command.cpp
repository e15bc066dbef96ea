#include <filesystem>
#include <memory>
#include <vector>

#include "cli/command.h"
#include "load/container/dump_file.h"
#include "load/container/file_role.h"
#include "load/log/runner_stats.h"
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
             {"inspect tokens run.etdp --runner-log out.txt", "With the counts that the runner printed"},
             {"inspect tokens out.txt", "The runner's own figures, with no dump"}}};
  }

  std::vector<OptionGroup> options() override {
    return {record_options(input), run_options(input), clock_options(input.link, output),
            output_options(output)};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {tokens_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    if (const std::vector<std::string> logs = logs_without_dumps(inputs); !logs.empty())
      return report_on_logs(logs, inputs, outputs);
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

 private:
  /// The operands and --runner-log, if all of them are logs with a runner's lines and no dump; else none.
  std::vector<std::string> logs_without_dumps(Inputs& inputs) const {
    std::vector<std::string> logs = input.source.dumps;
    if (logs.empty() && !input.runner_log.empty()) logs.push_back(input.runner_log);
    for (const std::string& path : logs) {
      if (std::error_code missing; path != "-" && (!std::filesystem::exists(path, missing) ||
                                                   std::filesystem::is_directory(path, missing)))
        return {};
      const Bytes file = inputs.read(path);
      if (role_of(file) != FileRole::kUnknown ||
          within(input_name(path), [&] { return read_generations(file).empty() || holds_dump(file); }))
        return {};
    }
    return logs;
  }

  Outcome report_on_logs(const std::vector<std::string>& logs, Inputs& inputs, Outputs& outputs) const {
    const RunSelection& selection = input.link.selection;
    if (!selection.only.empty() || !selection.methods.empty() || !selection.phases.empty() ||
        !input.link.phases.prompt_chunks.empty() || input.link.tick_unit || input.link.hertz ||
        !input.link.backend_units.empty())
      fail("{}: holds no dump, so only --runs and --warmup can choose among its prompts",
           input_name(logs.front()));
    inputs.note_runs_from_log();
    std::vector<Generation> chosen;
    for (const std::string& path : logs) {
      const std::vector<Generation> printed = read_generations(inputs.read(path));
      for (std::size_t i = selection.warmup; i < printed.size(); ++i) {
        if (selection.runs.selects(i, printed.size())) chosen.push_back(printed[i]);
      }
    }
    if (chosen.empty()) fail("{}: --runs or --warmup leaves no prompt", input_name(logs.front()));
    const TokenAnalysis analysis = analyze_runner_lines(chosen);
    if (analysis.phases.empty())
      fail("{}: holds no dump, and its PyTorchObserver lines have no times", input_name(logs.front()));
    return outputs.emit(runner_tokens_report(analysis, output.report()));
  }
};

}  // namespace

std::unique_ptr<Command> tokens_command() { return std::make_unique<TokensCommand>(); }

}  // namespace etinspect
