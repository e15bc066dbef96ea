#include "link/location.h"

namespace etinspect {

std::string_view name_of(Link link) {
  if (link == Link::kNone) return "none";
  return link == Link::kExact ? "exact" : "inferred";
}

const Frame* Location::shown_source() const {
  const auto node = std::ranges::find(nodes, source, &Node::source);
  if (source == nullptr || !op || node == nodes.end() || !(*node)->stack->better_source) return source;
  return &*(*node)->stack->better_source;
}

}  // namespace etinspect
