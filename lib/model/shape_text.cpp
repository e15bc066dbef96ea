#include "model/shape_text.h"

#include <fmt/format.h>

#include "base/text.h"

namespace etinspect {

std::string shape_text(const std::vector<Dimension>& shape) {
  std::vector<std::string> sizes;
  sizes.reserve(shape.size());
  for (const Dimension& size : shape)
    sizes.push_back(std::visit([](const auto& value) { return fmt::format("{}", value); }, size));
  return "[" + join(sizes, ", ") + "]";
}

}  // namespace etinspect
