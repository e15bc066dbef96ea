#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "link/nest.h"
#include "link/run_selection.h"

namespace etinspect {

/// What the record says about one layout.
struct MethodChoice {
  /// Contradicted instructions, then kernels that no node explains. The fewer, the better the fit.
  using Doubts = std::pair<std::size_t, std::size_t>;

  /// Those that fit equally well; none if the record has no such method.
  std::vector<const Method*> methods;
  /// With the symbols that all of `methods` agree on.
  std::vector<Row> rows;
  Doubts doubts;
  /// Those of the first method.
  std::vector<InstructionId> contradicted;
  /// Why the first method that was ruled out cannot have run.
  std::string misfit;
};

/// Works out which of the record's methods each run executed, once per layout.
class MethodChooser {
 public:
  MethodChooser(Profile& profile, const std::vector<Calls>& calls, NestOptions options);

  /// Judges the record by `runs` and notes that in the profile. A record that fits none is dropped from it.
  void fit(const std::vector<LabelledRun>& runs);
  /// Its rows are in execution order.
  const MethodChoice& choose(const LabelledRun& run);

 private:
  [[nodiscard]] MethodChoice labelled_fit(const LabelledRun& run, const Calls& calls) const;
  [[nodiscard]] MethodChoice best_fit(const Calls& calls, std::span<const Method> candidates) const;
  void report_doubts(const MethodChoice& choice, BlockKind kind);

  Profile& profile_;
  const std::vector<Calls>& calls_;
  NestOptions options_;
  std::map<std::tuple<std::uint32_t, BlockKind, std::optional<std::string>>, MethodChoice> choices_;
};

}  // namespace etinspect
