#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.h"
#include "link/fit/record_fit.h"
#include "report/pictures/pictures.h"
#include "report/program/graph_report.h"

namespace etinspect {
namespace {

class GraphCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"graph",
            "ETRECORD [DUMP] [PTE]",
            "The nodes in an ETRecord, and what is delegated",
            {{"inspect graph rec.bin", "What is delegated and what is not"},
             {"inspect graph rec.bin model.pte", "The same with nothing left undecided"},
             {"inspect graph rec.bin model.pte -o graph.html", "Draw it, with each partition outlined"},
             {"inspect graph rec.bin --filter attention --top 0", "Every node of the attention modules"}}};
  }

  std::vector<OptionGroup> options() override {
    OptionGroup symbols = record_options(input);
    symbols.options.push_back(repeatable({"--method", "NAME", "List only this method",
                                          [this](const std::string& name) { wanted_.push_back({name}); }}));
    return {symbols, output_options(output, {.pictures = {Format::kHtml}, .stacks = true})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {graph_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const Source& source = inputs.resolved();
    if (source.record.empty() && source.dumps.size() != 1)
      fail("`inspect graph` takes one ETRecord, and perhaps its dump or its program");
    // A lone operand of another kind is best explained by the record's reader.
    const auto record = inputs.read_record(source.record.empty() ? source.dumps.front() : source.record);
    check_method_names(*record, wanted_);

    Profile profile;
    if (!source.dumps.empty()) {
      profile = inputs.read_profile();
    } else if (!source.program.empty()) {
      profile.program = inputs.read_program(source.program);
      if (const std::string misfit = misfit_between(*record, *profile.program); !misfit.empty())
        profile.health.record = {FileFit::State::kMismatch,
                                 fmt::format("{} is from another model or export than {}: {}", record->name,
                                             profile.program->name, misfit)};
    }
    Diagnostics diagnostics = record->diagnostics;
    // What is odd about the runs is of no concern to a graph.
    diagnose({.record = profile.health.record, .program = profile.health.program}, Timings(), diagnostics);
    const bool fits = profile.health.record.state != FileFit::State::kMismatch;

    std::vector<Delegation> methods;
    for (const Method& method : record->methods) {
      if (!wanted_.empty() && std::ranges::count(wanted_, method.name, &LabelledSlice::label) == 0) continue;
      methods.push_back(fits ? delegation_of(method, &profile,
                                             profile.program ? profile.program->find(method.name) : nullptr)
                             : delegation_of(method));
    }
    Report report = graph_report(methods, diagnostics);
    add_graph_page(report, methods, record->name);
    return outputs.emit(std::move(report));
  }

 private:
  std::vector<LabelledSlice> wanted_;
};

}  // namespace

std::unique_ptr<Command> graph_command() { return std::make_unique<GraphCommand>(); }

}  // namespace etinspect
