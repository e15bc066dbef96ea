#include "program/duplicate_weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "advice/rules/rules.h"
#include "program/weight_owners.h"

namespace etinspect::advice {

Findings duplicate_weights(const Consultation& asked) {
  constexpr double kLeastOfFile = 0.02;
  if (asked.program == nullptr) return {};
  const Program& program = *asked.program;
  const std::vector<DuplicateWeights> duplicates = find_duplicate_weights(program, WeightReading::kSamples);
  const std::uint64_t wasted = wasted_bytes(duplicates);
  const double of_file = static_cast<double>(wasted) / static_cast<double>(program.file.size());
  if (duplicates.empty() || of_file < kLeastOfFile) return {};
  const WeightOwners& owners = asked.weight_owners();
  Finding finding{.code = "duplicate-weights", .bytes = wasted};
  std::set<std::string> modules;
  for (const DuplicateWeights& duplicate : duplicates) {
    for (const WeightId id : duplicate.copies) {
      const std::optional<std::string>& module = owners.weights[id].module;
      if (module && modules.insert(*module).second) finding.modules.push_back(*module);
    }
  }
  const bool is_tied_embedding = std::ranges::any_of(duplicates.front().copies, [&](WeightId id) {
    return base_op(owners.weights[id].op) == "embedding" && program.weights[id].dtype == "float32";
  });
  finding.evidence = fmt::format(
      "{} of the file, or {}, is weights that it already holds.{}",
      asked.size_text(static_cast<double>(wasted)), whole_percent(of_file),
      is_tied_embedding
          ? " The largest is an embedding table, which a delegate stores again for the layer that is "
            "tied to it. A kernel and a delegate cannot share a weight."
          : "");
  if (program.weights[duplicates.front().copies.front()].bytes >= kSampledWeightBytes)
    finding.evidence += " Large weights were compared by samples; `inspect size` compares every byte.";
  finding.remedy = is_tied_embedding ? RemedyId::kQuantizeEmbedding : RemedyId::kTryOneBackend;
  return {finding};
}

}  // namespace etinspect::advice
