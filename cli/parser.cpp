// The only file that includes CLI11, which is slow to compile.
#include "cli/parser.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

std::string_view main_name(const Option& option) { return before(option.names, ","); }

void apply(const Option& option, const std::string& text) {
  within(main_name(option), [&] {
    // An unset shell variable must not turn into a default.
    if (text.empty() && !option.value.empty()) fail("its value is empty");
    if (!option.choices.empty() && std::ranges::count(option.choices, text) == 0)
      fail("'{}' is not one of {}", text, join(option.choices, ", "));
    option.apply(text);
  });
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  if (option.value.empty()) return app.add_flag(std::string(option.names));
  const bool takes_several = option.value.ends_with("...");
  CLI::Option* declared = app.add_option(std::string(option.names), CLI::callback_t(), "");
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  return takes_several ? declared->expected(1, -1)->allow_extra_args() : declared->expected(1);
}

void refuse_conflicts(const ParsedOptions& options) {
  const LinkOptions& link = options.input.link;
  if (options.has("--runs") && options.has("--warmup"))
    fail("--runs and --warmup both choose inferences; give one");
  if (options.has("--json") && options.has("--format"))
    fail("--json and --format both choose a format; give one");
  if (link.hertz && link.tick_unit.value_or(Unit::kCycles) != Unit::kCycles) {
    fail("--frequency says that ticks are cycles, but --tick-unit says {}", name_of(*link.tick_unit));
  }
}

/// Without --format, `-o out.html` writes HTML. `offered` are the command's formats.
void choose_format_by_name(Command& command, const std::vector<std::string>& offered) {
  std::optional<Format> format = format_of_file_name(command.output.path);
  if (!format || command.has("--format") || command.has("--json")) return;
  const auto is_offered = [&](Format each) { return std::ranges::count(offered, name_of(each)) > 0; };
  if (format == Format::kTrace && !is_offered(*format) && lower(command.output.path).ends_with(".json"))
    format = Format::kJson;
  if (!is_offered(*format))
    fail("{}: its name asks for --format {}, which `inspect {}` does not have; it has {}",
         command.output.path, name_of(*format), command.usage().name, join(offered, ", "));
  command.output.format = *format;
}

}  // namespace

void parse_options(Command& command, std::vector<std::string> arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<std::pair<const Option*, const CLI::Option*>> declared;
  std::vector<std::string> names;
  std::vector<std::string> formats;
  const std::vector<OptionGroup> groups = command.options();
  for (const OptionGroup& group : groups) {
    for (const Option& option : group.options) {
      // CLI11 compares each new option with all the others, which slows start-up. So it is told only of those
      // on the command line.
      const auto is_used = [&](std::string_view name) {
        return std::ranges::any_of(arguments,
                                   [&](const std::string& argument) { return argument.starts_with(name); });
      };
      if (std::ranges::any_of(split(option.names, ','), is_used))
        declared.emplace_back(&option, declare(app, option));
      names.emplace_back(main_name(option));
      if (main_name(option) == "--format") formats = option.choices;
    }
  }
  // After an empty `--output=`, CLI11 would take the next word as the value, and that is often a dump.
  for (const std::string& word :
       std::span(arguments).first(std::ranges::find(arguments, "--") - arguments.begin())) {
    if (word.starts_with('-') && word.find('=') == word.size() - 1)
      fail("{}: its value is empty", before(word, "="));
  }
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ArgumentMismatch& problem) {
    fail("{}: needs a value", before(problem.what(), ":"));
  } catch (const CLI::Error& problem) {
    fail("{}", problem.what());
  }

  bool only_operands = false;
  for (std::string& word : app.remaining()) {
    if (word == "--" && !std::exchange(only_operands, true)) continue;
    if (word.size() > 1 && word.starts_with('-') && !only_operands) {
      const std::string hint = suggestion(before(word, "="), names);
      fail("`inspect {}` has no option {}{}", command.usage().name, word,
           hint.empty() ? "; see --help" : hint);
    }
    command.input.source.dumps.push_back(std::move(word));
  }
  for (const auto& [option, parsed] : declared) {
    if (parsed->count() > 1 && !option->repeats && !option->value.empty())
      fail("{} is given more than once", main_name(*option));
    for (const std::string& text : parsed->results()) {
      apply(*option, text);
      command.given.push_back({std::string(main_name(*option)), option->value.empty() ? "" : text,
                               option->value == "FILE", option->needs});
    }
  }
  refuse_conflicts(command);
  choose_format_by_name(command, formats);
}

}  // namespace etinspect
