#include <memory>
#include <string>
#include <vector>

#include <filesystem>

#include "base/os/system.h"
#include "cli/command.h"
#include "compile/trace_reader.h"
#include "report/compile/compile_report.h"

namespace etinspect {
namespace {

class CompileCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {
        "compile",
        "TRACE...",
        "Where torch.compile's time goes",
        {{"inspect compile trace_dir", "The tree of phases, from a run with TORCH_TRACE=trace_dir"},
         {"inspect compile chromium_events.json --by name", "The costliest phases, from tlparse's output"}}};
  }

  std::vector<OptionGroup> options() override {
    return {{"Phases",
             {needing(need::kRows, Option{"--by",
                                          "KEY",
                                          "Sum the time by this key",
                                          [this](const std::string&) { by_name_ = true; },
                                          {"name"}}),
              unit_option(output)}},
            output_options(output, {{Format::kTrace, Format::kFolded}})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override {
    return {compile_schema(), compile_by_name_schema()};
  }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const std::vector<std::string> paths = os::expand_wildcards(input.source.dumps);
    if (paths.empty())
      fail("which trace? Name a TORCH_TRACE folder or log, or tlparse's chromium_events.json");
    std::vector<CompileTrace> traces;
    for (const std::string& operand : paths) {
      std::error_code missing;
      const bool is_folder = std::filesystem::is_directory(operand, missing);
      for (const std::string& path : is_folder ? traces_in_folder(operand) : std::vector{operand})
        traces.push_back(read_compile_trace(input_name(path), inputs.read(path), is_folder));
    }
    const CompileProfile profile = analyze_compile(traces);
    return outputs.emit(compile_report(profile, by_name_, output.report()));
  }

 private:
  bool by_name_ = false;
};

}  // namespace

std::unique_ptr<Command> compile_command() { return std::make_unique<CompileCommand>(); }

}  // namespace etinspect
