#include "model/type_text.h"

#include "base/text.h"

namespace etinspect {

std::string shape_text(const std::vector<Dimension>& shape) { return shape_with_bounds({.shape = shape}); }

std::string shape_with_bounds(const TensorType& type) {
  std::vector<std::string> sizes;
  for (std::size_t i = 0; i < type.shape.size(); ++i) {
    if (const auto* fixed = std::get_if<std::int64_t>(&type.shape[i])) {
      sizes.push_back(std::to_string(*fixed));
    } else {
      sizes.push_back(i < type.bounds.size() ? "≤" + std::to_string(type.bounds[i])
                                             : std::get<std::string>(type.shape[i]));
    }
  }
  return "[" + join(sizes, ", ") + "]";
}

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
