#include "cli/help.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace etinspect {
namespace {

constexpr std::size_t kIndent = 28;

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

std::string help_text(Command& command, bool is_top_level, std::optional<std::size_t> width) {
  const std::size_t room = std::clamp<std::size_t>(width.value_or(100), 60, 110);
  const Usage usage = command.usage();
  std::string text;
  if (is_top_level) {
    text =
        fmt::format("inspect {}.\n\nUsage: inspect [COMMAND] FILE... [OPTION]...\n\nCommands:\n", kTagline);
    for (CommandMaker* make : kCommands) {
      const Usage each = make()->usage();
      text += wrapped(fmt::format("  {} {}", each.name, each.operands), each.summary, kIndent, room);
    }
    text +=
        "\n" +
        wrapped(
            "",
            "`inspect COMMAND --help` tells more. A dump may be gzipped, in base64 or inside a console log; "
            "`-` is standard input. The rest of this page is about `events`, the default.",
            0, room);
  } else {
    text =
        fmt::format("Usage: inspect {} {} [OPTION]...\n\n{}.\n", usage.name, usage.operands, usage.summary);
  }
  text += "\nExamples:\n";
  for (const Example& example : usage.examples)
    text += fmt::format("  # {}\n  {}\n", example.purpose, example.line);
  for (const OptionGroup& group : command.options()) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Option& option : group.options)
      text += wrapped("  " + usage_of(option), description_of(option), kIndent, room);
  }
  return text + "\nExit status:\n" + wrapped("", kStatuses, 2, room);
}

}  // namespace etinspect
