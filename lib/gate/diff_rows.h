#pragma once

#include <optional>
#include <vector>

#include "gate/diff.h"

namespace etinspect {

struct BucketPair {
  /// Named, but without times.
  DiffRow row;
  /// Null on the side that lacks it.
  const Bucket* base = nullptr;
  const Bucket* changed = nullptr;
};

struct MatchedBuckets {
  std::vector<Bucket> base;
  std::vector<Bucket> changed;
  /// They point into the two lists above.
  std::vector<BucketPair> pairs;
};

/// Pairs the two sides' work by meaning: module, op and occurrence, or name and occurrence unless
/// `by_symbol`. Ids and handles shift between builds, so they play no part.
MatchedBuckets match_buckets(const Group& base, const Group& changed, const std::optional<RollUp>& rollup,
                             bool by_symbol);

}  // namespace etinspect
