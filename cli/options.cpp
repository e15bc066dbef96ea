#include "cli/options.h"

#include <array>

#include "base/lists.h"
#include "cli/option_needs.h"

namespace etinspect {
namespace {

std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view form) {
  const std::size_t mark = text.find('=');
  if (mark == std::string::npos || mark == 0) fail("'{}' is not of the form {}", text, form);
  return {text.substr(0, mark), text.substr(mark + 1)};
}

LabelledSlice parse_labelled_slice(const std::string& text) {
  const auto [label, slice] = split_assignment(text, "NAME=SLICE");
  return {label, parse_slice(slice)};
}

void set_backend_unit(BackendUnits& units, const std::string& text) {
  const auto [backend, name] = split_assignment(text, "NAME=UNIT");
  const std::optional<Unit> unit = parse_unit(name);
  if (!unit) fail("'{}' is not one of ns, us, ms, s, cycles, ticks, bytes and count", name);
  units[backend] = *unit;
}

std::vector<std::size_t> parse_chunks(const std::string& text) {
  std::vector<std::size_t> chunks;
  for (const std::string_view chunk : split(text, ',')) {
    if (chunks.emplace_back(parse_count(std::string(trim(chunk)))) == 0)
      fail("a chunk has at least one token");
  }
  return chunks;
}

constexpr std::array<std::string_view, 3> kColorChoices = {"auto", "always", "never"};
constexpr std::array<std::string_view, 5> kClockUnits = {"ns", "us", "ms", "s", "cycles"};

Option format_option(OutputOptions& output, const ExtraOutputs& extras) {
  Option option =
      choice_option<Format>("--format", "FORMAT", "Default: what the name after -o ends in, else table",
                            output.format, kFormatNames);
  option.choices.clear();
  for (const Format format :
       {Format::kTable, Format::kJson, Format::kNdjson, Format::kCsv, Format::kTsv, Format::kMarkdown})
    option.choices.emplace_back(name_of(format));
  for (const Format format : extras.pictures) option.choices.emplace_back(name_of(format));
  return option;
}

Option extra_field_option(std::string_view name, std::string_view help, OutputOptions& output) {
  return needing(need::kExtraFields, Option{name, "", help, [&output, name](const std::string&) {
                                              output.extra_fields.emplace_back(name);
                                            }});
}

}  // namespace

std::size_t parse_count(const std::string& text) {
  const auto count = parse_number<std::uint32_t>(text);
  if (!count) fail("'{}' is not a whole number of 0 or more", text);
  return *count;
}

Option text_option(std::string_view names, std::string_view value, std::string_view help,
                   std::string& target) {
  return {names, value, help, [&target](const std::string& text) { target = text; }};
}

Option flag_option(std::string_view names, std::string_view help, bool& target) {
  return {names, "", help, [&target](const std::string&) { target = true; }};
}

Option unit_option(OutputOptions& output) {
  return needing(need::kRowsOrPage, choice_option<Unit>("--unit,--target_time_scale", "UNIT",
                                                        "Unit of the output. JSON and CSV default to ms",
                                                        output.unit, kClockUnits));
}

Option junit_option(OutputOptions& output) {
  return text_option("--junit", "FILE", "Also write a JUnit report", output.junit);
}

Option debug_buffer_option(std::string& path) {
  return text_option("--debug-buffer,--debug_buffer_path", "FILE", "The bytes of the logged tensors", path);
}

OptionGroup RollUpOptions::group(OutputOptions& output) {
  const OptionGroup group = {
      "Grouping",
      {choice_option<By>("--by", "KEY", "Sum the time by this key", by, kByNames),
       parsed_option("--depth", "N", "Cut the module tree below this depth", depth, parse_count),
       flag_option("--fold", "Merge numbered modules into layers.*", fold),
       needing(need::kRows,
               flag_option("--own-clock", "List only the layers that are in GPU time or NPU cycles",
                           output.own_clock))}};
  return needing(need::kDumpsOrRefusal, needing(need::kNoTrace, group));
}

std::optional<RollUp> RollUpOptions::rollup() const {
  if (!by && !depth && !fold) return std::nullopt;
  if ((depth || fold) && by.value_or(By::kModule) != By::kModule)
    fail("--depth and --fold go with --by module");
  return RollUp{by.value_or(By::kModule), {depth, fold}};
}

OptionGroup record_options(InputOptions& input) {
  return {"Model files",
          {text_option("--etrecord,--etrecord_path", "FILE",
                       "The ETRecord, for operators, modules and source lines", input.source.record),
           text_option("--pte", "FILE", "The program, for methods, operators, shapes and MACs",
                       input.source.program),
           needing(need::kEtRecord,
                   text_option("--graph", "NAME", "Use another graph saved in the ETRecord", input.graph))}};
}

