#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advice/advice.h"
#include "advice/dataflow.h"
#include "base/lists.h"
#include "link/symbols.h"

namespace etinspect::advice {

using Step = Dataflow::Step;

/// A kernel, a delegate call, or a layer inside one.
struct Piece {
  /// Its time. Null without a dump, and inside a delegate that timed none of its layers.
  const Work* work = nullptr;
  /// What it reads and writes. Null without the .pte and the ETRecord, or if they do not tell.
  const Step* step = nullptr;
  const Location* location = nullptr;
  /// "mul" for `aten.mul.Scalar`.
  std::string_view op;
  Family family = Family::kUnknown;
  /// The event's name, or else the kernel's.
  std::string_view name;
  /// Empty for a kernel, and for a backend that no file names.
  std::string_view backend;
  /// It runs outside the delegates.
  bool is_kernel = false;
  bool is_call = false;
  /// Orders pieces of one kind: the mean time, or without one the estimated share of the method.
  double size = 0;
  /// A finding has it, and so no other may.
  bool is_claimed = false;

  /// As its author called it, if the ETRecord says.
  [[nodiscard]] std::string_view original_op() const {
    return location->original_op ? std::string_view(*location->original_op) : op;
  }
};

using Pieces = std::vector<Piece*>;

/// What one backend timed on one track.
struct Layers {
  std::string_view backend;
  TrackMeasure measure;
  /// In execution order.
  Pieces pieces;

  [[nodiscard]] std::string_view title() const { return backend.empty() ? "The backend" : backend; }
};

/// One method, or one phase of it, sorted as the rules need it. The rules take turns, and each finding claims
/// its pieces, so that no time is in two findings.
class Subject {
 public:
  /// `dataflow` may be null.
  Subject(const Consultation& consultation, const Group& of, const Dataflow* dataflow);
  Subject(const Consultation& consultation, const ProgramMethod& of, const Dataflow& dataflow,
          Symbols& symbols);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  /// The sum of the medians that the default table shows, or without a dump the estimated share of the
  /// method. They are on one track.
  [[nodiscard]] double amount_of(const Pieces& pieces) const;
  /// Whether over half of their amount is in steps that pass `test`.
  template <typename Test>
  [[nodiscard]] bool are_mostly(const Pieces& pieces, Test test) const {
    const Pieces some =
        filtered(pieces, [&](const Piece* piece) { return piece->step != nullptr && test(*piece->step); });
    return amount_of(some) > amount_of(pieces) / 2;
  }
  /// False if their means already show that they are under the least share, which saves taking medians.
  [[nodiscard]] bool may_matter(const Pieces& pieces) const;
  /// Whether they reach the least share.
  [[nodiscard]] bool matter(const Pieces& pieces) const;
  /// Null without a dump, or if none of them is timed.
  [[nodiscard]] std::optional<Stake> stake_of(const Pieces& pieces) const;
  /// Claims them for a finding with their time, modules and lines.
  [[nodiscard]] Finding claim(std::string_view code, RemedyId remedy, const Pieces& pieces) const;
  /// A finding that has their modules and lines, and no time.
  [[nodiscard]] Finding remark(std::string_view code, RemedyId remedy, const Pieces& pieces) const;

  /// The sentence that says at which input sizes a dynamic method's findings hold; else empty.
  [[nodiscard]] std::string size_caveat() const;

  const Consultation& asked;
  /// Null without a dump.
  const Group* group = nullptr;
  /// Null with only a dump, or if it is not known which method ran.
  const Dataflow* flow = nullptr;
  /// In execution order: the kernels outside any delegate, and the delegate calls.
  Pieces kernels;
  Pieces calls;
  /// The kernels, and the delegates' layers that are on the runtime's clock.
  Pieces layers;
  std::vector<Layers> backends;
  /// How the method uses bfloat16, which decides the remedy for each such kernel.
  struct {
    bool is_delegated = false;
    bool has_convolution = false;
  } bf16;

 private:
  void add_work(const Work& work);
  void add_untimed(const Step& step, const Location& location);
  void sort_pieces();

  std::optional<std::string> method_;
  std::vector<Piece> pieces_;
  double least_latency_ = 0;
};

/// Those of `pieces` that no finding has claimed, and that pass `test`.
template <typename Test>
Pieces unclaimed(const Pieces& pieces, Test test) {
  return filtered(pieces, [&](const Piece* piece) { return !piece->is_claimed && test(*piece); });
}

const Piece& costliest_of(const Pieces& pieces);

/// Gives `finding` the modules and lines of `pieces`, in place of any that it has.
void locate(Finding& finding, Pieces pieces);
/// For `inserted` kernels, which are in no module: locates `finding` at the linked ones of `all` next to
/// them.
void locate_beside(Finding& finding, const Pieces& inserted, const Pieces& all);

inline bool is_conversion(Family family) {
  return family == Family::kQuantize || family == Family::kDequantize || family == Family::kChooseScale;
}

/// CUDA's copies to and from the GPU. The copy back first waits for all that the delegate call launched.
inline bool copies_between_devices(std::string_view op) { return op == "_h2d_copy" || op == "_d2h_copy"; }

/// A convolution or matrix product by ExecuTorch's own CPU kernels, as opposed to a vendor's.
bool is_portable_product(const Piece& kernel);

/// "where, eq and any": their operators, costliest first, and no more than a few.
std::string costliest_ops(const Pieces& pieces);
std::string costliest_original_ops(const Pieces& pieces);
/// "62%".
std::string whole_percent(double fraction);

}  // namespace etinspect::advice
