#pragma once

#include <string>
#include <vector>

#include "model/graph.h"

namespace etinspect {

/// "[1, s77, 64]"
std::string shape_text(const std::vector<Dimension>& shape);

}  // namespace etinspect
