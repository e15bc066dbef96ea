#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/line.h"

namespace etinspect {

/// As in Markdown, a plain line that starts with four spaces is code. It is neither wrapped nor marked up, so
/// that it can be copied.
inline bool is_code(const Line& line) {
  return line.size() == 1 && line.front().style == Style::kPlain && line.front().text.starts_with("    ");
}

/// Terminal cells that printable UTF-8 takes: two for a wide character, none for a combining one.
std::size_t display_width(std::string_view text);

/// At most `width` cells, with an ellipsis where text was left out.
std::string cut_to_width(std::string_view text, std::size_t width, bool keep_end);

/// A bar of up to `width` cells, in eighths of a cell.
std::string draw_bar(double length, std::size_t width);

}  // namespace etinspect
