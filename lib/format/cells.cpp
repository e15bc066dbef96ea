#include "format/cells.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"

namespace etinspect {

std::size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  std::size_t width = 0;
  while (!text.empty()) width += cell_width(take_code_point(text));
  return width;
}

std::string cut_to_width(std::string_view text, std::size_t width, bool keep_end) {
  const std::size_t whole = display_width(text);
  if (whole <= width) return std::string(text);
  if (width == 0) return {};
  std::string_view rest = text;
  for (std::size_t passed = 0;;) {
    const std::size_t kept = text.size() - rest.size();
    passed += cell_width(take_code_point(rest));
    if (keep_end && whole - passed < width) return "…" + std::string(rest);
    if (!keep_end && passed >= width) return std::string(text.substr(0, kept)) + "…";
  }
}

std::string draw_bar(double length, std::size_t width) {
  constexpr std::array<std::string_view, 8> kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths =
      static_cast<std::size_t>(std::lround(std::clamp(length, 0.0, 1.0) * static_cast<double>(width * 8)));
  std::string bar;
  for (std::size_t i = 0; i < eighths / 8; ++i) bar += "█";
  return bar + std::string(kEighths.at(eighths == 0 && length > 0 ? 1 : eighths % 8));
}

}  // namespace etinspect
