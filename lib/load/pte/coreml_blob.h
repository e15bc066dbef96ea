#pragma once

#include <string_view>
#include <vector>

#include "model/weight.h"

namespace etinspect {

/// The tensors in a Core ML weight.bin, as ranges of `file`. Their headers lie between them, so listing them
/// touches a page for each. Empty if the file has another layout.
std::vector<FileRange> tensors_in_coreml_file(std::string_view file);

}  // namespace etinspect
