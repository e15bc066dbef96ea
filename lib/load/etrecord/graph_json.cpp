// Graphs run to tens of megabytes, so fields are picked out while parsing and no tree is built.
//
// A union is an object with one key, or (through ExecuTorch 0.3) with every key and all but one null.
// Ignoring nulls reads both.
#include "load/etrecord/graph_json.h"

#include <unordered_map>

#include "base/error.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "load/etrecord/node_metadata.h"

namespace etinspect {
namespace {

/// Where in the document the parser is. A plural name stands for the array, and the singular for one of its
/// elements.
enum class Scope {
  kIgnored,
  kDocument,
  kProgram,
  kVersion,
  kRanges,
  kRange,
  kGraphModule,
  kSignature,
  kSpecs,
  kSpec,
  kSpecFields,
  kGraph,
  kNodes,
  kNode,
  kMetadata,
  kNamedArguments,
  kNamedArgument,
  kArguments,
  kArgument,
  kReference,
  kGraphArgument,
  kTypes,
  kType,
  kSizes,
  kSize,
};

/// A scope, and the objects that receive its fields. The pointers stay valid, because a vector does not grow
/// while one of its elements is being parsed.
struct Place {
  Scope scope = Scope::kIgnored;
  SavedGraph* graph = nullptr;
  SavedNode* node = nullptr;
  std::vector<SavedArgument>* arguments = nullptr;
  SavedArgument* argument = nullptr;
  std::vector<SavedSpec>* specs = nullptr;
};

/// Most of a graph's bytes are in long strings: stack traces, `from_node` chains and the weights of lowered
/// modules. The JSON parser is slow per byte, so each long string is replaced by a short placeholder before
/// parsing, and decoded only if it is needed.
class LongStrings {
 public:
  explicit LongStrings(std::vector<std::string_view> quoted) : quoted_(std::move(quoted)) {}

  /// The string that the placeholder `text` stands for, still quoted and escaped; empty if `text` is no
  /// placeholder.
  [[nodiscard]] std::string_view quoted(std::string_view text) const {
    const auto number = text.starts_with('\0') ? parse_number<std::size_t>(text.substr(1)) : std::nullopt;
    return number && *number < quoted_.size() ? quoted_[*number] : std::string_view();
  }

  std::string_view decoded(std::string_view text) {
    const std::string_view source = quoted(text);
    if (source.empty()) return text;
    if (is_plain_ascii(source) && !contains(source, "\\")) return source.substr(1, source.size() - 2);
    const auto [entry, is_new] = decoded_.try_emplace(source);
    if (is_new) entry->second = text_in(parse_json(source));
    return entry->second;
  }

 private:
  std::vector<std::string_view> quoted_;
  std::unordered_map<std::string_view, std::string> decoded_;
};

class ProgramHandler {
 public:
  explicit ProgramHandler(LongStrings long_strings) : long_strings_(std::move(long_strings)) {}
  SavedProgram take() {
    if (!found_graph_) fail("holds no graph");
    return std::move(program_);
  }

  // The interface of nlohmann::json::sax_parse.
  static bool null() { return true; }
  static bool binary(Json::binary_t& /*bytes*/) { return true; }
  bool boolean(bool value) { return number_integer(value ? 1 : 0); }
  bool number_unsigned(std::uint64_t value) { return number_integer(static_cast<std::int64_t>(value)); }
  bool start_object(std::size_t /*size*/) { return enter(); }
  bool start_array(std::size_t /*size*/) { return enter(); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }

  bool key(std::string& name) {
    if (places_.back().scope == Scope::kIgnored) return true;
    key_.swap(name);
    if (key_.starts_with('\0')) key_ = long_strings_.decoded(key_);
    return true;
  }

  bool number_float(double value, const std::string& /*text*/) {
    const Place& place = places_.back();
    if (place.scope == Scope::kArgument || place.scope == Scope::kReference)
      place.argument->numbers.push_back(value);
    return true;
  }

  bool number_integer(std::int64_t value) {
    const Place& place = places_.back();
    number_float(static_cast<double>(value), {});
    if (place.scope == Scope::kVersion && at("major")) program_.schema_major = value;
    if (place.scope == Scope::kType && at("dtype")) type().dtype = dtype_from_graph(value);
    if (place.scope == Scope::kRange && at("max_val")) program_.bounds[symbol_] = value;
    if (place.scope == Scope::kSizes) type().shape.emplace_back(value);
    if (place.scope == Scope::kSize && at("as_int")) type().shape.back() = value;
    return true;
  }

  bool string(std::string& found) {
    const Place& place = places_.back();
    const auto text = [&] { return long_strings_.decoded(found); };
    switch (place.scope) {
      case Scope::kNode:
        if (at("name")) place.node->name = text();
        if (at("target")) place.node->target = text();
        break;
      case Scope::kMetadata:
        if (at("debug_handle")) place.node->debug_handle = text();
        if (at("stack_trace")) place.node->stack_trace = text();
        if (at("nn_module_stack")) place.node->module_stack = text();
        if (at("torch_fn")) place.node->torch_function = text();
        if (at("from_node")) {
          const std::string_view chain =
              long_strings_.quoted(found).empty() ? found : long_strings_.quoted(found);
          place.node->origin = field_of_origin(chain, "name");
          place.node->original_target = field_of_origin(chain, "target");
        }
        break;
      case Scope::kSpecFields:
        if (at("buffer_name")) place.specs->back().buffer = text();
        break;
      case Scope::kNamedArgument:
        if (at("name")) place.argument->name = text();
        break;
      case Scope::kArgument:
        if (at("as_string") || at("as_operator")) place.argument->text = text();
        [[fallthrough]];
      case Scope::kReference:
        if (at("name") || at("as_name") || at("as_tensor")) place.argument->values.emplace_back(text());
        break;
      case Scope::kSize:
        if (at("expr_str")) type().shape.back() = std::string(text());
        break;
      default: break;
    }
    return true;
  }

  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& problem) {
    // The parser's position counts in the text with placeholders, so it is left out of the message.
    fail("bad JSON: {}", after_last(json_problem(problem), ": "));
  }

