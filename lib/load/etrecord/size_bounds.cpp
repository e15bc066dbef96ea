#include "load/etrecord/size_bounds.h"

#include <algorithm>

#include "base/text.h"

namespace etinspect {
namespace {

/// Exporters write the largest integer, or nearly, for a size that has no bound.
constexpr double kNoBound = 1e15;

/// The largest value of a sum of products, such as "4*s0*s1 + s2 - 1". If no symbol is subtracted, that is
/// its value with every symbol at its upper bound.
std::optional<double> largest_value(std::string_view expression, const SymbolBounds& symbols) {
  double sum = 0;
  bool subtracts = false;
  for (const std::string_view term : split(expression, ' ')) {
    if (term == "+" || term == "-") {
      subtracts = term == "-";
      continue;
    }
    double product = 1;
    for (const std::string_view factor : split(term, '*')) {
      const auto symbol = symbols.find(factor);
      const auto value =
          symbol != symbols.end() && !subtracts ? symbol->second : parse_number<std::int64_t>(factor);
      if (!value || *value < 0) return std::nullopt;
      product *= static_cast<double>(*value);
    }
    sum += subtracts ? -product : product;
  }
  return sum >= 0 && sum < kNoBound ? std::optional(sum) : std::nullopt;
}

}  // namespace

Sizes bounds_of(const std::vector<Dimension>& shape, const SymbolBounds& symbols) {
  if (std::ranges::all_of(shape,
                          [](const Dimension& size) { return std::holds_alternative<std::int64_t>(size); }))
    return {};
  Sizes bounds;
  for (const Dimension& size : shape) {
    if (const auto* fixed = std::get_if<std::int64_t>(&size)) {
      bounds.push_back(*fixed);
    } else if (const auto bound = largest_value(std::get<std::string>(size), symbols)) {
      bounds.push_back(static_cast<std::int64_t>(*bound));
    } else {
      return {};
    }
  }
  return bounds;
}

}  // namespace etinspect
