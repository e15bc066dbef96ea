#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "base/os/system.h"
#include "base/text.h"
#include "cli/run.h"

namespace etinspect {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool takes_escapes(os::Stream stream) { return os::is_terminal(stream) && environment("TERM") != "dumb"; }

/// The default for --color. CI systems show colour in their logs, though the output is a pipe.
bool wants_color() {
  const auto is_set = [](const char* name) { return !environment(name).empty() && environment(name) != "0"; };
  return environment("NO_COLOR").empty() &&
         (takes_escapes(os::Stream::kOutput) || is_set("FORCE_COLOR") || is_set("CLICOLOR_FORCE"));
}

Terminal standard_output() {
  Terminal terminal{.color = wants_color(), .is_screen = os::is_terminal(os::Stream::kOutput)};
  if (const auto columns = parse_number<std::uint16_t>(environment("COLUMNS")); columns > 0) {
    terminal.width = *columns;
  } else if (os::is_terminal(os::Stream::kOutput)) {
    terminal.width = os::terminal_width().value_or(80);
  }
  return terminal;
}

}  // namespace
}  // namespace etinspect

int main(int argc, char** argv) {
  using namespace etinspect;
  os::prepare_process();
  std::ios::sync_with_stdio(false);
  return run({argv + 1, argv + argc},
             {std::cin, std::cout, std::cerr, standard_output(), takes_escapes(os::Stream::kError),
              [](int status) { std::exit(status); }});
}
