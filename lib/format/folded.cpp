#include "format/folded.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ostream>

#include "base/text.h"

namespace etinspect {

void write_folded(std::ostream& out, const std::vector<Stack>& stacks) {
  std::map<std::string, double> weights;
  for (const Stack& stack : stacks) {
    std::vector<std::string> frames;
    // A semicolon separates frames, and the format has no way to escape one.
    for (const std::string& frame : stack.frames)
      std::ranges::replace(frames.emplace_back(printable(frame)), ';', ':');
    weights[join(frames, ";")] += stack.weight;
  }
  for (const auto& [frames, weight] : weights) {
    if (weight >= 0.5) out << fmt::format("{} {:.0f}\n", frames, weight);
  }
}

}  // namespace etinspect
