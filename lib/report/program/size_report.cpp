#include "report/program/size_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/lists.h"
#include "base/text.h"
#include "report/program/program_fields.h"

namespace etinspect {
namespace {

constexpr std::string_view kByWeight = "--by weight";

struct SizeItem : FileSizes::Bucket {
  std::uint64_t file_bytes = 0;

  [[nodiscard]] const WeightOwner* user() const {
    return part != nullptr && part->owner->method != nullptr ? part->owner : nullptr;
  }

  static void declare(Fields<SizeItem>& fields) {
    using Name = std::optional<std::string>;
    fields.add<&SizeItem::key>("key", "What has no such key is under its kind, in parentheses")
        .searched()
        .add("bytes", [](auto& item) { return bytes_amount(item.bytes); })
        .add("share", "Of the file", [](auto& item) { return share_of(item.bytes, item.file_bytes); })
        .add("kind",
             [](auto& item) { return item.part != nullptr ? std::optional(item.part->kind) : std::nullopt; })
        .with(kByWeight)
        .add("dtype",
             [](auto& item) { return item.part != nullptr ? Name(item.part->weight->dtype) : Name(); })
        .with(kByWeight)
        .add("shape", "Empty for scales",
             [](auto& item) {
               return item.part != nullptr ? std::optional(item.part->weight->shape) : std::nullopt;
             })
        .with(kByWeight)
        .add("method", "Of its first user, as are `op` and `module`",
             [](auto& item) { return item.user() != nullptr ? Name(item.user()->method->name) : Name(); })
        .with(kByWeight)
        .add("op", [](auto& item) { return item.user() != nullptr ? Name(item.user()->op) : Name(); })
        .with(kByWeight)
        .add("module", [](auto& item) { return item.user() != nullptr ? item.user()->module : Name(); })
        .with(kByWeight);
  }
};

std::vector<SizeItem> size_items(const FileSizes& sizes, SizeBy by) {
  return mapped(sizes.buckets(by), [&](auto& bucket) { return SizeItem{bucket, sizes.program.file.size()}; });
}

struct DuplicateItem {
  const FileSizes* sizes = nullptr;
  DuplicateWeights duplicate;

  [[nodiscard]] std::vector<std::string> names() const {
    return mapped(duplicate.copies, [&](WeightId id) { return sizes->name_of_weight(id); });
  }

  static void declare(Fields<DuplicateItem>& fields) {
    fields
        .add("bytes", "What keeping one copy would save",
             [](auto& item) { return item.duplicate.wasted_bytes; })
        .add("copies", "Their keys in --by weight", [](auto& item) { return item.names(); });
  }
};

/// Finds the duplicates when they are first asked for, which rows and stacks alone never do.
struct SizeHead {
  const FileSizes* sizes = nullptr;
  std::shared_ptr<std::optional<std::vector<DuplicateWeights>>> found =
      std::make_shared<std::optional<std::vector<DuplicateWeights>>>();

  [[nodiscard]] const std::vector<DuplicateWeights>& duplicates() const {
    std::optional<std::vector<DuplicateWeights>>& known = *found;
    if (!known) known = find_duplicate_weights(sizes->program);
    return *known;
  }

