#pragma once

#include <iosfwd>
#include <map>
#include <string>

#include "model/tensor.h"

namespace etinspect {

/// What `numpy.load` reads, in row-major order. Floats that NumPy lacks are widened, which is exact. `out`
/// must be able to seek.
void write_npz(std::ostream& out, const std::map<std::string, Tensor>& tensors);

}  // namespace etinspect
