#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "format/format.h"
#include "link/linker.h"
#include "time/rollup.h"

namespace etinspect {

struct CommandFacts;
struct GivenOption;

/// What must be true of a run for an option to take effect. option_needs.h has the common ones.
struct Need {
  std::function<bool(const CommandFacts& facts, const GivenOption& option)> is_met;
  /// Why the option has no effect otherwise.
  std::string_view reason;
  /// Whether that is an error. If not, it draws a note.
  bool refuses = false;
};

/// An option as it stood on the command line.
struct GivenOption {
  std::string name;
  std::string value;
  bool names_file = false;
  std::vector<const Need*> needs;
};

/// The parser, the help, the man page and the shell completions are all made from these.
struct Option {
  /// Spellings with commas between them, the main one first: "--output,-o".
  std::string_view names;
  /// What it takes, as the help calls it; empty for a flag. "FILE" completes to files, and one that ends
  /// in "..." takes several words.
  std::string_view value;
  std::string_view help;
  std::function<void(const std::string&)> apply;
  std::vector<std::string> choices;
  bool repeats = false;
  std::vector<const Need*> needs;
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

Option text_option(std::string_view names, std::string_view value, std::string_view help,
                   std::string& target);
Option flag_option(std::string_view names, std::string_view help, bool& target);

/// An option whose value goes through `parse`.
template <typename Target, typename Parse>
Option parsed_option(std::string_view names, std::string_view value, std::string_view help, Target& target,
                     Parse parse) {
  return {names, value, help, [&target, parse](const std::string& text) { target = parse(text); }};
}

/// An option that picks from an enumeration, whose names are `choices` in order.
template <typename Enumeration, typename Target, typename Names>
Option choice_option(std::string_view names, std::string_view value, std::string_view help, Target& target,
                     const Names& choices) {
  const auto apply = [&target, &choices](const std::string& text) {
    target = static_cast<Enumeration>(std::ranges::find(choices, text) - choices.begin());
  };
  return {names, value, help, apply, {choices.begin(), choices.end()}};
}

inline Option repeatable(Option option) {
  option.repeats = true;
  return option;
}

/// `need` must outlast the command's run.
inline Option needing(const Need& need, Option option) {
  option.needs.push_back(&need);
  return option;
}

inline OptionGroup needing(const Need& need, OptionGroup group) {
  for (Option& option : group.options) option.needs.push_back(&need);
  return group;
}

std::size_t parse_count(const std::string& text);

// The options that several commands share. An empty path means that the option was not given.

/// The files of one profile, and which of its inferences count.
struct Source {
  std::vector<std::string> dumps;
  std::string record;
  std::optional<Slice> runs;
  std::string program;
  bool is_resolved = false;
};

struct InputOptions {
  /// `source.dumps` holds all the operands, of any kind. `Inputs::resolve` sorts them by their content.
  Source source;
  std::string graph;
  std::string runner_log;
  LinkOptions link;
};

enum class ColorChoice { kAuto, kAlways, kNever };

struct OutputOptions {
  Format format = Format::kTable;
  ColorChoice color = ColorChoice::kAuto;
  std::string path;
  std::string junit;
  /// What CSV and TSV write for a null.
  std::string null_text;
  std::optional<Unit> unit;
  Selection selection;
  /// The given options that add fields, such as "--samples".
  std::vector<std::string> extra_fields;
  bool strict = false;
  std::vector<std::string> ignored_warnings;
  bool own_clock = false;

  [[nodiscard]] ReportOptions report() const {
    return {unit, selection.reorders(), selection.top, own_clock};
  }
};

/// What the parser fills in, beside a command's own members.
struct ParsedOptions {
  InputOptions input;
  OutputOptions output;
  std::vector<GivenOption> given;

  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::count(given, name, &GivenOption::name) > 0;
  }
};

/// The formats and options that a command offers beyond the table, Markdown, JSON, NDJSON, CSV and TSV.
struct ExtraOutputs {
  std::vector<Format> pictures;
  bool samples = false;
  bool stacks = false;
};

struct RollUpOptions {
  std::optional<By> by;
  std::optional<std::size_t> depth;
  bool fold = false;

  OptionGroup group(OutputOptions& output);
  /// Null without --by. --depth and --fold imply --by module.
  [[nodiscard]] std::optional<RollUp> rollup() const;
};

inline void find_phases_by_default(PhaseOptions& phases, PhaseOptions::Mode mode) {
  if (phases.mode == PhaseOptions::Mode::kOff) phases.mode = mode;
}

OptionGroup record_options(InputOptions& input);
OptionGroup run_options(InputOptions& input);
OptionGroup clock_options(LinkOptions& link, OutputOptions& output);
OptionGroup output_options(OutputOptions& output, const ExtraOutputs& extras = {});
Option unit_option(OutputOptions& output);
Option junit_option(OutputOptions& output);
Option debug_buffer_option(std::string& path);

}  // namespace etinspect