  static void declare(Fields<SizeHead>& fields) {
    fields.add("file_bytes", [](auto& head) { return head.sizes->program.file.size(); })
        .add("external_bytes", "The weights in a .ptd",
             [](auto& head) { return external_bytes(head.sizes->program); })
        .add("total_bytes", "The file and its .ptd files",
             [](auto& head) {
               return head.sizes->program.file.size() + weight_file_bytes(head.sizes->program);
             })
        .add("duplicate_bytes", "What storing each weight once would save",
             [](auto& head) { return wasted_bytes(head.duplicates()); })
        .add("duplicates", "Largest first", [](auto& head) {
          return mapped(head.duplicates(), [&](auto& each) { return DuplicateItem{head.sizes, each}; });
        });
  }
};

/// A warning for each of the largest duplicates that wastes at least 1% of the file.
std::vector<Line> duplicate_lines(const SizeHead& head) {
  constexpr std::size_t kListed = 3;
  std::vector<Line> lines;
  for (const DuplicateWeights& duplicate : head.duplicates()) {
    if (lines.size() == kListed || duplicate.wasted_bytes < head.sizes->program.file.size() / 100) break;
    const std::vector<WeightId>& copies = duplicate.copies;
    lines.push_back(caution(fmt::format(
        "{} of the file is a copy: {} and {}{} hold the same bytes.", size_text(duplicate.wasted_bytes),
        head.sizes->name_of_weight(copies[0]), head.sizes->name_of_weight(copies[1]),
        copies.size() > 2 ? fmt::format(", with {} more,", copies.size() - 2) : "")));
  }
  return lines;
}

Line size_lead(const SizeHead& head) {
  const Program& program = head.sizes->program;
  std::vector<Line> facts = {{{size_text(program.file.size()), Style::kBold}},
                             {{counted(program.file.size(), "byte")}}};
  if (const std::uint64_t wasted = wasted_bytes(head.duplicates()); wasted > 0)
    facts.push_back({{size_text(wasted) + " in duplicates"}});
  if (const std::uint64_t external = weight_file_bytes(program); external > 0)
    facts.push_back({{size_text(external) + " more in a .ptd"}});
  return fact_line("file", facts);
}

TableOf<SizeItem> size_table(std::vector<SizeItem> items, SizeBy by, std::size_t top) {
  TableOf table(std::move(items), top);
  table.show("share", {.summed = true});
  table.bar(2, [](auto& item) { return static_cast<double>(item.bytes); });
  table.show("bytes", {.summed = true});
  const bool is_path = by == SizeBy::kModule || by == SizeBy::kWeight;
  table.compose({std::string(kSizeByNames.at(static_cast<std::size_t>(by))), 0,
                 is_path ? Fit::kCutStart : Fit::kCutEnd, Style::kPlain, false, 50},
                [](auto& item) {
                  return item.key.empty()
                             ? module_cell(item.key)
                             : Text{item.key, item.key.ends_with(')') ? Style::kDim : Style::kPlain};
                });
  if (by == SizeBy::kWeight) table.show("kind", aside(3));
  return table;
}

std::vector<Section> size_sections(const SizeHead& head, std::optional<SizeBy> asked) {
  constexpr std::size_t kShown = 25;
  constexpr std::size_t kLargestShown = 8;
  const FileSizes& sizes = *head.sizes;
  const SizeBy by = asked.value_or(SizeBy::kKind);
  std::uint64_t opaque_bytes = 0;
  for (const FilePart& part : sizes.parts) {
    if (part.kind == PartKind::kDelegateBlobs || part.kind == PartKind::kNamedData)
      opaque_bytes += part.bytes;
  }
  // If most of the file is opaque, do not list the largest weights: the visible few would be misleading.
  const bool is_opaque = opaque_bytes > sizes.program.file.size() / 2;
  std::vector<Section> sections = {{{size_lead(head)}, size_table(size_items(sizes, by), by, kShown)}};
  if (!asked) {
    std::vector<SizeItem> weights = size_items(sizes, SizeBy::kWeight);
    std::erase_if(weights, [](const SizeItem& item) { return item.part == nullptr; });
    if (!weights.empty() && !is_opaque)
      sections.push_back({{}, size_table(std::move(weights), SizeBy::kWeight, kLargestShown)});
  }
  std::vector<Line>& notes = sections.back().notes = duplicate_lines(head);
  if (opaque_bytes > 0)
    notes.push_back(
        note("Delegate blobs and named data are in a backend's own format, so the weights in them cannot be "
             "listed."));
  return sections;
}

std::vector<Stack> size_stacks(const FileSizes& sizes, SizeBy by) {
  return mapped(sizes.parts, [&](const FilePart& part) {
    return Stack{sizes.frames_of(part, by), static_cast<double>(part.bytes)};
  });
}

void add_size_page(Json& page, const SizeHead& head, SizeBy by) {
  const FileSizes& sizes = *head.sizes;
  page["file"] = sizes.program.name;
  page["notes"] = plain_lines(duplicate_lines(head));
  page.erase("duplicates");
  page["kinds"] = field_type::json_of(size_items(sizes, SizeBy::kKind), {});
  page["dtypes"] = field_type::json_of(size_items(sizes, SizeBy::kDtype), {});
  page["weights"] =
      field_type::json_of(size_items(sizes, SizeBy::kWeight), {.options = {std::string(kByWeight)}});
  std::vector<Stack> stacks = size_stacks(sizes, by);
  std::ranges::stable_sort(stacks, std::greater(), &Stack::weight);
  Json& rows = page["stacks"] = Json::array();
  for (const Stack& stack : stacks) rows.push_back({{"frames", stack.frames}, {"typical", stack.weight}});
}

}  // namespace

Report size_report(const FileSizes& sizes, const Diagnostics& diagnostics, std::optional<SizeBy> by) {
  const SizeHead head{&sizes};
  const SizeBy key = by.value_or(SizeBy::kKind);
  return {.command = "size",
          .diagnostics = diagnostics,
          .head = std::vector{head},
          .rows = [&sizes, key] { return size_items(sizes, key); },
          .options = {key == SizeBy::kWeight ? std::string(kByWeight) : "--by"},
          .sections = [head, by] { return size_sections(head, by); },
          .stacks = [&sizes, key] { return size_stacks(sizes, key); },
          .page = [head, key](Json& page) { add_size_page(page, head, key); }};
}

ReportSchema size_schema() { return report_schema<SizeHead, SizeItem>("size", "size"); }

}  // namespace etinspect
