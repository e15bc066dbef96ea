#include "report/program/program_fields.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"

namespace etinspect {

Text known_macs_cell(const Cost& cost, std::uint64_t known_macs) {
  if (!cost.macs && (known_macs == 0 || cost.is_bound)) return {"unknown", Style::kDim};
  if (known_macs == 0) return {"0", Style::kDim};
  constexpr std::array<std::string_view, 5> kPrefixes = {"", " k", " M", " G", " T"};
  auto figure = static_cast<double>(known_macs);
  std::size_t prefix = 0;
  for (; figure >= 999.5 && prefix + 1 < kPrefixes.size(); figure /= 1000) ++prefix;
  const char* mark = !cost.macs ? "≥ " : cost.is_bound ? "≤ " : "";
  const int decimals = prefix == 0 || figure >= 99.95 ? 0 : figure >= 9.995 ? 1 : 2;
  return {fmt::format("{}{:.{}f}{}", mark, figure, decimals, kPrefixes.at(prefix))};
}

}  // namespace etinspect
