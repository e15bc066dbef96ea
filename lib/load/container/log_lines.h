#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace etinspect {

/// Of a line that was wrapped after stamping, only the first piece has a stamp.
enum class Wrapping { kNone, kAfterStamping, kBeforeStamping };

/// The lines of a captured console. A terminal may have coloured, stamped and wrapped any of them.
class LogLines {
 public:
  explicit LogLines(std::string_view text);
  LogLines(const LogLines&) = delete;
  LogLines& operator=(const LogLines&) = delete;

  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  std::string_view operator[](std::size_t index) const { return lines_[index]; }

  /// The line less a start that has the form of `stamp`, whatever its numbers.
  [[nodiscard]] std::string_view without_stamp(std::size_t index, std::string_view stamp) const;

  /// What may have been wrapped off the line's end, up to a few hundred characters. Colours and stamps blur
  /// the width, so it can run on into the next lines.
  [[nodiscard]] std::string continuation(std::size_t index, std::string_view stamp, Wrapping wrapping) const;

 private:
  std::string text_;
  std::vector<std::string_view> lines_;
};

}  // namespace etinspect
