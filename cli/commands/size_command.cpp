#include <memory>
#include <optional>
#include <vector>

#include "cli/command.h"
#include "report/program/size_report.h"

namespace etinspect {
namespace {

class SizeCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {
        "size",
        "PTE",
        "Why a .pte is as large as it is",
        {{"inspect size model.pte", "Its bytes by kind, its largest weights, and those stored twice"},
         {"inspect size model.pte --etrecord rec.bin --by module --fold", "Its bytes by layer"},
         {"inspect size model.pte --etrecord rec.bin --format html -o size.html", "A flame graph of it"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup rows = {
        "Grouping",
        {choice_option<SizeBy>("--by", "KEY", "Add the bytes up by this; module needs the ETRecord", by_,
                               kSizeByNames),
         parsed_option("--depth", "N", "Cut modules below this depth", modules_.depth, parse_count),
         flag_option("--fold", "Merge numbered modules into layers.*", modules_.fold)}};
    return {rows, record_options(input), output_options(output, {{Format::kFolded, Format::kHtml}})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {size_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    if (modules_.depth || modules_.fold) {
      if (by_.value_or(SizeBy::kModule) != SizeBy::kModule) fail("--depth and --fold go with --by module");
      by_ = SizeBy::kModule;
    }
    const DescribedProgram program = inputs.read_program_alone("size");
    if (by_ == SizeBy::kModule && inputs.resolved().record.empty())
      fail("--by module needs --etrecord, since a program names no modules; try --by weight");
    const FileSizes sizes(program, modules_);
    return outputs.emit(size_report(sizes, program.diagnostics, by_));
  }

 private:
  std::optional<SizeBy> by_;
  ModuleDetail modules_;
};

}  // namespace

std::unique_ptr<Command> size_command() { return std::make_unique<SizeCommand>(); }

}  // namespace etinspect
