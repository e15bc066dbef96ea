#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ops/cost.h"
#include "report/fields.h"

namespace etinspect {

/// "1.19 M", with "≤" for a bound, or "≥" where only a part is known.
Text known_macs_cell(const Cost& cost, std::uint64_t known_macs);

inline std::string size_text(std::uint64_t bytes) {
  return Figures()(static_cast<double>(bytes), Unit::kBytes);
}

inline Share share_of(std::uint64_t part, std::uint64_t whole) {
  return {static_cast<double>(part) / static_cast<double>(whole)};
}

}  // namespace etinspect
