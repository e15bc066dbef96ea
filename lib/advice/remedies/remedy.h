// Everything that `inspect advise` can tell a user to do. docs/advice_trials runs each remedy's lines on a
// model that needs them. A remedy without such a trial starts with "Try", and a test holds it to that.
#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace etinspect::advice {

/// A release of ExecuTorch, without its patch number.
struct Release {
  int series = 0;
  int number = 0;

  auto operator<=>(const Release&) const = default;
  [[nodiscard]] std::string text() const;
};

/// 1.6 for "1.6.0+cpu"; null if `version` is of another form.
std::optional<Release> parse_release(std::string_view version);

/// In the order of the table in remedy.cpp.
enum class RemedyId {
  kEval,
  kFoldConstants,
  kCustomAttention,
  kLowerToXnnpack,
  kFloat32,
  kEnableBf16,
  kPlainSoftmax,
  kRemoveIdleExpands,
  kGroupQueries,
  kScalarsAsTensors,
  kMeanKeepdim,
  kMeanOfLastAxis,
  kSoftmaxOfLastAxis,
  kPowerAsProducts,
  kPadBeforePooling,
  kFixedPooling,
  kInstanceNormFromMeans,
  kSoftplusFromExp,
  kConv3dAsPlanes,
  kDepthwiseBands,
  kChannelsLast,
  kConv1dAsConv2d,
  kIntegerEnds,
  kMergePartitions,
  kDynamicInt8,
  kDynamicInt8OfProducts,
  kStaticInt8,
  kQuantizeEmbedding,

  kTryLowerForChip,
  kTryLower,
  kTryUpgrade,
  kTryPlainSoftmax,
  kTryBatchedProduct,
  kTryOptimizedKernels,
  kTryOtherOperators,
  kTryBroadcasting,
  kTrySlices,
  kTryViews,
  kTryBilinear,
  kTryZeroPadding,
  kTryXnnpackLog,
  kTryVulkanLog,
  kTryQnnLog,
  kTryPartitionerLog,
  kTryUsualShapes,
  kTryOneLayout,
  kTryFewerGpuTransfers,
  kTryFloatCache,
  kTryFloat32,
  kTryFewerConversions,
  kTryFewerSplits,
  kTryNeuralEngine,
  kTryAcceleratorOperators,
  kTryWarmUp,
  kTryShorterContext,
  kTryOneBackend,
};

struct Remedy {
  RemedyId id;
  /// As the `remedy` field and docs/advice.md spell it.
  std::string_view name;
  /// What to do, and where it can do harm.
  std::string_view action;
  /// Python that goes after `exported = torch.export.export(model, inputs)`, or into the model's `forward` if
  /// the action says so. Empty if there is none.
  std::string_view lines;
  /// The first release that has what it uses.
  Release since;

  /// Whether a trial has shown that it works.
  [[nodiscard]] bool is_tried() const { return id < RemedyId::kTryLowerForChip; }
};

const Remedy& remedy_of(RemedyId id);
std::span<const Remedy> all_remedies();

/// The remedy's action. It names the release that it needs, unless `recorded` is known to have that.
std::string action_for(const Remedy& remedy, const std::optional<Release>& recorded);

}  // namespace etinspect::advice
