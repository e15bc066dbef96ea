// What the graph says about a logged value: where it comes from, and whether it goes anywhere.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "numerics/values.h"

namespace etinspect {

/// The nodes that computed `value` from the values in `known`, in graph order. Nodes that compute
/// only constants are left out.
std::vector<const Node*> nodes_since(const Graph& graph, ValueId value, const std::vector<bool>& known);

/// The positions of the method's inputs that `nodes` read.
std::vector<std::size_t> inputs_read_by(const Graph& graph, const std::vector<const Node*>& nodes);

/// False for a value that no node reads and that is no result, such as the statistics that a layer norm also
/// returns. Kernels may leave anything in those.
bool is_read(const RunValues& run, const LinkedValue& value);

/// The channel axis: 1 for an image or for a sequence that a convolution made, and otherwise the
/// last. Null for a scalar.
std::optional<std::size_t> channel_axis(const RunValues& run, const LinkedValue& value);

/// The one node among `suspects` that computed `value`, if the others only quantize, move data, or were fused
/// into it. Else null.
const Node* sole_layer(const LinkedValue& value, const std::vector<const Node*>& suspects);

/// Whether the value is a buffer that the method reads and writes, as it was before the call.
bool is_state(const Graph& graph, ValueId id);

}  // namespace etinspect
