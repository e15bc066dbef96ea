#include "link/row.h"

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

std::string_view name_of(Link link) {
  if (link == Link::kNone) return "none";
  return link == Link::kExact ? "exact" : "inferred";
}

const Frame* Symbol::shown_source() const {
  const auto node = std::ranges::find(nodes, source, &Node::source);
  if (source == nullptr || !op || node == nodes.end() || !(*node)->stack->better_source) return source;
  return &*(*node)->stack->better_source;
}

std::optional<std::string> Row::op() const {
  if (symbol.op || reading.op.empty()) return symbol.op;
  return reading.op;
}

}  // namespace etinspect
