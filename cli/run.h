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
  /// If set, it ends the process once the report is out. Freeing a large graph piece by piece takes a tenth
  /// of the time.
  void (*exit)(int status) = nullptr;
};

/// The whole program. `arguments` do not include its name. Returns the exit status.
int run(std::vector<std::string> arguments, const Streams& streams);

}  // namespace etinspect
