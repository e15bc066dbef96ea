// A .ptd is a flatbuffer that lists keys, and then the segments that hold their data. A header is spliced in
// after its identifier:
//
//   4: "FT01"   8: "FH01"   12: u32 length   16: u64 start of the tables   24: u64 their size
//   32: u64 base of the segments   40: u64 their size
#include "load/pte/weight_file.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "load/checked_tables.h"
#include "load/container/c_array.h"
#include "load/container/file_kind.h"
#include "load/pte/weight_table.h"
#include "weight_file_generated.h"

namespace etinspect {
namespace {

namespace ptd = wire::ptd;

class WeightFileReader {
 public:
  WeightFileReader(std::string_view file, WeightFile& index) : index_(index), allowance_(file.size()) {
    constexpr std::size_t kHeaderEnd = 48;
    if (file.size() < kHeaderEnd) fail("truncated: it has only {}", counted(file.size(), "byte"));
    if (file.substr(4, 8) != "FT01FH01")
      fail("is in format {}, and only FT01FH01 is known", file.substr(4, 8));
    const auto field = [&](std::size_t at) {
      const auto value = load_unaligned<std::uint64_t>(file.data() + at);
      if (value > limits::kPlannedBytes) fail("damaged: its header gives impossible sizes");
      return value;
    };
    const std::uint64_t tables_end = field(16) + field(24);
    const std::uint64_t base = field(32);
    const std::uint64_t size = std::max(tables_end, field(40) > 0 ? base + field(40) : 0);
    if (size > file.size())
      fail("truncated by {}: it has {} of {}", counted(size - file.size(), "byte"),
           with_thousands(static_cast<double>(file.size())), with_thousands(static_cast<double>(size)));
    tables_ = file.substr(0, tables_end);
    segment_area_ = file.substr(std::min<std::uint64_t>(base, file.size()));
  }

  void read() {
    constexpr std::string_view kWhat = "its list of weights";
    const auto& any =
        reinterpret_cast<const flatbuffers::Table&>(verified_root<ptd::AnyIndex>(tables_, kWhat));
    if (!any.CheckField(ptd::OldIndex::VT_SEGMENTS)) {
      const auto& root = verified_root<ptd::Index>(tables_, kWhat);
      return add_entries(root.entries(), root.segments());
    }
    const auto& root = verified_root<ptd::OldIndex>(tables_, kWhat);
    for (const ptd::OldTensor* tensor : items_of(root.tensors())) {
      WeightFile::Entry entry = typed_entry(tensor->dtype(), tensor->sizes());
      const std::uint64_t bytes = tensor_bytes(entry.shape, 8 * info(*entry.dtype).bytes);
      entry.bytes =
          part_of(segment(root.segments(), tensor->segment()), tensor->offset(), bytes, "a weight").size();
      index_.entries.emplace(allowance_.text(tensor->key()), std::move(entry));
    }
    add_entries(root.entries(), root.segments());
  }

 private:
  template <typename Table>
  using List = flatbuffers::Vector<flatbuffers::Offset<Table>>;

  void add_entries(const List<ptd::Entry>* entries, const List<ptd::Segment>* segments) {
    for (const ptd::Entry* saved : items_of(entries)) {
      WeightFile::Entry entry;
      if (saved->shape() != nullptr) entry = typed_entry(saved->shape()->dtype(), saved->shape()->sizes());
      entry.bytes = segment(segments, saved->segment()).size();
      index_.entries.emplace(allowance_.text(saved->key()), std::move(entry));
    }
  }

  WeightFile::Entry typed_entry(std::int8_t dtype, const flatbuffers::Vector<std::int32_t>* saved_sizes) {
    const auto& sizes = allowance_.list(saved_sizes);
    WeightFile::Entry entry;
    entry.dtype = dtype < 0 ? DType::kUnknown : dtype_from_dump(dtype);
    entry.shape.assign(sizes.begin(), sizes.end());
    return entry;
  }

  [[nodiscard]] std::string_view segment(const List<ptd::Segment>* segments, std::uint32_t index) const {
    const ptd::Segment& saved = *item_at(segments, index, "segment");
    return saved.bytes() == 0 ? std::string_view()
                              : part_of(segment_area_, saved.offset(), saved.bytes(), "a weight");
  }

