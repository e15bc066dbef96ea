#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/text.h"
#include "cli/run.h"

namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

etinspect::Terminal standard_output() {
  const bool is_terminal = ::isatty(STDOUT_FILENO) != 0;
  etinspect::Terminal terminal{.color = is_terminal && environment("NO_COLOR").empty() &&
                                        environment("TERM") != "dumb"};
  winsize size{};
  if (const auto columns = etinspect::parse_number<std::uint16_t>(environment("COLUMNS")); columns > 0) {
    terminal.width = *columns;
  } else if (is_terminal) {
    terminal.width = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  }
  return terminal;
}

}  // namespace

int main(int argc, char** argv) {
  // `inspect ... | head` ends quietly even under a parent that ignores the signal.
  std::signal(SIGPIPE, SIG_DFL);
  // A file size limit is then a failed write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // The process is short-lived, so the heap may grow in large steps and need never shrink.
  ::mallopt(M_TOP_PAD, 16 << 20);
  ::mallopt(M_MXFAST, 0);
#endif
  std::ios::sync_with_stdio(false);
  const bool shows_progress = ::isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb";
  return etinspect::run({argv + 1, argv + argc},
                        {std::cin, std::cout, std::cerr, standard_output(), shows_progress});
}
