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

void refuse_conflicts(const CLI::App& app, const LinkOptions& link) {
  const auto given = [&](const char* name) {
    const CLI::Option* option = app.get_option_no_throw(name);
    return option != nullptr && option->count() > 0;
  };
  if (given("--runs") && given("--warmup")) fail("--runs and --warmup both choose inferences; give one");
  if (given("--json") && given("--format")) fail("--json and --format both choose a format; give one");
  if (link.hertz && link.tick_unit.value_or(Unit::kCycles) != Unit::kCycles) {
    fail("--frequency says that ticks are cycles, but --tick-unit says {}", name_of(*link.tick_unit));
  }
}

}  // namespace

void parse_options(Command& command, std::vector<std::string> arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<std::pair<const Option*, const CLI::Option*>> declared;
  std::vector<std::string> names;
  const std::vector<OptionGroup> groups = command.options();
  for (const OptionGroup& group : groups) {
    for (const Option& option : group.options) {
      // Declaring an option compares it with all the others, which is slow, so only those used are declared.
      const auto is_used = [&](std::string_view name) {
        return std::ranges::any_of(arguments,
                                   [&](const std::string& argument) { return argument.starts_with(name); });
      };
      if (std::ranges::any_of(split(option.names, ','), is_used))
        declared.emplace_back(&option, declare(app, option));
      names.emplace_back(main_name(option));
    }
  }
  // CLI11 would take the next word for the value, and `--output="$UNSET" *.etdp` must not name a dump.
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
    for (const std::string& text : parsed->results()) apply(*option, text);
  }
  refuse_conflicts(app, command.input.link);
}

}  // namespace etinspect
