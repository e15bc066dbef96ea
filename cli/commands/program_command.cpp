#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"
#include "report/program/program_report.h"

namespace etinspect {
namespace {

class ProgramCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"program",
            "PTE",
            "What a .pte holds: methods, backends, operators",
            {{"inspect model.pte", "Its methods, with their inputs, partitions, memory and MACs"},
             {"inspect program model.pte --by op", "The operators that the runtime must have"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup rows = {"Rows",
                              {{"--by",
                                "KEY",
                                "Default: method",
                                [this](const std::string& key) { by_op_ = key == "op"; },
                                {"method", "op"}}}};
    return {rows, record_options(input), output_options(output)};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override {
    return {program_schema(), operators_schema()};
  }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const DescribedProgram program = inputs.read_program_alone("program");
    return outputs.emit(by_op_ ? operators_report(program) : program_report(program));
  }

 private:
  bool by_op_ = false;
};

}  // namespace

std::unique_ptr<Command> program_command() { return std::make_unique<ProgramCommand>(); }

}  // namespace etinspect
