#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "load/log/log_text.h"

namespace etinspect {

/// A dump's first 16 base64 digits end in `kDumpMark`. The base64 of a gzip stream starts with `kGzipMark`.
inline constexpr std::string_view kDumpMark = "RDAw";
inline constexpr std::string_view kGzipMark = "H4sI";

/// A dump that was found in a log.
struct LoggedDump {
  /// Empty if the base64 turned out to be something else.
  std::string bytes;
  /// The line in which its base64 ends, and what follows it there.
  std::string_view last_line;
  std::string_view rest_of_line;
};

/// Quick tests that only search for the two marks. They can give false positives.
bool may_hold_logged_dump(std::string_view text);
bool has_two_logged_dumps(std::string_view text);

/// The dump whose base64 starts in `line`, whatever is printed around it. It may be gzipped. If pieces of it
/// are missing, the bytes are fewer than its size prefix says.
std::optional<LoggedDump> read_logged_dump(const LogText& log, std::string_view line);

}  // namespace etinspect