 private:
  [[nodiscard]] bool at(std::string_view name) const { return key_ == name; }
  TensorType& type() { return places_.back().graph->types.back().second; }

  bool enter() {
    if (places_.size() > limits::kNesting)
      fail("JSON nested deeper than the limit of {} levels", limits::kNesting);
    Place place = places_.back();
    place.scope = open(place);
    places_.push_back(place);
    key_.clear();
    return true;
  }

  bool leave() {
    places_.pop_back();
    key_.clear();
    return true;
  }

  /// Returns the scope of the object or array that starts here, and points `place` at the object that will
  /// receive its fields.
  Scope open(Place& place) {
    switch (place.scope) {
      case Scope::kDocument: return Scope::kProgram;
      case Scope::kProgram:
        if (at("original_module")) return Scope::kProgram;
        if (at("schema_version")) return Scope::kVersion;
        if (at("range_constraints")) return Scope::kRanges;
        return at("graph_module") ? Scope::kGraphModule : Scope::kIgnored;
      case Scope::kRanges: symbol_ = key_; return Scope::kRange;
      case Scope::kGraphModule:
        if (at("signature")) return Scope::kSignature;
        if (!at("graph")) return Scope::kIgnored;
        found_graph_ = true;
        place.graph = &program_.graph;
        return Scope::kGraph;
      case Scope::kSignature:
        place.specs = at("input_specs") ? &program_.input_specs : &program_.output_specs;
        return at("input_specs") || at("output_specs") ? Scope::kSpecs : Scope::kIgnored;
      case Scope::kSpecs: place.specs->emplace_back(); return Scope::kSpec;
      case Scope::kSpec: place.specs->back().kind = key_; return Scope::kSpecFields;
      case Scope::kGraph:
        if (at("nodes")) return Scope::kNodes;
        if (at("tensor_values")) return Scope::kTypes;
        place.arguments = at("inputs") ? &place.graph->inputs : &place.graph->outputs;
        return at("inputs") || at("outputs") ? Scope::kArguments : Scope::kIgnored;
      case Scope::kNodes: place.node = &place.graph->nodes.emplace_back(); return Scope::kNode;
      case Scope::kNode:
        place.arguments = at("inputs") ? &place.node->inputs : &place.node->outputs;
        if (at("inputs")) return Scope::kNamedArguments;
        if (at("outputs")) return Scope::kArguments;
        return at("metadata") ? Scope::kMetadata : Scope::kIgnored;
      case Scope::kTypes: place.graph->types.emplace_back(key_, TensorType{}); return Scope::kType;
      case Scope::kType:
        if (at("meta")) return Scope::kType;
        return at("sizes") ? Scope::kSizes : Scope::kIgnored;
      case Scope::kSizes: type().shape.emplace_back("?"); return Scope::kSize;
      case Scope::kSize: return at("as_expr") ? Scope::kSize : Scope::kIgnored;
      default: return open_in_argument(place);
    }
  }

  Scope open_in_argument(Place& place) {
    switch (place.scope) {
      case Scope::kNamedArguments:
        place.argument = &place.arguments->emplace_back();
        return Scope::kNamedArgument;
      case Scope::kArguments: place.argument = &place.arguments->emplace_back(); return Scope::kArgument;
      case Scope::kNamedArgument: return at("arg") ? Scope::kArgument : Scope::kIgnored;
      case Scope::kArgument:
        if (at("as_graph")) return Scope::kGraphArgument;
        return at("as_custom_obj") ? Scope::kIgnored : Scope::kReference;
      case Scope::kReference: return Scope::kReference;
      case Scope::kGraphArgument:
        if (!at("graph")) return Scope::kIgnored;
        place.graph = &place.argument->graphs.emplace_back();
        return Scope::kGraph;
      default: return Scope::kIgnored;
    }
  }

  LongStrings long_strings_;
  SavedProgram program_;
  bool found_graph_ = false;
  std::vector<Place> places_{{Scope::kDocument}};
  std::string key_;
  std::string symbol_;
};

}  // namespace

std::set<std::string_view> SavedProgram::written_buffers() const {
  std::set<std::string_view> names;
  for (const SavedSpec& output : output_specs) {
    if (!output.buffer.empty()) names.insert(output.buffer);
  }
  return names;
}

SavedProgram parse_program(std::string_view json) {
  std::vector<std::string_view> quoted;
  const std::optional<std::string> respelled = as_strict_json(json, SIZE_MAX, &quoted);
  const std::string_view rest = respelled ? *respelled : json;
  ProgramHandler handler(LongStrings(std::move(quoted)));
  Json::sax_parse(rest.data(), rest.data() + rest.size(), &handler);
  return handler.take();
}

}  // namespace etinspect
