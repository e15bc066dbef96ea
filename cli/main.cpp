#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "base/os.h"
#include "base/text.h"
#include "cli/run.h"

namespace etinspect {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool takes_escapes(os::Stream stream) { return os::is_terminal(stream) && environment("TERM") != "dumb"; }

Terminal standard_output() {
  Terminal terminal{.color = takes_escapes(os::Stream::kOutput) && environment("NO_COLOR").empty(),
                    .is_screen = os::is_terminal(os::Stream::kOutput)};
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
