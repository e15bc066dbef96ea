#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"
#include "report/graph_report.h"

namespace etinspect {
namespace {

class GraphCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"graph",
            "RECORD",
            "The nodes in an ETRecord, and what is delegated",
            {{"inspect graph rec.bin", "What is delegated and what is not"},
             {"inspect graph rec.bin --filter attention --top 0", "Every node of the attention modules"}}};
  }

  std::vector<OptionGroup> options() override {
    OptionGroup symbols = record_options(input);
    symbols.options.push_back(repeatable({"--method", "NAME", "List only this method",
                                          [this](const std::string& name) { wanted_.push_back({name}); }}));
    return {symbols, output_options(output, {.stacks = true})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {graph_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const Source& source = input.source;
    if (source.dumps.size() + (source.record.empty() ? 0 : 1) != 1)
      fail("`inspect graph` takes one ETRecord");
    const auto record = inputs.read_record(source.record.empty() ? source.dumps.front() : source.record);
    check_method_names(*record, wanted_);
    std::vector<Delegation> methods;
    for (const Method& method : record->methods) {
      if (wanted_.empty() || std::ranges::count(wanted_, method.name, &LabelledSlice::label) > 0)
        methods.push_back(delegation_of(method));
    }
    outputs.emit(graph_report(methods, record->warnings));
    return Outcome::kPassed;
  }

 private:
  std::vector<LabelledSlice> wanted_;
};

}  // namespace

std::unique_ptr<Command> graph_command() { return std::make_unique<GraphCommand>(); }

}  // namespace etinspect
