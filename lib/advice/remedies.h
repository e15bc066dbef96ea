#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "time/work.h"

namespace etinspect::advice {

struct Remedy {
  /// Sentences that follow the rule's own evidence; may be empty.
  std::string reason;
  std::string action;
};

/// What is known about getting more out of one backend. The defaults hold for any.
struct Remedies {
  std::string_view backend;
  /// How to learn why its partitioner left a node out.
  std::string_view how_to_ask =
      "read what its partitioner logs after logging.basicConfig(level=logging.DEBUG)";
  /// What its partitioner's source says about a kernel that it left out; null if that depends on the node.
  /// The action may be empty.
  std::optional<Remedy> (*for_refused)(const Work& kernel) = nullptr;
  /// For a slow layer whose cause is known.
  std::optional<Remedy> (*for_slow_layer)(const Work& layer) = nullptr;
  /// What a kernel does by its name alone, for a dump without symbols.
  Family (*family_by_name)(std::string_view event) = nullptr;
  std::string_view for_layout_changes =
      "Look at the permutes, views and reshapes beside these layers, and keep tensors in one layout from "
      "layer to layer.";
  std::string_view for_cpu_layers =
      "Write these layers with operators, types and shapes that the accelerator takes.";
};

extern const Remedies kXnnpackRemedies;

const Remedies& remedies_for(const std::optional<std::string>& backend);

/// What a backend's kernel does, where neither the record nor the program has said so.
Family family_of_unlinked(const Work& layer);

}  // namespace etinspect::advice