OptionGroup run_options(InputOptions& input) {
  RunSelection& selection = input.link.selection;
  PhaseOptions& phases = input.link.phases;
  const Option runs = parsed_option(
      "--runs", "SLICE", "Which inferences of each dump count, as a Python slice such as 1: or :10 or 0::2",
      selection.runs, parse_slice);
  const Option warmup =
      parsed_option("--warmup", "N", "Skip the first N inferences of each method and phase in each dump",
                    selection.warmup, parse_count);
  const Option only = repeatable({"--only", "NAME", "Keep only this method or phase",
                                  [&](const std::string& name) { selection.only.push_back(name); }});
  const Option method = repeatable(
      {"--method", "NAME[=SLICE]", "Say which method the inferences, or a slice of them, ran",
       [&](const std::string& text) {
         selection.methods.push_back(parse_labelled_slice(contains(text, "=") ? text : text + "=:"));
       }});
  const Option phase =
      repeatable({"--phase", "NAME=SLICE",
                  "Report these inferences separately, as in prefill=:1. `auto` finds a language model's "
                  "prefill and decode",
                  [&](const std::string& text) {
                    if (text == "auto") phases.mode = PhaseOptions::Mode::kAlways;
                    if (text != "auto") selection.phases.push_back(parse_labelled_slice(text));
                    if (phases.mode == PhaseOptions::Mode::kAlways && !selection.phases.empty())
                      fail("give either auto or slices");
                  }});
  const Option tokens =
      parsed_option("--tokens", "N[,N...]", "The number of tokens in each prompt, or in each of its chunks",
                    phases.prompt_chunks, parse_chunks);
  const Option runner_log =
      text_option("--runner-log", "FILE", "Take the token counts from a runner's PyTorchObserver lines",
                  input.runner_log);
  return {"Inferences",
          {needing(need::kDumps, runs), needing(need::kDumps, warmup), needing(need::kRunsOrMethods, only),
           needing(need::kLabelledRuns, needing(need::kRunsOrMethods, method)),
           needing(need::kLabelledRuns, needing(need::kRuns, phase)), needing(need::kTokenPhases, tokens),
           needing(need::kTokenPhases, runner_log)}};
}

OptionGroup clock_options(LinkOptions& link, OutputOptions& output) {
  const OptionGroup group = {
      "Units",
      {unit_option(output),
       choice_option<Unit>("--tick-unit,--source_time_scale", "UNIT",
                           "What a tick is. Default: what a console log says, else ns", link.tick_unit,
                           kClockUnits),
       parsed_option("--frequency", "HZ", "Ticks per second, such as 250MHz; ticks are then cycles",
                     link.hertz, parse_frequency),
       repeatable({"--backend-unit", "NAME=UNIT",
                   "The unit of one backend's times; `ticks` means the same as the runtime's",
                   [&](const std::string& text) { set_backend_unit(link.backend_units, text); }})}};
  return needing(need::kDumps, group);
}

OptionGroup output_options(OutputOptions& output, const ExtraOutputs& extras) {
  Selection& selection = output.selection;
  OptionGroup group = {
      "Output",
      {format_option(output, extras),
       {"--json", "", "The same as --format json",
        [&](const std::string&) { output.format = Format::kJson; }},
       text_option("--output,-o", "FILE",
                   "Write the report to FILE. Only an earlier report in the same format is overwritten",
                   output.path),
       parsed_option("--sort", "FIELD[:asc|:desc]",
                     "Sort by a field or a heading of the table, with the largest numbers first",
                     selection.sort, parse_sort_order),
       parsed_option("--top", "N", "Keep the first N rows of each table; 0 keeps all", selection.top,
                     parse_count),
       {"--filter", "REGEX", "Keep the rows whose name, op or module matches",
        [&](const std::string& text) { selection.filter.emplace(text); }},
       {"--columns", "A,B", "Keep these fields",
        [&](const std::string& text) {
          for (const std::string_view column : split(text, ',')) selection.columns.emplace_back(trim(column));
        }},
       needing(need::kRowsOrPage, repeatable({"--tag", "KEY=VALUE", "Add a constant field to every row",
                                              [&](const std::string& text) {
                                                selection.tags.push_back(split_assignment(text, "KEY=VALUE"));
                                              }})),
       needing(need::kCsvOrTsv,
               text_option(
                   "--null", "TEXT",
                   "What CSV and TSV write for a null, to tell it from empty text such as the root module",
                   output.null_text)),
       needing(need::kTable, choice_option<ColorChoice>("--color", "WHEN",
                                                        "Use colour in the table; `always` suits CI logs",
                                                        output.color, kColorChoices)),
       flag_option("--strict", "End with status 2 on any warning", output.strict),
       repeatable({"--ignore-warning", "CODE", "Leave this warning out",
                   [&](const std::string& text) { output.ignored_warnings.push_back(text); },
                   mapped(warning_codes(), [](std::string_view code) { return std::string(code); })})}};
  if (extras.samples)
    group.options.push_back(extra_field_option("--samples", "Add each run's time and metadata", output));
  if (extras.stacks)
    group.options.push_back(needing(
        need::kStackTraces, extra_field_option("--stacks", "Add each node's whole stack trace", output)));
  return group;
}

}  // namespace etinspect
