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
};

/// The whole program. `arguments` do not include its name. Returns the exit status.
int run(std::vector<std::string> arguments, const Streams& streams);

}  // namespace etinspect
