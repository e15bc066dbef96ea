#include "cli/help.h"

#include "format/cells.h"
#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("all help fits 80 columns, or a narrower terminal", "[cli]") {
  for (const std::optional<std::size_t> width :
       {std::optional<std::size_t>(), std::optional<std::size_t>(200), std::optional<std::size_t>(60)}) {
    std::string pages = overview_help(width);
    for (CommandMaker* make : kCommands) pages += command_help(*make(), width);
    for (const std::string_view line : split_lines(pages)) {
      INFO(line);
      CHECK(display_width(line) <= std::min<std::size_t>(80, width.value_or(80)));
    }
  }
}

TEST_CASE("help opens with the common uses, and names the recorder and every command", "[cli]") {
  const std::string help = inspect({"--help"}).out;
  CHECK_THAT(std::string(before(help, "Commands:")),
             says("inspect record") && says("inspect diff") && says("inspect compare"));
  for (CommandMaker* make : kCommands)
    CHECK_THAT(help, says("\n  " + std::string(make()->usage().name) + " "));
  CHECK(inspect({"help", "diff"}).out == inspect({"diff", "-h"}).out);
}

TEST_CASE("a completion script is printed for each shell", "[cli]") {
  for (const char* shell : {"bash", "zsh", "fish"})
    CHECK_THAT(inspect({"--completions", shell}).out, says("fail-above") && says("markdown"));
  CHECK_THAT(refusal({"--completions", "csh"}), says("bash, zsh or fish"));
  CHECK_THAT(refusal({"--completions"}), says("bash, zsh or fish"));
}

}  // namespace etinspect::testing
