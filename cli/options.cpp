#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"

namespace etinspect {
namespace {

template <typename Names>
std::vector<std::string> choices_of(const Names& names) {
  return {names.begin(), names.end()};
}

/// The parser has checked that `name` is among `names`, which are in the enumeration's order.
template <typename Enumeration, typename Names>
Enumeration chosen(const Names& names, const std::string& name) {
  return static_cast<Enumeration>(std::ranges::find(names, name) - names.begin());
}

std::vector<std::string> clock_units() { return {"ns", "us", "ms", "s", "cycles"}; }

std::size_t parse_count(const std::string& text) {
  const auto count = parse_number<std::uint32_t>(text);
  if (!count) fail("'{}' is not a whole number of 0 or more", text);
  return *count;
}

std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view form) {
  const std::size_t mark = text.find('=');
  if (mark == std::string::npos || mark == 0) fail("'{}' is not of the form {}", text, form);
  return {text.substr(0, mark), text.substr(mark + 1)};
}

LabelledSlice parse_labelled_slice(const std::string& text) {
  const auto [label, slice] = split_assignment(text, "NAME=SLICE");
  return {label, parse_slice(slice)};
}

void set_backend_unit(Options& options, const std::string& text) {
  const auto [backend, name] = split_assignment(text, "NAME=UNIT");
  const std::optional<Unit> unit = parse_unit(name);
  if (!unit) fail("'{}' is not one of ns, us, ms, s, cycles, ticks, bytes and count", name);
  options.link.backend_units[backend] = *unit;
}

}  // namespace

std::optional<RollUp> Options::rollup() const {
  if (!by && !depth && !fold) return std::nullopt;
  if ((depth || fold) && by.value_or(By::kModule) != By::kModule)
    fail("--depth and --fold go with --by module");
  return RollUp{by.value_or(By::kModule), depth, fold};
}

Option text_option(std::string_view names, std::string_view value, std::string_view help,
                   std::string Options::*member) {
  return {names, value, help,
          [member](Options& options, const std::string& text) { options.*member = text; }};
}

Option flag_option(std::string_view names, std::string_view help, bool Options::*member) {
  return {names, "", help, [member](Options& options, const std::string&) { options.*member = true; }};
}

Option unit_option() {
  return {"--unit,--target_time_scale", "UNIT", "Unit of the output. Machine formats default to ms",
          [](Options& options, const std::string& text) { options.report.unit = parse_unit(text); },
          clock_units()};
}

Option junit_option() { return text_option("--junit", "FILE", "Also write a JUnit report", &Options::junit); }

Option debug_buffer_option() {
  return text_option("--debug-buffer,--debug_buffer_path", "FILE", "The bytes of the logged tensors",
                     &Options::debug_buffer);
}

std::vector<Option> rollup_options() {
  return {
      {"--by", "KEY", "Add the time up by this",
       [](Options& options, const std::string& text) { options.by = chosen<By>(kByNames, text); },
       choices_of(kByNames)},
      {"--depth", "N", "Cut the module tree below this depth",
       [](Options& options, const std::string& text) { options.depth = parse_count(text); }},
      flag_option("--fold", "Merge numbered modules into layers.*", &Options::fold),
  };
}

OptionGroup record_options() {
  return {"Symbols",
          {text_option("--etrecord,--etrecord_path", "FILE",
                       "The ETRecord, for operators, modules and source lines", &Options::record),
           text_option("--graph", "NAME", "Use another graph saved in the ETRecord", &Options::graph)}};
}

OptionGroup run_options() {
  return {
      "Inferences",
      {{"--runs", "SLICE", "Which of each dump's inferences count, as a Python slice: 1:, :10, 0::2",
        [](Options& options, const std::string& text) { options.link.selection.runs = parse_slice(text); }},
       {"--warmup", "N", "Leave out the first N; the same as --runs N:",
        [](Options& options, const std::string& text) {
          options.link.selection.runs = {static_cast<std::int64_t>(parse_count(text))};
        }},
       {"--method",
        "NAME[=SLICE]",
        "Which method they, or that slice of them, ran",
        [](Options& options, const std::string& text) {
          options.link.selection.methods.push_back(
              parse_labelled_slice(contains(text, "=") ? text : text + "=:"));
        },
        {},
        true},
       {"--phase",
        "NAME=SLICE",
        "Report these apart, as in prefill=:1",
        [](Options& options, const std::string& text) {
          options.link.selection.phases.push_back(parse_labelled_slice(text));
        },
        {},
        true}}};
}

OptionGroup clock_options() {
  return {"Units",
          {unit_option(),
           {"--tick-unit,--source_time_scale", "UNIT",
            "What a tick is. Default: what a console log says, else ns",
            [](Options& options, const std::string& text) { options.link.tick_unit = parse_unit(text); },
            clock_units()},
           {"--frequency", "HZ", "Ticks per second, such as 250MHz; ticks are then cycles",
            [](Options& options, const std::string& text) { options.link.hertz = parse_frequency(text); }},
           {"--backend-unit",
            "NAME=UNIT",
            "What one backend's times are; `ticks` means the runtime's own",
            set_backend_unit,
            {},
            true}}};
}

OptionGroup output_options() {
  return {
      "Output",
      {{"--format", "FORMAT", "Default: table",
        [](Options& options, const std::string& text) {
          options.format = chosen<Format>(kFormatNames, text);
        },
        choices_of(kFormatNames)},
       {"--json", "", "The same as --format json",
        [](Options& options, const std::string&) { options.format = Format::kJson; }},
       text_option("--output,-o", "FILE", "Write there; a failure leaves an existing file as it was",
                   &Options::output),
       {"--sort", "FIELD[:asc|:desc]", "Numbers sort largest first",
        [](Options& options, const std::string& text) { options.selection.sort = parse_sort_order(text); }},
       {"--top", "N", "Keep the first N rows; 0 keeps all",
        [](Options& options, const std::string& text) { options.selection.top = parse_count(text); }},
       {"--filter", "REGEX", "Keep the rows whose name, op or module matches",
        [](Options& options, const std::string& text) { options.selection.filter = compile_filter(text); }},
       {"--columns", "A,B", "Keep these fields",
        [](Options& options, const std::string& text) {
          for (const std::string_view column : split(text, ','))
            options.selection.columns.emplace_back(trim(column));
        }},
       {"--samples", "", "Add each run's time and metadata",
        [](Options& options, const std::string&) { options.report.samples = true; }},
       {"--stacks", "", "Add each node's whole stack trace",
        [](Options& options, const std::string&) { options.report.stacks = true; }},
       {"--tag",
        "KEY=VALUE",
        "Add a constant field to every row",
        [](Options& options, const std::string& text) {
          options.selection.tags.push_back(split_assignment(text, "KEY=VALUE"));
        },
        {},
        true},
       flag_option("--strict", "End with status 2 on any warning", &Options::strict),
       {"--ignore-warning", "CODE", "Leave this warning out",
        [](Options& options, const std::string& text) { options.ignored_warnings.push_back(text); },
        choices_of(warning::kAll), true}}};
}

}  // namespace etinspect
