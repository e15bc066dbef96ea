#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/diagnostics.h"
#include "model/plan.h"

namespace etinspect {

struct Method {
  std::string name;
  Plan plan;
  /// Empty for a method whose graph was not saved.
  Graph graph;
};

/// An ETRecord: each method's graph, and its maps from instructions to debug handles.
struct EtRecord {
  std::string name;
  std::vector<Method> methods;
  Diagnostics diagnostics;
  /// The whole archive, from which reference outputs are read on demand.
  Bytes archive;
};

}  // namespace etinspect
