#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "advice/subject.h"

namespace etinspect::advice {

/// Why something is slow, and what to do about it.
struct Diagnosis {
  /// Sentences that follow the rule's own evidence; may be empty.
  std::string reason;
  RemedyId remedy = RemedyId::kTryOtherOperators;
};

/// What is known about getting more out of one backend. The defaults hold for any.
struct BackendAdvice {
  std::string_view backend;
  /// How to learn why its partitioner left a node out.
  RemedyId how_to_ask = RemedyId::kTryPartitionerLog;
  /// Why its partitioner left a kernel out; null if the files do not tell.
  std::optional<Diagnosis> (*for_refused)(const Subject&, const Piece& kernel) = nullptr;
  /// For a slow layer whose cause is known.
  std::optional<Diagnosis> (*for_slow_layer)(const Piece& layer) = nullptr;
  /// For the kernels with which it reorders data.
  Diagnosis (*for_layout_changes)(const Subject&, const Pieces& changes) = [](const Subject&, const Pieces&) {
    return Diagnosis{"", RemedyId::kTryOneLayout};
  };
  /// What a kernel does by its name alone, for a dump without symbols.
  Family (*family_by_name)(std::string_view event) = nullptr;
  RemedyId for_cpu_layers = RemedyId::kTryAcceleratorOperators;
};

inline constexpr std::string_view kXnnpackId = "XnnpackBackend";
extern const BackendAdvice kXnnpackAdvice;
std::optional<Diagnosis> why_xnnpack_refuses(const Subject& subject, const Piece& kernel);

const BackendAdvice& advice_for(std::string_view backend);

/// What a backend's timed kernel does, where neither the ETRecord nor the .pte has said so.
Family family_of_unlinked(const Piece& layer);

}  // namespace etinspect::advice
