#include "cli/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "cli/recorder.h"

namespace etinspect {
namespace {

constexpr std::size_t kIndent = 26;

std::size_t help_width(std::optional<std::size_t> terminal_width) {
  return std::clamp<std::size_t>(terminal_width.value_or(80), 60, 80);
}

/// `start`, then `text` in a column that begins at `indent`.
std::string wrapped(std::string start, std::string_view text, std::size_t indent, std::size_t width) {
  std::string result;
  if (start.size() + 2 > indent && !start.empty()) result = std::exchange(start, "") + "\n";
  std::string line = fmt::format("{:<{}}", start, indent);
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() > indent && line.size() + 1 + word.size() > width)
      result += std::exchange(line, std::string(indent, ' ')) + "\n";
    line += fmt::format("{}{}", line.size() > indent ? " " : "", word);
  }
  return result + line + "\n";
}

/// A shell command, continued with backslashes where it is too long. An option stays beside its value.
std::string command_lines(std::string_view command, std::size_t width) {
  std::vector<std::string> pieces;
  for (const std::string_view word : split(command, ' ')) {
    const bool is_value = !pieces.empty() && pieces.back().starts_with('-') &&
                          !contains(pieces.back(), " ") && !word.starts_with('-');
    if (is_value) {
      pieces.back().append(" ").append(word);
    } else {
      pieces.emplace_back(word);
    }
  }
  constexpr std::string_view kContinued = " \\\n";
  std::string result;
  std::string line = " ";
  for (const std::string& piece : pieces) {
    const std::size_t reserved = &piece == &pieces.back() ? 0 : kContinued.size() - 1;
    if (line.size() + 1 + piece.size() + reserved > width)
      result.append(std::exchange(line, "     ")).append(kContinued);
    line.append(" ").append(piece);
  }
  return result + line + "\n";
}

std::string example_text(const Example& example, std::size_t width) {
  constexpr std::size_t kCommentIndent = 4;
  const std::string purpose = wrapped("", example.purpose, kCommentIndent, width);
  std::string text;
  for (const std::string_view line : split(trim(purpose), '\n')) text += fmt::format("  # {}\n", trim(line));
  for (const std::string_view command : split(example.line, '\n')) text += command_lines(command, width);
  return text;
}

std::string option_text(const Option& option, std::size_t width) {
  return wrapped("  " + usage_of(option), description_of(option), kIndent, width);
}

}  // namespace

std::string usage_of(const Option& option) {
  const std::string_view other = after_last(option.names, ",");
  return fmt::format("{}{}{}{}", other.starts_with("--") ? "" : fmt::format("{}, ", other),
                     before(option.names, ","), option.value.empty() ? "" : " ", option.value);
}

std::string description_of(const Option& option) {
  constexpr std::size_t kMostListed = 12;
  std::string text(option.help);
  if (!option.choices.empty() && option.choices.size() <= kMostListed)
    text += ". One of " + join(option.choices, ", ");
  if (option.repeats && !option.value.ends_with("...")) text += ". Repeatable";
  if (contains(option.names, ",--")) text += fmt::format(". Also {}", after_last(option.names, ","));
  return text;
}

std::string overview_help(std::optional<std::size_t> terminal_width) {
  constexpr auto kCommonUses = std::to_array<Example>(
      {{"inspect record model.pte -o profile\ninspect profile\ninspect advise profile",
        "Record a model on this machine, find its slow layers, and see what to try"},
       {"inspect record old.pte new.pte -o runs\ninspect diff runs --fail-above 5%",
        "Fail a CI job if a change made the model slower"},
       {"inspect record float.pte --values -o float\ninspect record int8.pte --values -o int8\n"
        "inspect compare int8 --against float",
        "Find the layer where quantization loses accuracy"}});
  constexpr std::string_view kCommonOptions =
      "--etrecord --pte --by --warmup --top --sort --filter --format --json --output";
  const std::size_t width = help_width(terminal_width);
  std::string text = fmt::format("inspect {}.\n", kTagline);
  for (const Example& use : kCommonUses) text += "\n" + example_text(use, width);
  text += "\nUsage: inspect [COMMAND] FILE... [OPTION]...\n\n" + wrapped("", kFilesHelp, 0, width);
  text += "\nCommands:\n";
  constexpr std::size_t kSummaryIndent = 12;
  const Usage recorder = recorder_usage();
  text += wrapped(fmt::format("  {}", recorder.name), recorder.summary, kSummaryIndent, width);
  for (CommandMaker* make : kCommands) {
    const Usage usage = make()->usage();
    const std::string_view mark = make == kCommands.front() ? " (the default)" : "";
    text += wrapped(fmt::format("  {}", usage.name), fmt::format("{}{}", usage.summary, mark), kSummaryIndent,
                    width);
  }
  text += "\nCommon options:\n";
  const std::unique_ptr<Command> events = kCommands.front()();
  for (const OptionGroup& group : events->options()) {
    for (const Option& option : group.options) {
      if (lists(kCommonOptions, before(option.names, ","))) text += option_text(option, width);
    }
  }
  text += option_text({"--completions", "SHELL", "Print the completion script for bash, zsh or fish"}, width);
  text += option_text({"--version", "", "Print the version"}, width);
  text += "\nExit status:\n" + wrapped("", kStatuses, 2, width);
  return text + "\n" + wrapped("", "For examples and every option, see `inspect COMMAND --help`.", 0, width);
}

std::string command_help(Command& command, std::optional<std::size_t> terminal_width) {
  const std::size_t width = help_width(terminal_width);
  const Usage usage = command.usage();
  std::string text = fmt::format("Usage: inspect {} {} [OPTION]...\n\n", usage.name, usage.operands) +
                     wrapped("", fmt::format("{}.", usage.summary), 0, width) + "\nExamples:\n";
  for (const Example& example : usage.examples) text += example_text(example, width);
  for (const OptionGroup& group : command.options()) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Option& option : group.options) text += option_text(option, width);
  }
  return text + "\nExit status:\n" + wrapped("", kStatuses, 2, width);
}

}  // namespace etinspect
