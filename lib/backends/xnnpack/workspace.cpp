#include "backends/xnnpack/workspace.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

namespace etinspect::xnnpack {
namespace {

/// A start and an end in the workspace.
using ByteRange = std::pair<std::uint64_t, std::uint64_t>;

std::uint64_t most_in_use(const std::vector<WorkspaceBlock>& blocks, std::size_t nodes) {
  std::vector<std::uint64_t> taken(nodes);
  std::vector<std::uint64_t> freed(nodes);
  for (const WorkspaceBlock& block : blocks) {
    taken[block.first] += block.bytes;
    freed[block.last] += block.bytes;
  }
  std::uint64_t in_use = 0;
  std::uint64_t most = 0;
  for (std::size_t node = 0; node < nodes; ++node) {
    in_use += taken[node];
    most = std::max(most, in_use);
    in_use -= freed[node];
  }
  return most;
}

/// The start of the smallest gap between `occupied` that holds `bytes`, or else the end of the last.
std::uint64_t best_offset(std::vector<ByteRange>& occupied, std::uint64_t bytes) {
  std::ranges::sort(occupied);
  std::uint64_t end = 0;
  std::uint64_t best = 0;
  std::uint64_t smallest_gap = std::numeric_limits<std::uint64_t>::max();
  for (const auto& [start, stop] : occupied) {
    if (start >= end + bytes && start - end < smallest_gap) {
      smallest_gap = start - end;
      best = end;
    }
    end = std::max(end, stop);
  }
  return smallest_gap == std::numeric_limits<std::uint64_t>::max() ? end : best;
}

}  // namespace

std::uint64_t workspace_size(std::vector<WorkspaceBlock> blocks) {
  if (blocks.empty()) return 0;
  std::ranges::stable_sort(blocks, std::greater(), &WorkspaceBlock::bytes);
  const std::size_t nodes = std::ranges::max(blocks, {}, &WorkspaceBlock::last).last + 1;
  // Placed blocks are indexed by stretches of 16 nodes, so a new block is compared only with the blocks that
  // are live in the same stretches.
  constexpr std::size_t kStretch = 16;
  std::vector<std::vector<std::size_t>> placed(nodes / kStretch + 1);
  std::vector<std::uint64_t> offsets(blocks.size());
  std::vector<ByteRange> occupied;
  const std::size_t most_steps = 4'000'000 + 200 * blocks.size();
  std::size_t steps = 0;
  std::uint64_t size = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const WorkspaceBlock& block = blocks[i];
    occupied.clear();
    for (std::size_t stretch = block.first / kStretch; stretch <= block.last / kStretch; ++stretch) {
      for (const std::size_t j : placed[stretch]) {
        // Two long-lived blocks share many stretches, so their overlap is counted only in the first.
        const std::size_t meeting = std::max(block.first, blocks[j].first);
        if (meeting <= std::min(block.last, blocks[j].last) && meeting / kStretch == stretch)
          occupied.emplace_back(offsets[j], offsets[j] + blocks[j].bytes);
      }
      placed[stretch].push_back(i);
      steps += placed[stretch].size();
    }
    if (steps > most_steps) return most_in_use(blocks, nodes);
    offsets[i] = best_offset(occupied, block.bytes);
    size = std::max(size, offsets[i] + block.bytes);
  }
  return size;
}

}  // namespace etinspect::xnnpack
