#pragma once

#include <iosfwd>
#include <map>
#include <string>

#include "model/tensor.h"

namespace etinspect {

/// Writes an archive for `numpy.load`, with the arrays in row-major order. Types that NumPy lacks, such as
/// bfloat16, become float32, which loses nothing. `out` must be able to seek.
void write_npz(std::ostream& out, const std::map<std::string, Tensor>& tensors);

}  // namespace etinspect
