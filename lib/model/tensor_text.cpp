#include "model/tensor_text.h"

#include "model/shape_text.h"

namespace etinspect {

std::string tensor_text(std::string_view dtype, const std::vector<Dimension>& shape) {
  std::string sizes = shape_text(shape);
  std::erase(sizes, ' ');
  return std::string(dtype) + sizes;
}

std::string tensor_text(const TensorSlot& tensor) {
  return tensor_text(std::string(info(tensor.type.dtype).name) + (tensor.is_dynamic ? "≤" : ""),
                     tensor.type.shape);
}

}  // namespace etinspect
