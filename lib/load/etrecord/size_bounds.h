#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/graph.h"

namespace etinspect {

/// The largest value of each symbol, such as "s11".
using SymbolBounds = std::map<std::string, std::int64_t, std::less<>>;

/// The upper bound of each size in `shape`. Empty if the shape is static, or if some size has no known bound.
Sizes bounds_of(const std::vector<Dimension>& shape, const SymbolBounds& symbols);

}  // namespace etinspect
