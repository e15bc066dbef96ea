#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "link/place/delegation.h"

namespace etinspect {

/// How a method's graph is cut into partitions, and by what.
struct Partitioning {
  /// One delegate call.
  struct Partition {
    InstructionId instruction = 0;
    std::string backend;
  };
  /// The two partitions that a node keeps apart, as positions among `partitions`.
  struct Split {
    std::size_t after = 0;
    std::size_t before = 0;

    bool operator==(const Split&) const = default;
  };

  /// In the order of their instructions.
  std::vector<Partition> partitions;
  /// For each node, the partitions that it may be in. It has none outside the delegates, and several where
  /// the files do not tell which one it is.
  std::vector<std::vector<std::size_t>> partitions_of;
  /// For each node, set if it runs outside the delegates, on a path from one partition to another.
  std::vector<std::optional<Split>> splits;
};

Partitioning partitioning_of(const Delegation& delegation);

}  // namespace etinspect
