#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace etinspect::xnnpack {

/// Memory that is in use from one node of a graph to another, both included.
struct WorkspaceBlock {
  std::uint64_t bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

/// The size of the workspace that XNNPACK's planner makes of `blocks`. It places the largest first, each in
/// the smallest gap that fits among the blocks that are in use at the same time, or else after them.
///
/// That takes quadratic time where thousands of blocks are in use at once. No real graph has so many, and the
/// answer is then the most bytes in use at one node.
std::uint64_t workspace_size(std::vector<WorkspaceBlock> blocks);

}  // namespace etinspect::xnnpack
