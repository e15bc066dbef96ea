#include "cli/options.h"

#include <array>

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

constexpr std::array<std::string_view, 5> kClockUnits = {"ns", "us", "ms", "s", "cycles"};

Option format_option(OutputOptions& output, const Honours& honours) {
  Option option = choice_option<Format>("--format", "FORMAT", "Default: table", output.format, kFormatNames);
  option.choices.clear();
  for (const Format format :
       {Format::kTable, Format::kJson, Format::kNdjson, Format::kCsv, Format::kTsv, Format::kMarkdown})
    option.choices.emplace_back(name_of(format));
  for (const Format format : honours.pictures) option.choices.emplace_back(name_of(format));
  return option;
}

Option extra_field_option(std::string_view name, std::string_view help, OutputOptions& output) {
  return {name, "", help, [&output, name](const std::string&) { output.extra_fields.emplace_back(name); }};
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
  return choice_option<Unit>("--unit,--target_time_scale", "UNIT",
                             "Unit of the output. Machine formats default to ms", output.unit, kClockUnits);
}

Option junit_option(OutputOptions& output) {
  return text_option("--junit", "FILE", "Also write a JUnit report", output.junit);
}

Option debug_buffer_option(std::string& path) {
  return text_option("--debug-buffer,--debug_buffer_path", "FILE", "The bytes of the logged tensors", path);
}

OptionGroup RollUpOptions::group(OutputOptions& output) {
  return {"Roll-ups",
          {choice_option<By>("--by", "KEY", "Add the time up by this", by, kByNames),
           parsed_option("--depth", "N", "Cut the module tree below this depth", depth, parse_count),
           flag_option("--fold", "Merge numbered modules into layers.*", fold),
           flag_option("--own-clock", "Make the rows the layers that a GPU or an NPU timed itself",
                       output.own_clock)}};
}

std::optional<RollUp> RollUpOptions::rollup() const {
  if (!by && !depth && !fold) return std::nullopt;
  if ((depth || fold) && by.value_or(By::kModule) != By::kModule)
    fail("--depth and --fold go with --by module");
  return RollUp{by.value_or(By::kModule), {depth, fold}};
}

OptionGroup record_options(InputOptions& input) {
  return {"Symbols",
          {text_option("--etrecord,--etrecord_path", "FILE",
                       "The ETRecord, for operators, modules and source lines", input.source.record),
           text_option("--pte", "FILE", "The program, for methods, operators, shapes and the work done",
                       input.source.program),
           text_option("--graph", "NAME", "Use another graph saved in the ETRecord", input.graph)}};
}

OptionGroup run_options(InputOptions& input) {
  RunSelection& selection = input.link.selection;
  PhaseOptions& phases = input.link.phases;
  return {
      "Inferences",
      {parsed_option("--runs", "SLICE",
                     "Which of each dump's inferences count, as a Python slice: 1:, :10, 0::2",
                     selection.runs, parse_slice),
       parsed_option("--warmup", "N", "Leave out each dump's first N of each method and phase",
                     selection.warmup, parse_count),
       repeatable({"--only", "NAME", "Keep only this method or phase",
                   [&](const std::string& name) { selection.only.push_back(name); }}),
       repeatable({"--method", "NAME[=SLICE]", "Which method they, or that slice of them, ran",
                   [&](const std::string& text) {
                     selection.methods.push_back(
                         parse_labelled_slice(contains(text, "=") ? text : text + "=:"));
                   }}),
       repeatable({"--phase", "NAME=SLICE",
                   "Report these apart, as in prefill=:1. `auto` finds a language model's prefill and decode",
                   [&](const std::string& text) {
                     if (text == "auto") phases.mode = PhaseOptions::Mode::kAlways;
                     if (text != "auto") selection.phases.push_back(parse_labelled_slice(text));
                     if (phases.mode == PhaseOptions::Mode::kAlways && !selection.phases.empty())
                       fail("give either auto or slices");
                   }}),
       parsed_option("--tokens", "N[,N...]", "The tokens in each prompt, or in each of its chunks",
                     phases.prompt_chunks, parse_chunks),
       text_option("--runner-log", "FILE", "Take those from the runner's PyTorchObserver lines",
                   input.runner_log)}};
}

OptionGroup clock_options(LinkOptions& link, OutputOptions& output) {
  return {"Units",
          {unit_option(output),
           choice_option<Unit>("--tick-unit,--source_time_scale", "UNIT",
                               "What a tick is. Default: what a console log says, else ns", link.tick_unit,
                               kClockUnits),
           parsed_option("--frequency", "HZ", "Ticks per second, such as 250MHz; ticks are then cycles",
                         link.hertz, parse_frequency),
           repeatable({"--backend-unit", "NAME=UNIT",
                       "What one backend's times are; `ticks` means the runtime's own",
                       [&](const std::string& text) { set_backend_unit(link.backend_units, text); }})}};
}

OptionGroup output_options(OutputOptions& output, const Honours& honours) {
  Selection& selection = output.selection;
  OptionGroup group = {
      "Output",
      {format_option(output, honours),
       {"--json", "", "The same as --format json",
        [&](const std::string&) { output.format = Format::kJson; }},
       text_option("--output,-o", "FILE", "Write there; a failure leaves an existing file as it was",
                   output.path),
       parsed_option("--sort", "FIELD[:asc|:desc]", "Numbers sort largest first", selection.sort,
                     parse_sort_order),
       parsed_option("--top", "N", "Keep the first N rows; 0 keeps all", selection.top, parse_count),
       {"--filter", "REGEX", "Keep the rows whose name, op or module matches",
        [&](const std::string& text) { selection.filter.emplace(text); }},
       {"--columns", "A,B", "Keep these fields",
        [&](const std::string& text) {
          for (const std::string_view column : split(text, ',')) selection.columns.emplace_back(trim(column));
        }},
       repeatable(
           {"--tag", "KEY=VALUE", "Add a constant field to every row",
            [&](const std::string& text) { selection.tags.push_back(split_assignment(text, "KEY=VALUE")); }}),
       text_option("--null", "TEXT",
                   "What CSV and TSV write for a null, to tell it from empty text such as the root module",
                   output.null_text),
       flag_option("--strict", "End with status 2 on any warning", output.strict),
       repeatable({"--ignore-warning",
                   "CODE",
                   "Leave this warning out",
                   [&](const std::string& text) { output.ignored_warnings.push_back(text); },
                   {warning::kAll.begin(), warning::kAll.end()}})}};
  if (honours.samples)
    group.options.push_back(extra_field_option("--samples", "Add each run's time and metadata", output));
  if (honours.stacks)
    group.options.push_back(extra_field_option("--stacks", "Add each node's whole stack trace", output));
  return group;
}

}  // namespace etinspect
