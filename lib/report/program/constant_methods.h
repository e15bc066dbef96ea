#pragma once

#include "base/json.h"
#include "model/program.h"

namespace etinspect {

/// What each constant method returns: one value, or a list if it has several.
struct Metadata {
  const Program* program = nullptr;

  static Json schema() { return {{"type", "object"}}; }
  [[nodiscard]] Json json() const;
};

}  // namespace etinspect
