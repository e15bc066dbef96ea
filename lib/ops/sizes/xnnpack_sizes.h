#pragma once

#include <optional>
#include <vector>

#include "model/xnnpack_graph.h"
#include "ops/sizes/size_rules.h"

namespace etinspect {

/// One argument of a delegate call.
struct SizedArgument {
  /// The upper bounds that the .pte declares, and the real shape in this run if it is known.
  Sizes bounds;
  KnownSizes sizes;
};

/// The graph with the shapes and bytes of one run, as XNNPACK works them out when its inputs are resized.
/// Sets the sizes of the outputs among `arguments`. Null if some value's size cannot be worked out.
std::optional<XnnGraph> resized_graph(const XnnGraph& graph, std::vector<SizedArgument>& arguments);

}  // namespace etinspect
