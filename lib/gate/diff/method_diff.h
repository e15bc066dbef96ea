#pragma once

#include <set>
#include <string>
#include <vector>

#include "gate/diff/program_diff.h"

namespace etinspect {

/// Where one method of a program runs its work.
struct MethodWork {
  MethodLayers contents;
  std::size_t kernel_calls = 0;
  std::set<std::string> backends;
  /// Those of `backends` whose blobs cannot be read, so that their layers are not in `contents`.
  std::set<std::string> opaque_backends;
};

MethodWork work_of(const DescribedProgram& program, const ProgramMethod& method);

struct MethodDiff {
  std::vector<ChangedLayer> layers;
  std::vector<PlacementChange> placements;
  /// How many layers, and how many operators in all, moved from the runtime's kernels into a delegate.
  std::size_t delegated_layers = 0;
  std::size_t delegated_operators = 0;
};

MethodDiff diff_method(const std::string& name, const MethodWork& base, const MethodWork& changed);

}  // namespace etinspect
