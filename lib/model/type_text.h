#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/plan.h"

namespace etinspect {

/// "[1, s77, 64]"
std::string shape_text(const std::vector<Dimension>& shape);

/// For people: "[1, ≤127, 64]". A dynamic size whose bound is not known keeps its symbol.
std::string shape_with_bounds(const TensorType& type);

/// "float32[1,3,64,64]", as one word so that no line breaks inside it.
std::string tensor_text(std::string_view dtype, const std::vector<Dimension>& shape);
/// A dynamic tensor's sizes are bounds: "float32≤[1,127,64]".
std::string tensor_text(const TensorSlot& tensor);

}  // namespace etinspect
