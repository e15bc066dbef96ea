#pragma once

#include <string_view>
#include <vector>

namespace etinspect {

/// The MACs of `torch.einsum(equation, ...)` on operands of these shapes, multiplied from left to right. NaN
/// if the equation does not fit them.
double einsum_macs(std::string_view equation, const std::vector<std::vector<double>>& shapes);

}  // namespace etinspect
