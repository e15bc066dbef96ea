#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/session.h"
#include "load/container/file_kind.h"
#include "load/tensors/npz_reader.h"
#include "report/compare_report.h"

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

}  // namespace

Outcome run_compare(const Options& options, Session& session) {
  const Profile profile = session.read_profile(options.source());
  const std::vector<RunValues> runs = session.read_values(profile, options.debug_buffer);
  const auto finish = [&](const Pairing& pairing) {
    const ValueComparison comparison = compare_values(pairing, options.tolerances);
    session.emit(compare_report(comparison, options.report));
    return comparison.outcome();
  };
  const bool has_other_side = !options.against_record.empty() || !options.against_debug_buffer.empty();
  const Bytes against = options.against.empty() ? Bytes() : session.read(options.against);
  const bool is_npz = is_zip(against.view()) && kind_of(against.view()) != FileKind::kRecord;
  if (has_other_side && (options.against.empty() || is_npz))
    fail("--against-etrecord and --against-debug-buffer go with --against DUMP");
  if (options.against.empty()) return finish(pair_with_reference({profile, runs}));
  if (is_npz)
    return finish(pair_with_archive({profile, runs}, NpzReader(input_name(options.against), against)));
  const Profile other = session.read_profile(
      {{options.against}, options.against_record.empty() ? options.record : options.against_record});
  const std::vector<RunValues> other_runs = session.read_values(other, options.against_debug_buffer);
  return finish(pair_with_dump({profile, runs}, {other, other_runs}));
}

Command compare_command() {
  const OptionGroup values = {
      "Values",
      {debug_buffer_option(),
       text_option("--against", "FILE",
                   "An .npz keyed by value name, or another dump. Default: the ETRecord's reference outputs",
                   &Options::against),
       text_option("--against-etrecord", "FILE", "That dump's ETRecord. Default: --etrecord",
                   &Options::against_record),
       text_option("--against-debug-buffer", "FILE", "That dump's debug buffer",
                   &Options::against_debug_buffer)}};
  const OptionGroup gate = {"Gate",
                            {{"--atol", "X", "Fail where |value - expected| > atol + rtol * |expected|",
                              [](Options& options, const std::string& text) {
                                options.tolerances.absolute = parse_tolerance(text);
                              }},
                             {"--rtol", "X", "The relative part of that",
                              [](Options& options, const std::string& text) {
                                options.tolerances.relative = parse_tolerance(text);
                              }},
                             {"--min-snr", "DB", "Fail where the signal-to-noise ratio is lower",
                              [](Options& options, const std::string& text) {
                                options.tolerances.least_snr =
                                    parse_finite(std::string(before(lower(text), "db")));
                              }}}};
  return {"compare",
          "DUMP",
          "The first layer whose values go wrong",
          {values, gate, record_options(), run_options(), clock_options(), output_options()},
          {{"inspect compare etdump.bin --etrecord rec.bin --debug-buffer debug.bin --atol 1e-4",
            "The results against the reference outputs"},
           {"inspect compare etdump.bin --etrecord rec.bin --debug-buffer debug.bin --against eager.npz",
            "Every layer against eager PyTorch"}},
          run_compare};
}

}  // namespace etinspect
