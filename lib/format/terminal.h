#pragma once

#include <iosfwd>
#include <optional>
#include <vector>

#include "report/report.h"

namespace etinspect {

struct Terminal {
  /// Null when the output goes to a file or a pipe, where nothing is cut.
  std::optional<std::size_t> width;
  bool color = false;
};

void write_for_terminal(std::ostream& out, const std::vector<Section>& sections, const Terminal& terminal);

}  // namespace etinspect
