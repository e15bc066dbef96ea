#include "profile/rollup.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.h"
#include "model/shape_text.h"

namespace etinspect {
namespace {

Key missing(std::string_view what) { return {fmt::format("({})", what), false}; }

std::optional<std::string> symbol_key(const Place& place, const RollUp& rollup) {
  const Symbol& symbol = *place.symbol;
  switch (rollup.by) {
    case By::kOp: return place.op ? place.op : symbol.op;
    case By::kOriginal: return symbol.original_op;
    case By::kModule:
      return place.module ? std::optional(shortened_module(*place.module, rollup)) : std::nullopt;
    case By::kClass: return place.module || !symbol.module ? symbol.module_class : std::nullopt;
    case By::kSource:
      if (symbol.source == nullptr) return std::nullopt;
      return fmt::format("{}:{}", symbol.source->file, symbol.source->line);
    default: return symbol.type == nullptr ? std::nullopt : std::optional(shape_text(symbol.type->shape));
  }
}

/// By kind and by name, a kernel and its OPERATOR_CALL part ways.
std::optional<Key> event_key(const Row& row, By by) {
  if (by == By::kKind) return Key{std::string(name_of(row.kind))};
  return by == By::kName ? std::optional(Key{row.event->name}) : std::nullopt;
}

template <typename Filter>
std::vector<Bucket> collect(const Group& group, const std::vector<Work>& pieces, const RollUp& rollup,
                            Filter counts) {
  std::map<std::tuple<std::string, bool, std::optional<Unit>, std::optional<std::string>>, Bucket> by_key;
  for (const Work& work : pieces) {
    if (!counts(work)) continue;
    const Key of_work = key_of(work, rollup);
    for (const Part& part : work.parts) {
      const Key key = event_key(*part.row, rollup.by).value_or(of_work);
      Bucket& bucket =
          by_key[{key.text, key.is_symbol, work.own_unit, work.own_unit ? work.place.backend : std::nullopt}];
      if (bucket.parts.empty()) bucket.key = key;
      if (bucket.work.empty() || bucket.work.back() != &work) bucket.work.push_back(&work);
      bucket.parts.push_back(part);
    }
  }
  std::vector<Bucket> buckets;
  for (auto& [key, bucket] : by_key) {
    bucket.total_up(group.runs.size());
    bucket.total = bucket.mean;
    buckets.push_back(std::move(bucket));
  }
  const std::vector<double> typical = group.typical_of_each(buckets);
  std::map<std::optional<Unit>, double> wholes;
  for (std::size_t i = 0; i < buckets.size(); ++i)
    wholes[buckets[i].own_unit] += buckets[i].typical_total = buckets[i].typical = typical[i];
  for (Bucket& bucket : buckets) bucket.typical_share = bucket.typical / wholes[bucket.own_unit];
  std::ranges::stable_sort(buckets, std::greater(), &Bucket::mean);
  return buckets;
}

void add_ancestors(std::vector<Bucket>& buckets) {
  std::map<std::string, std::size_t, std::less<>> positions;
  const std::size_t measured = buckets.size();
  for (std::size_t i = 0; i < measured; ++i) {
    if (buckets[i].key.is_symbol) positions.emplace(buckets[i].key.text, i);
  }
  for (std::size_t i = 0; i < measured; ++i) {
    if (!buckets[i].key.is_symbol) continue;
    for (std::string module = buckets[i].key.text; !module.empty();) {
      module.resize(parent_module(module).size());
      const auto [entry, is_new] = positions.try_emplace(module, buckets.size());
      if (is_new) buckets.push_back({{}, {module}});
      buckets[entry->second].total += buckets[i].mean;
      buckets[entry->second].typical_total += buckets[i].typical;
    }
  }
}

}  // namespace

std::string shortened_module(std::string_view module, const RollUp& rollup) {
  if (!rollup.depth && !rollup.fold) return std::string(module);
  std::vector<std::string> names;
  for (const std::string_view name : split(module, '.')) {
    if (names.size() == rollup.depth) break;
    names.emplace_back(rollup.fold && all_digits(name) ? "*" : name);
  }
  return join(names, ".");
}

Key key_of(const Work& work, const RollUp& rollup) {
  const Row& row = work.row();
  if (auto key = event_key(row, rollup.by)) return std::move(*key);
  if (rollup.by == By::kWork || work.role == Role::kUnprofiled)
    return {work.name(), work.place.op.has_value()};
  if (work.role == Role::kRuntime || work.role == Role::kApplication)
    return {std::string(kRuntimeKey), false};
  const bool is_delegated = work.role != Role::kKernel;
  if (rollup.by == By::kBackend) {
    if (work.place.backend) return {*work.place.backend};
    return is_delegated ? missing("unknown backend") : Key{std::string(kNotDelegatedKey), false};
  }
  if (auto key = symbol_key(work.place, rollup)) return {std::move(*key)};
  if (row.reading.remark != Remark::kNone) return missing(name_of(row.reading.remark));
  if (work.role == Role::kOpaque) return missing("opaque delegate");
  if (work.role == Role::kRemainder) return missing("unattributed");
  // Without a node, the kernel's own name is the best there is.
  if (rollup.by == By::kOp) return missing(work.event_name());
  if (is_delegated && !work.place.linked())
    return missing(row.rules != nullptr && row.rules->logs_kernels ? "unlinked kernel" : "unattributed");
  return missing(fmt::format("no {}", name_of(rollup.by)));
}

std::vector<std::string> frames_of(const Work& work, const RollUp& modules) {
  std::vector<std::string> frames;
  const Key module = key_of(work, {By::kModule, modules.depth, modules.fold});
  if (module.is_symbol && !module.text.empty()) {
    for (const std::string_view name : split(module.text, '.')) frames.emplace_back(name);
  } else if (!module.is_symbol && work.place.backend) {
    frames.push_back(*work.place.backend);
  }
  frames.push_back(work.role == Role::kRemainder ? work.name() : key_of(work, {By::kOp}).text);
  return frames;
}

std::vector<Bucket> roll_up(const Group& group, const RollUp& rollup) {
  std::vector<Bucket> buckets = collect(group, group.work, rollup, [](const Work&) { return true; });
  if (rollup.by == By::kModule) add_ancestors(buckets);
  return buckets;
}

std::vector<Bucket> roll_up_own_clocks(const Group& group, const RollUp& rollup) {
  return collect(group, group.unsummed_work, rollup, [](const Work& work) { return work.is_own_layer(); });
}

std::vector<Bucket> undelegated_ops(const Group& group) {
  std::vector<Bucket> buckets = collect(group, group.work, {By::kOp}, [](const Work& work) {
    return work.role == Role::kKernel && work.row().kind != Kind::kOther;
  });
  double share = 0;
  for (const Bucket& backend : roll_up(group, {By::kBackend}))
    share += backend.key.text == kNotDelegatedKey ? backend.typical_share : 0;
  for (Bucket& bucket : buckets) bucket.typical_share *= share;
  return buckets;
}

}  // namespace etinspect
