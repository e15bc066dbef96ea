#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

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

/// "forward   20 runs · p50 1 ms": a label and facts, in the two columns that a report's first lines share.
inline Line fact_line(std::string label, const std::vector<Line>& facts) {
  constexpr std::size_t kLabelWidth = 9;
  label.resize(std::max(label.size(), kLabelWidth) + 1, ' ');
  Line line = {{std::move(label), Style::kAccent}};
  for (const Line& fact : facts) {
    if (line.size() > 1) line.push_back({" · ", Style::kDim});
    line.insert(line.end(), fact.begin(), fact.end());
  }
  return line;
}

inline void append(std::vector<Line>& lines, const std::vector<Line>& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

}  // namespace etinspect
