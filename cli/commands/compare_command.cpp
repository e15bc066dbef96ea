#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/files/value_files.h"
#include "load/container/file_kind.h"
#include "load/tensors/npz_reader.h"
#include "report/numerics/compare_report.h"

namespace etinspect {
namespace {

double parse_finite(const std::string& text) {
  const auto number = parse_number<double>(trim(text));
  if (!number || !std::isfinite(*number)) fail("'{}' is not a number", text);
  return *number;
}

double parse_tolerance(const std::string& text) {
  if (parse_finite(text) < 0) fail("a tolerance cannot be negative");
  return parse_finite(text);
}

double parse_decibels(const std::string& text) {
  return parse_finite(std::string(before(lower(text), "db")));
}

double parse_cosine(const std::string& text) {
  if (std::abs(parse_finite(text)) > 1) fail("a cosine is from -1 to 1, such as 0.99");
  return parse_finite(text);
}

double parse_agreement(const std::string& text) {
  if (parse_percentage(text) > 1) fail("no more than 100% can agree");
  return parse_percentage(text);
}

Outcome emit_comparison(const Pairing& pairing, const ValueGates& gates, Outputs& outputs) {
  const ValueComparison comparison = compare_values(pairing, gates);

  return outputs.emit(compare_report(comparison), comparison.outcome());
}

class CompareCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"compare",
            "FOLDER|DUMP",
            "The layer that loses accuracy, and a gate on the results",
            {{"inspect compare int8.profile --against float.profile",
              "Two builds that were recorded with --values, layer by layer"},
             {"inspect compare int8.profile --against float.profile --results --min-top1 95%",
              "Gate the results on a set of inputs"},
             {"inspect compare etdump.bin --etrecord rec.bin --debug-buffer debug.bin --against eager.npz",
              "A device's values against eager PyTorch"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup values = {
        "Values",
        {debug_buffer_option(debug_buffer_),
         text_option(
             "--against", "FILE",
             "Another folder or dump, an .npz keyed by value name, or an .npy. Default: the ETRecord's "
             "reference outputs",
             against_),
         text_option("--against-etrecord", "FILE", "Its ETRecord. Default: its own, or else --etrecord",
                     against_record_),
         text_option("--against-debug-buffer", "FILE", "That dump's debug buffer", against_buffer_),
         text_option("--against-pte", "FILE", "That dump's program, if it is a tapped one", against_program_),
         flag_option("--results", "Compare and gate only the method's results", only_results_)}};
    const OptionGroup gate = {
        "Gate",
        {parsed_option("--atol", "X", "Fail where |value - expected| > atol + rtol * |expected|",
                       gates_.tolerances.absolute, parse_tolerance),
         parsed_option("--rtol", "X", "The relative part of that", gates_.tolerances.relative,
                       parse_tolerance),
         parsed_option("--min-snr", "DB", "Fail where the signal-to-noise ratio is lower",
                       gates_.tolerances.least_snr, parse_decibels),
         parsed_option("--min-cosine", "X", "Fail if a result's cosine with the expected one is lower",
                       gates_.least_cosine, parse_cosine),
         parsed_option("--min-top1", "PERCENT",
                       "Fail if a smaller share of the results has the expected top class", gates_.least_top1,
                       parse_agreement)}};
    return {values, gate, record_options(input), run_options(input),
            output_options(output, {.stacks = true})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {compare_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const LoggedBuild build = read_logged_build(inputs, input.source, debug_buffer_);
    const ValueSide side{build.profile, build.runs};
    const auto finish = [&](Pairing pairing) {
      if (only_results_) pairing.keep_only_results();
      return emit_comparison(pairing, gates_, outputs);
    };
    std::error_code missing;
    const bool is_folder = against_ != "-" && std::filesystem::is_directory(against_, missing);
    const Bytes file = against_.empty() || is_folder ? Bytes() : inputs.read(against_);
    const bool is_archive = kind_of(file.view()) == FileKind::kNpz || kind_of(file.view()) == FileKind::kNpy;
    if ((!against_program_.empty() || !against_buffer_.empty()) && (against_.empty() || is_archive))
      fail("--against-debug-buffer and --against-pte go with --against DUMP");
    if (!against_record_.empty() && (against_.empty() || kind_of(file.view()) == FileKind::kNpy))
      fail("--against-etrecord goes with --against DUMP, or an .npz");
    if (against_.empty()) return finish(pair_with_reference(side));
    if (is_archive) {
      const auto record = against_record_.empty() ? nullptr : inputs.read_record(against_record_);
      return finish(pair_with_archive(side, NpzReader(input_name(against_), file), record.get()));
    }
    Source other_source{.dumps = {against_}, .record = against_record_, .program = against_program_};
    if (inputs.resolve(other_source).record.empty()) other_source.record = input.source.record;
    const LoggedBuild other = read_logged_build(inputs, other_source, against_buffer_);
    if (gates_.any() && is_same_recording(side, {other.profile, other.runs}))
      fail("{}: --against names the same recording, so this gate could never fail", input_name(against_));
    return finish(pair_with_dump(side, {other.profile, other.runs}));
  }

 private:
  std::string debug_buffer_;
  std::string against_;
  std::string against_record_;
  std::string against_buffer_;
  std::string against_program_;
  bool only_results_ = false;
  ValueGates gates_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<CompareCommand>(); }

Outcome compare_with_reference(const Profile& profile, const std::string& debug_buffer, Inputs& inputs,
                               Outputs& outputs) {
  const std::vector<RunValues> runs = inputs.read_values(profile, debug_buffer);
  return emit_comparison(pair_with_reference({profile, runs}), {}, outputs);
}

}  // namespace etinspect
