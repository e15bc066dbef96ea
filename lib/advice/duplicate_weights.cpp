#include "program/duplicate_weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "advice/rules.h"
#include "program/weight_owners.h"

namespace etinspect::advice {

Findings duplicate_weights(const Consultation& asked) {
  constexpr double kLeastOfFile = 0.02;
  if (!asked.profile.program) return {};
  const Program& program = *asked.profile.program;
  const std::vector<DuplicateWeights> duplicates = find_duplicate_weights(program);
  const std::uint64_t wasted = wasted_bytes(duplicates);
  const double of_file = static_cast<double>(wasted) / static_cast<double>(program.file.size());
  if (of_file < kLeastOfFile) return {};
  const WeightOwners owners = owners_of(program, asked.profile.record.get());
  Finding finding{.code = "duplicate-weights", .bytes = wasted};
  std::set<std::string> modules;
  for (const DuplicateWeights& duplicate : duplicates) {
    for (const WeightId id : duplicate.copies) {
      const std::optional<std::string>& module = owners.weights[id].module;
      if (module && modules.insert(*module).second) finding.modules.push_back(*module);
    }
  }
  const bool is_tied_embedding = std::ranges::any_of(duplicates.front().copies, [&](WeightId id) {
    return common_name(owners.weights[id].op) == "embedding";
  });
  finding.evidence = fmt::format(
      "{} of the file, or {}, is weights that it already holds.{}",
      asked.size_text(static_cast<double>(wasted)), whole_percent(of_file),
      is_tied_embedding
          ? " The largest is an embedding table, which a delegate stores again for the layer that is "
            "tied to it."
          : "");
  finding.action =
      is_tied_embedding
          ? "A kernel and a delegate cannot share a weight, so shrink the table by quantizing it. In "
            "export_llm's config, set quantization.embedding_quantize to \"8,0\"."
          : "`inspect size` names the copies. Give the layers that use one to the same backend.";
  return {finding};
}

}  // namespace etinspect::advice
