#include "gate/diff_rows.h"

#include <fmt/format.h>

#include <unordered_map>

namespace etinspect {
namespace {

std::string meaning_of(const Part& part, bool by_symbol) {
  const Row& row = *part.row;
  if (is_runtime(row)) return std::string(kRuntimeKey);
  std::string what = plain_name(row);
  if (row.kind == Kind::kDelegate) {
    what = by_symbol ? row.backend.value_or("delegate") : "delegate";
    what += row.is_opaque() ? " (opaque)" : " (unattributed)";
  } else if (by_symbol && row.symbol.op) {
    what = *row.symbol.op;
  }
  const std::string module = by_symbol ? row.symbol.module.value_or("") : "";
  return module.empty() ? what : module + " " + what;
}

std::vector<Bucket> keyed_buckets(const Group& group, const std::optional<RollUp>& rollup, bool by_symbol) {
  if (rollup) {
    std::vector<Bucket> buckets = roll_up(group, *rollup);
    std::erase_if(buckets, [](const Bucket& bucket) { return bucket.parts.empty(); });
    return buckets;
  }
  std::vector<Bucket> buckets = pieces_of_work(group);
  std::unordered_map<std::string, int> seen;
  for (Bucket& bucket : buckets) {
    bucket.key = meaning_of(bucket.parts.front(), by_symbol);
    if (const int occurrence = ++seen[bucket.key]; occurrence > 1)
      bucket.key += fmt::format(" #{}", occurrence);
  }
  return buckets;
}

DiffRow row_of(const Bucket& bucket, const std::optional<RollUp>& rollup) {
  const Row& row = *bucket.parts.front().row;
  if (!rollup) return {bucket.key, row.symbol.module, row.op(), row.symbol.source};
  DiffRow named{bucket.key};
  if (bucket.is_symbol && rollup->by == By::kModule) named.module = bucket.key;
  if (bucket.is_symbol && rollup->by == By::kOp) named.op = bucket.key;
  return named;
}

}  // namespace

MatchedBuckets match_buckets(const Group& base, const Group& changed, const std::optional<RollUp>& rollup,
                             bool by_symbol) {
  MatchedBuckets matched{keyed_buckets(base, rollup, by_symbol), keyed_buckets(changed, rollup, by_symbol)};
  std::unordered_map<std::string_view, std::size_t> positions;
  for (const Bucket& bucket : matched.changed) {
    positions.emplace(bucket.key, matched.pairs.size());
    matched.pairs.push_back({row_of(bucket, rollup), nullptr, &bucket});
  }
  for (const Bucket& bucket : matched.base) {
    if (const auto found = positions.find(bucket.key); found != positions.end()) {
      matched.pairs[found->second].base = &bucket;
    } else {
      matched.pairs.push_back({row_of(bucket, rollup), &bucket, nullptr});
    }
  }
  return matched;
}

}  // namespace etinspect
