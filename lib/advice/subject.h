#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advice/advice.h"

namespace etinspect::advice {

using Pieces = std::vector<const Work*>;

/// What one backend logged on one track.
struct Layers {
  std::optional<std::string> backend;
  TrackMeasure measure;
  /// In execution order.
  Pieces pieces;
};

/// One method and phase, sorted as the rules need it.
class Subject {
 public:
  Subject(const Consultation& consultation, const Group& of);

  /// The sum of the medians that the default table shows. They are on one clock.
  [[nodiscard]] double ticks_of(const Pieces& pieces) const;
  /// False if their means already show that they are under the least share, which saves taking medians.
  [[nodiscard]] bool may_matter(const Pieces& pieces) const;
  /// A finding with their time, modules and lines; null if they are under the least share.
  [[nodiscard]] std::optional<Finding> finding(std::string_view code, const Pieces& pieces) const;

  const Consultation& asked;
  const Group& group;
  /// The kernels outside any delegate, and the delegate calls, in execution order.
  Pieces kernels;
  Pieces calls;
  std::vector<Layers> backends;

 private:
  [[nodiscard]] Stake stake_of(const Pieces& pieces) const;

  double least_latency_ = 0;
};

/// Gives `finding` the modules and lines of `pieces`, in place of any that it has.
void locate(Finding& finding, Pieces pieces);
/// For `inserted` kernels, which are in no module: locates `finding` at the linked layers next to them.
void locate_beside(Finding& finding, const Pieces& inserted, const Layers& layers);

inline bool is_conversion(Family family) {
  return family == Family::kQuantize || family == Family::kDequantize || family == Family::kChooseScale;
}

/// "mul" for `aten.mul.Scalar`, from the symbols or else the kernel's name.
std::string_view op_of_kernel(const Work& kernel);
/// As its author called it, if the record says.
std::string_view original_op_of(const Work& kernel);
/// A convolution or matrix product by ExecuTorch's own CPU kernels, as opposed to a vendor's.
bool is_portable_product(const Work& kernel);

/// "where, eq and any": the names that `name_of` gives, costliest first, and no more than a few.
std::string costliest_names(const Pieces& pieces, std::string_view (*name_of)(const Work&));
/// "62%".
std::string whole_percent(double fraction);

}  // namespace etinspect::advice
