#include "time/rollup.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <utility>

#include "base/lists.h"
#include "base/text.h"
#include "model/type_text.h"

namespace etinspect {
namespace {

/// CUDA's delegate call only launches kernels. The copy back to the host then waits for them.
bool waits_for_gpu(const Work& work) { return kernel_op(work.main_row().event->name) == "_d2h_copy"; }

Key missing(std::string_view what) { return {fmt::format("({})", what), false}; }

std::optional<std::string> location_key(const Work& work, const RollUp& rollup) {
  const Location& location = *work.nearest_location;
  switch (rollup.by) {
    case By::kOp: return work.op ? work.op : location.op;
    case By::kOriginal: return location.original_op;
    case By::kModule:
      return work.module() ? std::optional(shortened_module(*work.module(), rollup.modules)) : std::nullopt;
    case By::kClass: return work.module() || !location.module ? location.module_class : std::nullopt;
    case By::kSource:
      if (location.source == nullptr) return std::nullopt;
      return fmt::format("{}:{}", location.source->file, location.source->line);
    default: return location.type == nullptr ? std::nullopt : std::optional(shape_text(location.type->shape));
  }
}

/// The key for --by kind and --by name; null for any other roll-up. These two key each event separately, so a
/// kernel and the OPERATOR_CALL around it land in different buckets.
std::optional<Key> event_key(const Row& row, By by) {
  if (by == By::kKind) return Key{std::string(name_of(row.kind))};
  return by == By::kName ? std::optional(Key{row.event->name}) : std::nullopt;
}

std::vector<Bucket> collect(const Group& group, const std::vector<const Work*>& pieces,
                            const RollUp& rollup) {
  std::map<std::pair<std::string, bool>, Bucket> by_key;
  for (const Work* piece : pieces) {
    const Work& work = *piece;
    const Key of_work = key_of(work, rollup);
    for (const Part& part : work.parts) {
      const Key key = event_key(*part.row, rollup.by).value_or(of_work);
      Bucket& bucket = by_key[{key.text, key.is_symbol}];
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
  double whole = 0;
  for (std::size_t i = 0; i < buckets.size(); ++i)
    whole += buckets[i].typical_total = buckets[i].typical = typical[i];
  for (Bucket& bucket : buckets) bucket.typical_share = bucket.typical / whole;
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

Key key_of(const Work& work, const RollUp& rollup) {
  const Row& row = work.main_row();
  if (auto key = event_key(row, rollup.by)) return std::move(*key);
  if (rollup.by == By::kWork || work.role == Role::kUnprofiled) return {work.name(), work.op.has_value()};
  if (work.role == Role::kRuntime || work.role == Role::kApplication)
    return {std::string(kRuntimeKey), false};
  const bool is_delegated = work.role != Role::kKernel;
  if (rollup.by == By::kDevice && work.device) return {std::string(name_of(*work.device))};
  if (rollup.by == By::kDevice && work.backend()) return missing(*work.backend());
  if (rollup.by == By::kBackend || rollup.by == By::kDevice) {
    if (work.backend()) return {*work.backend()};
    if (waits_for_gpu(work)) return missing("wait for the GPU");
    return is_delegated ? missing("unknown backend") : Key{std::string(kNotDelegatedKey), false};
  }
  if (auto key = location_key(work, rollup)) return {std::move(*key)};
  if (row.reading.remark != Remark::kNone) return missing(name_of(row.reading.remark));
  if (work.is_opaque && (work.role != Role::kBackendKernel || rollup.by != By::kOp))
    return {std::string(kOpaqueKey), false};
  if (work.role == Role::kRemainder) return missing("unattributed");
  // Without a node, the kernel's own name is the best there is.
  if (rollup.by == By::kOp) return missing(work.event_name());
  if (is_delegated && !work.location().is_linked())
    return missing(row.rules != nullptr && !row.reading.is_phase ? "unlinked kernel" : "unattributed");
  return missing(fmt::format("no {}", name_of(rollup.by)));
}

std::vector<std::string> frames_of(const Work& work, const RollUp& modules) {
  std::vector<std::string> frames;
  const Key module = key_of(work, {By::kModule, modules.modules});
  if (module.is_symbol && !module.text.empty()) {
    for (const std::string_view name : split(module.text, '.')) frames.emplace_back(name);
  } else if (!module.is_symbol && work.backend() && work.measure().is_runtime()) {
    frames.push_back(*work.backend());
  }
  frames.push_back(work.role == Role::kRemainder || work.waits_for_layers ? work.name()
                                                                          : key_of(work, {By::kOp}).text);
  return frames;
}

std::vector<Bucket> roll_up(const Group& group, const Track& track, const RollUp& rollup) {
  std::vector<Bucket> buckets = collect(group, pointers_to(track.work), rollup);
  if (rollup.by == By::kModule) add_ancestors(buckets);
  return buckets;
}

std::vector<Bucket> undelegated_ops(const Group& group) {
  const auto is_kernel = [](const Work& work) {
    return work.role == Role::kKernel && work.main_row().kind != Kind::kOther && !waits_for_gpu(work);
  };
  std::vector<Bucket> buckets = collect(group, pointers_to(group.runtime().work, is_kernel), {By::kOp});
  double share = 0;
  for (const Bucket& backend : roll_up(group, group.runtime(), {By::kBackend}))
    share += backend.key.text == kNotDelegatedKey ? backend.typical_share : 0;
  for (Bucket& bucket : buckets) bucket.typical_share *= share;
  return buckets;
}

}  // namespace etinspect
