// Helpers for the backends' aligners. An aligner works out which graph node each of a backend's events ran,
// from names, shapes and order, where no debug handle says so.
#pragma once

#include <functional>
#include <optional>
#include <unordered_set>
#include <vector>

#include "model/graph.h"

namespace etinspect {

/// For each item, its candidate, or null where more than one is possible.
using Pairing = std::vector<std::optional<std::size_t>>;

/// Gives each item a candidate that `fits(item, candidate)`, keeping the order of both. Null if that cannot
/// be done. Candidates may be left over, so an item's is only certain if it is the same when they are handed
/// out from the front and from the back:
///
///   candidates   mul  add  mul  mul
///   items             add  mul           `add` is certain, and `mul` is one of the last two
std::optional<Pairing> pair_in_order(std::size_t items, std::size_t candidates,
                                     const std::function<bool(std::size_t, std::size_t)>& fits);

/// The only user of `node`'s result, looking through quantize and dequantize nodes, if it is among `inside`.
std::optional<NodeId> only_user(const Graph& graph, const std::unordered_set<NodeId>& inside, NodeId node);

/// Appends to `nodes` the only user of its last node, and repeats that for as long as the user `is_fused`.
void absorb_fused(const Graph& graph, const std::unordered_set<NodeId>& inside, std::vector<NodeId>& nodes,
                  const std::function<bool(NodeId)>& is_fused);

/// A convolution or a matrix product, which no backend fuses away.
bool is_heavy(std::string_view op);
/// An activation that only clamps values, which backends fuse into the kernel before it.
bool is_clamp(std::string_view op);

}  // namespace etinspect
