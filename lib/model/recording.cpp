#include "model/recording.h"

#include "base/lists.h"
#include "base/text.h"

namespace etinspect {

std::string shapes_text(const InputShapes& shapes) {
  const auto one_shape = [](const InputShapes::value_type& shape) -> std::string {
    if (!shape) return "-";
    if (shape->empty()) return "scalar";
    return join(mapped(*shape, [](std::int64_t size) { return std::to_string(size); }), "×");
  };
  return shapes.empty() ? "no inputs" : join(mapped(shapes, one_shape), ", ");
}

}  // namespace etinspect
