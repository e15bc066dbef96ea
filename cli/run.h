#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "format/terminal.h"

namespace etinspect {

struct Streams {
  std::istream& in;
  std::ostream& out;
  std::ostream& err;
  Terminal terminal;
  bool shows_progress = false;
  /// If set, it is called to end the process as soon as the report is written. That skips freeing a large
  /// graph, which would take a tenth of the run time.
  void (*exit)(int status) = nullptr;
};

/// The whole program. `arguments` do not include its name. Returns the exit status.
int run(std::vector<std::string> arguments, const Streams& streams);

}  // namespace etinspect
