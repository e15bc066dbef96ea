#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/program.h"
#include "model/record.h"

namespace etinspect {

/// A convolution, matrix product, attention or embedding of a .pte, inside a delegate or outside.
struct Layer {
  /// The kernel or the blob's node: "aten.convolution.out", "XNNPACK Conv2d".
  std::string op;
  /// The same for every backend: "convolution", "linear".
  std::string kind;
  /// Null outside a delegate.
  std::optional<std::string> backend;
  /// Null without an ETRecord, or if it does not tell.
  std::optional<std::string> module;
  std::optional<std::uint64_t> macs;

  /// The dtype, shape and size of its weight, in the backend's layout. A product of two activations has none.
  std::optional<std::string_view> dtype;
  Sizes shape;
  std::uint64_t bytes = 0;
};

/// How many operators of one kind a method runs inside the delegates that can be read, and outside any.
struct OperatorPlaces {
  std::size_t delegated = 0;
  std::size_t kernels = 0;
};

struct MethodLayers {
  /// In the order in which they run.
  std::vector<Layer> layers;
  /// By kind, for layers and lighter operators alike.
  std::map<std::string, OperatorPlaces> places;

  /// The MACs that are known to be done with floating-point weights.
  [[nodiscard]] std::uint64_t float_macs() const;
};

/// Finds the method's layers. `record` may be null, and otherwise must fit the program.
MethodLayers layers_of(const Program& program, const ProgramMethod& method, const EtRecord* record);

}  // namespace etinspect
