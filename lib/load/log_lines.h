#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace etinspect {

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

  /// The pieces that were wrapped off the line's end, up to a few hundred characters.
  [[nodiscard]] std::string wrapped_rest(std::size_t index, std::string_view stamp) const;

 private:
  std::string text_;
  std::vector<std::string_view> lines_;
  /// Where lines were wrapped; 0 if they were not.
  std::size_t width_ = 0;
  /// True if lines were stamped before they were wrapped, so that their pieces have no stamp.
  bool has_bare_pieces_ = false;
};

}  // namespace etinspect
