#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"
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

Outcome emit_comparison(const Pairing& pairing, const Tolerances& tolerances, Outputs& outputs) {
  const ValueComparison comparison = compare_values(pairing, tolerances);
  return outputs.emit(compare_report(comparison), comparison.outcome());
}

class CompareCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"compare",
            "DUMP",
            "The first layer whose values go wrong",
            {{"inspect compare etdump.bin --etrecord rec.bin --debug-buffer debug.bin --atol 1e-4",
              "The results against the reference outputs"},
             {"inspect compare etdump.bin --etrecord rec.bin --debug-buffer debug.bin --against eager.npz",
              "Every layer against eager PyTorch"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup values = {
        "Values",
        {debug_buffer_option(debug_buffer_),
         text_option("--against", "FILE",
                     "An .npz keyed by value name, an .npy, or another dump. Default: the ETRecord's "
                     "reference outputs",
                     against_),
         text_option("--against-etrecord", "FILE", "That dump's ETRecord. Default: --etrecord",
                     against_record_),
         text_option("--against-debug-buffer", "FILE", "That dump's debug buffer", against_buffer_)}};
    const OptionGroup gate = {
        "Gate",
        {parsed_option("--atol", "X", "Fail where |value - expected| > atol + rtol * |expected|",
                       tolerances_.absolute, parse_tolerance),
         parsed_option("--rtol", "X", "The relative part of that", tolerances_.relative, parse_tolerance),
         parsed_option("--min-snr", "DB", "Fail where the signal-to-noise ratio is lower",
                       tolerances_.least_snr, parse_decibels)}};
    return {values, gate, record_options(input), run_options(input),
            output_options(output, {.stacks = true})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {compare_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const Profile profile = inputs.read_profile();
    const std::vector<RunValues> runs = inputs.read_values(profile, debug_buffer_);
    const auto finish = [&](const Pairing& pairing) {
      return emit_comparison(pairing, tolerances_, outputs);
    };
    const Bytes against = against_.empty() ? Bytes() : inputs.read(against_);
    const FileKind kind = kind_of(against.view());
    const bool is_npz = kind == FileKind::kNpz || kind == FileKind::kNpy;
    if ((!against_record_.empty() || !against_buffer_.empty()) && (against_.empty() || is_npz))
      fail("--against-etrecord and --against-debug-buffer go with --against DUMP");
    if (against_.empty()) return finish(pair_with_reference({profile, runs}));
    if (is_npz) return finish(pair_with_archive({profile, runs}, NpzReader(input_name(against_), against)));
    const Profile other =
        inputs.read_profile({{against_}, against_record_.empty() ? input.source.record : against_record_});
    const std::vector<RunValues> other_runs = inputs.read_values(other, against_buffer_);
    if (tolerances_.is_gate() && is_same_recording({profile, runs}, {other, other_runs}))
      fail("{}: both sides are the same recording, so this gate could never fail", input_name(against_));
    return finish(pair_with_dump({profile, runs}, {other, other_runs}));
  }

 private:
  std::string debug_buffer_;
  std::string against_;
  std::string against_record_;
  std::string against_buffer_;
  Tolerances tolerances_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<CompareCommand>(); }

Outcome compare_with_reference(const Profile& profile, const std::string& debug_buffer, Inputs& inputs,
                               Outputs& outputs) {
  const std::vector<RunValues> runs = inputs.read_values(profile, debug_buffer);
  return emit_comparison(pair_with_reference({profile, runs}), {}, outputs);
}

}  // namespace etinspect
