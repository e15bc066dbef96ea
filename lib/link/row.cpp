#include "link/row.h"

#include <array>

namespace etinspect {

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 7> kNames = {"method",  "operator", "kernel", "delegate",
                                                      "backend", "control",  "other"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Link link) {
  constexpr std::array<std::string_view, 3> kNames = {"none", "inferred", "exact"};
  return kNames.at(static_cast<std::size_t>(link));
}

std::optional<std::string> Row::op() const {
  if (symbol.op || reading.op.empty()) return symbol.op;
  return reading.op;
}

}  // namespace etinspect
