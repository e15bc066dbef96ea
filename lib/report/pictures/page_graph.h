#pragma once

#include <cstddef>
#include <map>

#include "base/json.h"
#include "link/place/delegation.h"

namespace etinspect {

/// Many nodes share a stack trace, so a page holds each once and refers to it by number.
class PageStacks {
 public:
  /// Null for a node without one.
  Json number_of(const Node& node);
  Json take() { return std::move(stacks_); }

 private:
  std::map<const StackTrace*, std::size_t> numbers_;
  Json stacks_ = Json::array();
};

/// A method's nodes, values and partitions, without times. `lib/format/page/graph_tree.js` reads it.
Json page_graph(const Delegation& delegation, PageStacks& stacks);

}  // namespace etinspect
