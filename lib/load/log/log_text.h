#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace etinspect {

/// What a program printed, however the log was stored. Everything that reads a log goes through this class,
/// which undoes gzip, UTF-16, JSON, escapes inside base64, terminal colours and each kind of line end.
///
/// A line is a view into the text, without its line break. There is no index of lines, so a log takes no more
/// memory for having short ones.
class LogText {
 public:
  using Line = std::optional<std::string_view>;

  /// The text stays empty unless the file contains one of `words`. That avoids copying a large file that is
  /// no log.
  LogText(const Bytes& file, std::initializer_list<std::string_view> words);
  LogText(const LogText&) = delete;
  LogText& operator=(const LogText&) = delete;

  [[nodiscard]] std::string_view view() const { return text_; }

  [[nodiscard]] Line first_line() const { return line_at(0); }
  [[nodiscard]] Line line_after(std::string_view line) const { return line_at(end_of(line) + 1); }
  /// Empty for the first line.
  [[nodiscard]] std::string_view line_before(std::string_view line) const;
  /// The line's number, from 1. This scans all the text before the line.
  [[nodiscard]] std::size_t number_of(std::string_view line) const;
  /// Whether the log stops in this line, before its line break.
  [[nodiscard]] bool is_cut(std::string_view line) const { return end_of(line) == text_.size(); }

 private:
  [[nodiscard]] std::size_t end_of(std::string_view line) const {
    return static_cast<std::size_t>(line.data() - text_.data()) + line.size();
  }
  [[nodiscard]] Line line_at(std::size_t start) const;

  std::string text_;
};

}  // namespace etinspect