  WeightFile& index_;
  CopyAllowance allowance_;
  std::string_view tables_;
  std::string_view segment_area_;
};

/// How the entry differs from what the program expects under its key; empty if it does not.
std::string difference(const Weight& weight, const WeightFile::Entry& entry) {
  // A delegate has types and layouts of its own, so only the length of its data can be compared.
  if (weight.kind != WeightKind::kDelegate && entry.dtype &&
      (info(*entry.dtype).name != weight.dtype || entry.shape != weight.shape))
    return fmt::format("'{}' is {}[{}], not {}[{}]", weight.key, info(*entry.dtype).name,
                       fmt::join(entry.shape, ","), weight.dtype, fmt::join(weight.shape, ","));
  if (entry.bytes < weight.bytes)
    return fmt::format("'{}' has {}, not {}", weight.key, counted(entry.bytes, "byte"), weight.bytes);
  return {};
}

struct WeightMatches {
  /// The program's external weights that the file holds with the expected dtype, shape and size.
  std::vector<Weight*> held;
  std::vector<std::string> differences;
};

WeightMatches match_weights(Program& program, const WeightFile& file) {
  WeightMatches matches;
  for (Weight& weight : program.weights) {
    const auto entry = weight.offset ? file.entries.end() : file.entries.find(weight.key);
    if (entry == file.entries.end()) continue;
    if (std::string how = difference(weight, entry->second); !how.empty()) {
      matches.differences.push_back(std::move(how));
    } else {
      matches.held.push_back(&weight);
    }
  }
  return matches;
}

/// Adds the file to the program if it holds a weight that no earlier file did, so that a second copy of a
/// file is not counted.
bool add_if_it_brings_weights(Program& program, const WeightFile& file, const std::vector<Weight*>& held) {
  if (std::ranges::all_of(held, &Weight::is_in_weight_file)) return false;
  for (Weight* weight : held) weight->is_in_weight_file = true;
  program.weight_files.push_back({file.name, file.bytes});
  return true;
}

}  // namespace

WeightFile load_weight_file(const std::string& name, const Bytes& file) {
  return within(name, [&] {
    const Bytes content = unwrap_binary(file);
    if (kind_of(content.view()) != FileKind::kWeights)
      refuse_kind(content.view(), "a file of weights (.ptd)");
    WeightFile index;
    index.name = name;
    index.bytes = content.size();
    WeightFileReader(content.view(), index).read();
    return index;
  });
}

std::vector<std::string> add_named_weight_files(Program& program, const std::vector<WeightFile>& files) {
  // A delegate whose blob cannot be read may look up keys that are not known here. With such a delegate, a
  // file that holds none of the known weights is still accepted.
  const bool has_opaque_blob =
      std::ranges::any_of(program.delegates, [](const auto& delegate) { return !delegate->weights; });
  std::vector<std::string> problems;
  for (const WeightFile& file : files) {
    const WeightMatches matches = match_weights(program, file);
    if (!matches.differences.empty()) {
      problems.push_back(fmt::format("{} is from another model or export than {}: {}", file.name,
                                     program.name, first_few(matches.differences, 1)));
    } else if (!matches.held.empty()) {
      add_if_it_brings_weights(program, file, matches.held);
    } else if (has_opaque_blob) {
      program.weight_files.push_back({file.name, file.bytes});
    } else {
      problems.push_back(
          fmt::format("{} is from another model or export than {}: it has none of that program's weights",
                      file.name, program.name));
    }
  }
  if (!problems.empty()) return problems;
  if (std::string missing = describe_missing_weights(program, mapped(files, &WeightFile::name));
      !missing.empty())
    problems.push_back(std::move(missing));
  return problems;
}

bool add_found_weight_file(Program& program, const WeightFile& file) {
  const WeightMatches matches = match_weights(program, file);
  return matches.differences.empty() && add_if_it_brings_weights(program, file, matches.held);
}

std::string describe_missing_weights(const Program& program, const std::vector<std::string>& file_names) {
  const auto missing = pointers_to(program.weights, &Weight::is_missing);
  if (missing.empty()) return {};
  return fmt::format("{} {} {} of {}, such as '{}'; is a .ptd missing, or from another export?",
                     first_few(file_names, 3), file_names.size() == 1 ? "lacks" : "lack",
                     counted(missing.size(), "external weight"), program.name, missing.front()->key);
}

}  // namespace etinspect
