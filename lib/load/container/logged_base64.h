#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "load/container/log_lines.h"

namespace etinspect {

/// A dump that was found in a log's lines.
struct LoggedDump {
  /// Empty if the base64 turned out to be something else.
  std::string bytes;
  /// Where its base64 ends.
  std::size_t last_line = 0;
  std::size_t end_column = 0;
};

/// False if no dump can be in `text`; much quicker than splitting it into lines.
bool may_hold_logged_dump(std::string_view text);

/// The dump whose base64 starts in line `first`, whatever is printed around it. It may be gzipped.
std::optional<LoggedDump> read_logged_dump(const LogLines& lines, std::size_t first);

}  // namespace etinspect
