#include "profile/rollup.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/text.h"

namespace etinspect {
namespace {

Key missing(std::string_view what) { return {fmt::format("({})", what), false}; }

std::string shortened_module(std::string_view module, const RollUp& rollup) {
  if (!rollup.depth && !rollup.fold) return std::string(module);
  std::vector<std::string> names;
  for (const std::string_view name : split(module, '.')) {
    if (names.size() == rollup.depth) break;
    names.emplace_back(rollup.fold && all_digits(name) ? "*" : name);
  }
  return join(names, ".");
}

std::optional<std::string> symbol_key(const Part& part, const RollUp& rollup) {
  const Symbol& symbol = nearest_symbol(part);
  // That a whole partition lies somewhere in the model says nothing.
  const bool is_whole_model =
      part.row->backend && symbol.module == "" &&
      std::ranges::any_of(symbol.nodes, [](const Node* node) { return node->module != ""; }) &&
      (part.row->kind == Kind::kDelegate || &symbol != &part.row->symbol);
  switch (rollup.by) {
    case By::kOp: return part.row->op() ? part.row->op() : symbol.op;
    case By::kModule:
      return symbol.module && !is_whole_model ? std::optional(shortened_module(*symbol.module, rollup))
                                              : std::nullopt;
    case By::kClass: return is_whole_model ? std::nullopt : symbol.module_class;
    case By::kSource:
      if (symbol.source == nullptr) return std::nullopt;
      return fmt::format("{}:{}", symbol.source->file, symbol.source->line);
    default: return symbol.type == nullptr ? std::nullopt : std::optional(shape_text(symbol.type->shape));
  }
}

using PartFilter = std::function<bool(const Row&)>;

std::vector<Bucket> collect(const Group& group, const RollUp& rollup, const PartFilter& counts) {
  std::map<std::tuple<std::string, bool, std::optional<Unit>, std::optional<std::string>>, Bucket> by_key;
  for (const Block* block : group.blocks) {
    for (const Row& row : block->rows) {
      if (!counts(row)) continue;
      Key key = key_of({block, &row}, rollup);
      Bucket& bucket =
          by_key[{key.text, key.is_symbol, row.reading.own_unit, row.summed ? std::nullopt : row.backend}];
      if (bucket.parts.empty()) bucket = {std::move(key.text), key.is_symbol};
      bucket.parts.push_back({block, &row});
    }
  }
  std::vector<Bucket> buckets;
  for (auto& [key, bucket] : by_key) {
    total_up(bucket, group);
    bucket.total = bucket.self;
    buckets.push_back(std::move(bucket));
  }
  std::ranges::stable_sort(buckets, std::greater(), &Bucket::self);
  return buckets;
}

void add_ancestors(std::vector<Bucket>& buckets) {
  std::map<std::string, std::size_t, std::less<>> positions;
  const std::size_t measured = buckets.size();
  for (std::size_t i = 0; i < measured; ++i) {
    if (buckets[i].is_symbol) positions.emplace(buckets[i].key, i);
  }
  for (std::size_t i = 0; i < measured; ++i) {
    if (!buckets[i].is_symbol) continue;
    for (std::string module = buckets[i].key; !module.empty();) {
      module.resize(parent_module(module).size());
      const auto [entry, is_new] = positions.try_emplace(module, buckets.size());
      if (is_new) buckets.push_back({module});
      buckets[entry->second].total += buckets[i].self;
    }
  }
}

}  // namespace

Key key_of(const Part& part, const RollUp& rollup) {
  const Row& row = *part.row;
  if (rollup.by == By::kKind) return {std::string(name_of(row.kind))};
  if (rollup.by == By::kName) return {row.event->name};
  if (is_unprofiled(row)) return missing(name_of(row.reading.remark));
  if (is_runtime(row) || (row.kind == Kind::kOther && !row.event->instruction))
    return {std::string(kRuntimeKey), false};
  const bool is_delegated = row.kind == Kind::kDelegate || row.kind == Kind::kBackend;
  if (rollup.by == By::kBackend) {
    if (row.backend) return {*row.backend};
    return {std::string(is_delegated ? kUnknownBackendKey : kNotDelegatedKey), false};
  }
  if (auto key = symbol_key(part, rollup)) return {std::move(*key)};
  if (row.reading.remark != Remark::kNone) return missing(name_of(row.reading.remark));
  if (row.is_opaque()) return missing("opaque delegate");
  if (rollup.by == By::kOp && row.kind != Kind::kDelegate) {
    // Without a node, the kernel's own name is the best there is.
    const bool wraps_kernel = row.kind == Kind::kOperator && !row.children.empty();
    return missing(plain_name(wraps_kernel ? part.block->rows[row.children.front()] : row));
  }
  if (is_delegated && (row.kind == Kind::kDelegate || row.symbol.link == Link::kNone))
    return missing("unattributed");
  return missing(fmt::format("no {}", name_of(rollup.by)));
}

std::vector<Bucket> roll_up(const Group& group, const RollUp& rollup) {
  std::vector<Bucket> buckets = collect(group, rollup, [](const Row& row) { return row.summed; });
  if (rollup.by == By::kModule) add_ancestors(buckets);
  return buckets;
}

std::vector<Bucket> roll_up_own_clocks(const Group& group, const RollUp& rollup) {
  return collect(group, rollup, [](const Row& row) {
    return row.reading.own_unit && !row.reading.overlaps && row.children.empty();
  });
}

std::vector<Bucket> undelegated_ops(const Group& group) {
  return collect(group, {By::kOp}, [](const Row& row) {
    return row.summed && (row.kind == Kind::kOperator || row.kind == Kind::kKernel);
  });
}

std::string shape_text(const std::vector<Dimension>& shape) {
  std::vector<std::string> sizes;
  sizes.reserve(shape.size());
  for (const Dimension& size : shape)
    sizes.push_back(std::visit([](const auto& value) { return fmt::format("{}", value); }, size));
  return "[" + join(sizes, ", ") + "]";
}

}  // namespace etinspect
