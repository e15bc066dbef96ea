// The field numbers are those of github.com/google/pprof's profile.proto. Text is stored once, in a table
// whose first entry is empty, and ids count from 1.
#include "format/pprof.h"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <new>
#include <ostream>
#include <protozero/pbf_builder.hpp>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/text.h"
#include "format/signature.h"

namespace etinspect {
namespace pprof {
namespace {

using protozero::pbf_builder;
using Tag = protozero::pbf_tag_type;

// NOLINTBEGIN(performance-enum-size): protozero takes only its own type of tag.
enum class Profile : Tag {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kString = 6,
  kComment = 13,
  kDefaultSampleType = 14,
};
enum class ValueType : Tag { kType = 1, kUnit = 2 };
enum class Sample : Tag { kLocations = 1, kValues = 2, kLabel = 3 };
enum class Label : Tag { kKey = 1, kText = 2 };
enum class Mapping : Tag { kId = 1, kHasFunctions = 7, kHasFiles = 8, kHasLines = 9 };
enum class Location : Tag { kId = 1, kMapping = 2, kLine = 4 };
enum class Line : Tag { kFunction = 1, kNumber = 2 };
enum class Function : Tag { kId = 1, kName = 2, kFile = 4 };
// NOLINTEND(performance-enum-size)

class Encoder {
 public:
  explicit Encoder(std::string& bytes) : profile_(bytes) {
    // Tells pprof that there is no binary in which to look for symbols.
    pbf_builder<Mapping> mapping(profile_, Profile::kMapping);
    mapping.add_uint64(Mapping::kId, kOnlyMapping);
    for (const Mapping has : {Mapping::kHasFunctions, Mapping::kHasFiles, Mapping::kHasLines})
      mapping.add_bool(has, true);
  }

  void add(const SampleSet& set) {
    text_id("");
    for (const SampleSet::Measure& measure : set.measures) {
      const std::int64_t type = text_id(measure.name);
      const std::int64_t unit = text_id(measure.unit);
      pbf_builder<ValueType> message(profile_, Profile::kSampleType);
      message.add_int64(ValueType::kType, type);
      message.add_int64(ValueType::kUnit, unit);
    }
    profile_.add_int64(Profile::kDefaultSampleType, text_id(set.measures.at(set.leading_measure).name));
    for (const std::string& comment : set.comments) profile_.add_int64(Profile::kComment, text_id(comment));
    for (const SampleSet::Sample& sample : set.samples) add(sample);
  }

 private:
  static constexpr std::uint64_t kOnlyMapping = 1;

  // protozero writes one nested message at a time, and looking up a new id writes one. So each function
  // below looks up its ids before it opens its own message.

  void add(const SampleSet::Sample& sample) {
    std::vector<std::uint64_t> innermost_first;
    for (const SampleSet::Frame& frame : sample.frames) innermost_first.push_back(location_id(frame));
    std::ranges::reverse(innermost_first);
    std::vector<std::int64_t> values;
    for (const double value : sample.values) values.push_back(std::llround(std::min(value, 9e18)));
    std::vector<std::pair<std::int64_t, std::int64_t>> labels;
    for (const auto& [key, text] : sample.labels) {
      const std::int64_t key_id = text_id(key);
      labels.emplace_back(key_id, text_id(text));
    }
    pbf_builder<Sample> message(profile_, Profile::kSample);
    message.add_packed_uint64(Sample::kLocations, innermost_first.begin(), innermost_first.end());
    message.add_packed_int64(Sample::kValues, values.begin(), values.end());
    for (const auto& [key, text] : labels) {
      pbf_builder<Label> label(message, Sample::kLabel);
      label.add_int64(Label::kKey, key);
      label.add_int64(Label::kText, text);
    }
  }

  std::int64_t text_id(const std::string& text) {
    const auto [entry, is_new] = texts_.try_emplace(text, texts_.size());
    // pprof prints names to a terminal without escaping them.
    if (is_new) profile_.add_string(Profile::kString, printable(text));
    return entry->second;
  }

  std::uint64_t function_id(const SampleSet::Frame& frame) {
    const std::int64_t name = text_id(frame.name);
    const std::int64_t file = text_id(frame.file);
    const auto [entry, is_new] = functions_.try_emplace({name, file}, functions_.size() + 1);
    if (is_new) {
      pbf_builder<Function> message(profile_, Profile::kFunction);
      message.add_uint64(Function::kId, entry->second);
      message.add_int64(Function::kName, name);
      message.add_int64(Function::kFile, file);
    }
    return entry->second;
  }

  std::uint64_t location_id(const SampleSet::Frame& frame) {
    const std::uint64_t function = function_id(frame);
    const auto [entry, is_new] = locations_.try_emplace({function, frame.line}, locations_.size() + 1);
    if (is_new) {
      pbf_builder<Location> message(profile_, Profile::kLocation);
      message.add_uint64(Location::kId, entry->second);
      message.add_uint64(Location::kMapping, kOnlyMapping);
      pbf_builder<Line> line(message, Location::kLine);
      line.add_uint64(Line::kFunction, function);
      line.add_int64(Line::kNumber, frame.line);
    }
    return entry->second;
  }

  pbf_builder<Profile> profile_;
  std::unordered_map<std::string, std::int64_t> texts_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> functions_;
  std::map<std::pair<std::uint64_t, int>, std::uint64_t> locations_;
};

std::string gzip(std::string bytes) {
  constexpr int kGzipWrapper = 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kGzipWrapper, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string comment(kContainerComment);
  gz_header header{};
  header.comment = reinterpret_cast<Bytef*>(comment.data());
  deflateSetHeader(&stream, &header);
  std::string packed(deflateBound(&stream, static_cast<uLong>(bytes.size())), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  // `packed` has room for the worst case, so one call compresses everything.
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace
}  // namespace pprof

void write_pprof(std::ostream& out, const SampleSet& profile) {
  std::string bytes;
  pprof::Encoder(bytes).add(profile);
  out << pprof::gzip(std::move(bytes));
}

}  // namespace etinspect
