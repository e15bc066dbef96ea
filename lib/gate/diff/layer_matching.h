#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace etinspect {

/// What a layer can be recognised by in another build.
struct LayerTraits {
  /// Its module and operator; empty if the module is not known.
  std::string name;
  /// Its operator.
  std::string kind;
  std::string shape;
};

/// For each layer of the new build, its position in the base; null for one that was added. Both lists are in
/// the order in which the layers run.
///
/// Layers are matched by name first. Those that are left, such as the layers of a renamed module, are matched
/// by kind and shape with the base's leftovers that follow the same matched layer.
std::vector<std::optional<std::size_t>> match_layers(std::span<const LayerTraits> base,
                                                     std::span<const LayerTraits> changed);

}  // namespace etinspect
