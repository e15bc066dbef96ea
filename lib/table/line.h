#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/lists.h"

namespace etinspect {

enum class Style { kPlain, kBold, kDim, kAccent, kGood, kBad, kCaution };

struct Text {
  std::string text;
  Style style = Style::kPlain;
  /// In a cell, draws a bar of this length, from 0 to 1, instead of the text.
  std::optional<double> bar;
};

using Line = std::vector<Text>;

inline Line note(std::string text) { return {{std::move(text), Style::kDim}}; }
inline Line caution(std::string text) { return {{std::move(text), Style::kCaution}}; }

/// A label and its facts, as in "forward   20 runs · p50 1 ms". Labels are padded so that the facts line up.
inline Line fact_line(std::string label, const std::vector<Line>& facts) {
  constexpr std::size_t kLabelWidth = 9;
  label.resize(std::max(label.size(), kLabelWidth) + 1, ' ');
  Line line = {{std::move(label), Style::kAccent}};
  for (const Line& fact : facts) {
    if (line.size() > 1) line.push_back({" · ", Style::kDim});
    append(line, fact);
  }
  return line;
}

/// The lines as plain text, for the HTML page.
inline std::vector<std::string> plain_lines(const std::vector<Line>& lines) {
  return mapped(lines, [](const Line& line) { return sum_of(line, &Text::text); });
}

}  // namespace etinspect
