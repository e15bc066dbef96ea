#pragma once

#include <iosfwd>
#include <optional>
#include <vector>

#include "table/table.h"

namespace etinspect {

struct Terminal {
  /// Null when the output goes to a file or a pipe, where nothing is cut.
  std::optional<std::size_t> width;
  bool color = false;
  /// False for a file or a pipe, even if COLUMNS gives it a width.
  bool is_screen = false;
};

void write_for_terminal(std::ostream& out, const std::vector<Section>& sections, const View& view,
                        const Terminal& terminal);

}  // namespace etinspect
