#include "link/row.h"

#include <utility>

namespace etinspect {

std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::kMethod: return "method";
    case Kind::kOperator: return "operator";
    case Kind::kKernel: return "kernel";
    case Kind::kDelegate: return "delegate";
    case Kind::kBackend: return "backend";
    case Kind::kControl: return "control";
    case Kind::kOther: break;
  }
  return "other";
}

void Row::locate(Location found) {
  found.backend = std::move(location.backend);
  location = std::move(found);
}

std::optional<std::string> Row::op() const {
  if (location.op || reading.op.empty()) return location.op;
  return reading.op;
}

}  // namespace etinspect
