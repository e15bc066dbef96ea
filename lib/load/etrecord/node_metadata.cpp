#include "load/etrecord/node_metadata.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// True for PyTorch's own files and for generated code, but not for a user's folder that happens to be called
/// torch.
bool is_library_file(std::string file) {
  constexpr std::array<std::string_view, 14> kParts = {
      "-packages/torch/",  "/functorch/",          "/torch/nn/",           "/torch/_",
      "/torch/fx/",        "/torch/export/",       "/torch/ao/",           "/torch/utils/",
      "/torch/autograd/",  "/torch/amp/",          "/torch/functional.py", "/torch/overrides.py",
      "/executorch/exir/", "/executorch/backends/"};
  if (file.starts_with("<eval_with_key>") || file.starts_with("<frozen ")) return true;
  std::ranges::replace(file, '\\', '/');
  file.insert(0, "/");
  return std::ranges::any_of(kParts, [&](std::string_view part) { return contains(file, part); });
}

/// `File "<path>", line <n>, in <function>`
std::optional<Frame> parse_frame(std::string_view line) {
  constexpr std::string_view kLine = "\", line ";
  const std::size_t end = consume(line, "File \"") ? line.rfind(kLine) : std::string_view::npos;
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view rest = line.substr(end + kLine.size());
  const auto number = parse_number<int>(before(rest, ","));
  if (!number) return std::nullopt;
  return Frame{std::string(line.substr(0, end)), *number, std::string(after_last(rest, ", in ")), ""};
}

/// True for a line such as `return self._forward_impl(x)`. Stack traces keep only the frames named `forward`,
/// so in such a model every layer has this same line, which tells nothing.
bool only_forwards_the_call(const Frame& frame) { return frame.text.starts_with("return self._forward"); }

/// A module's path in dotted form. Early exporters spell it as Python source, so `getattr(L['self'].blocks,
/// '0').conv` becomes `blocks.0.conv`.
std::string dotted_path(std::string_view path) {
  constexpr std::string_view kRoot = "L['self']";
  // Inside control flow, a path starts at the wrapper that the exporter put around the model.
  if (path == "_export_root") return {};
  consume(path, "_export_root.");
  const std::size_t root = path.find(kRoot);
  if (root == std::string_view::npos) return std::string(path);
  std::string dotted;
  for (const char c : path.substr(root + kRoot.size())) {
    if (c == '.' || c == ',' || c == '[') {
      if (!dotted.empty()) dotted += '.';
    } else if (!contains("]') ", {&c, 1})) {
      dotted += c;
    }
  }
  return dotted;
}

}  // namespace

StackTrace parse_stack_trace(std::string_view text) {
  StackTrace trace;
  for (const std::string_view line : split_lines(text)) {
    if (auto frame = parse_frame(trim(line))) {
      frame->is_library = is_library_file(frame->file);
      trace.frames.push_back(std::move(*frame));
    } else if (!trace.frames.empty() && trace.frames.back().text.empty()) {
      trace.frames.back().text = trim(line);
    }
  }
  const auto source = std::find_if(trace.frames.rbegin(), trace.frames.rend(),
                                   [](const Frame& frame) { return !frame.is_library; });
  if (source == trace.frames.rend()) return trace;
  trace.source = *source;
  if (only_forwards_the_call(*source)) {
    // A more telling line is the caller's, or else the layer's own line inside PyTorch.
    const auto caller = std::find_if(source, trace.frames.rend(), [](const Frame& frame) {
      return !frame.is_library && !only_forwards_the_call(frame);
    });
    if (caller != trace.frames.rend() || source != trace.frames.rbegin())
      trace.better_source = caller != trace.frames.rend() ? *caller : trace.frames.back();
  }
  return trace;
}

std::vector<ModuleFrame> parse_module_stack(std::string_view text) {
  // Frames are `key,path,class`, separated by `;`, and nothing is escaped. A module's name may hold either
  // separator, so a `;` ends a frame only after two commas. The key repeats the path, so a `,` in the name
  // appears in both, and the path starts after the middle one of the commas before the class.
  std::vector<ModuleFrame> frames;
  std::size_t start = 0;
  std::vector<std::size_t> commas;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size() && text[at] == ',') commas.push_back(at);
    if ((at < text.size() && text[at] != ';') || commas.size() < 2) continue;
    const bool is_source = contains(text.substr(start, at - start), "L['self']");
    const std::size_t path = commas[is_source ? 0 : (commas.size() - 1) / 2] + 1;
    frames.push_back({dotted_path(text.substr(path, commas.back() - path)),
                      std::string(text.substr(commas.back() + 1, at - commas.back() - 1))});
    start = at + 1;
    commas.clear();
  }
  // The exporter gives this placeholder to a node that one of its passes created.
  std::erase_if(frames,
                [](const ModuleFrame& frame) { return frame.path.starts_with("_empty_nn_module_stack"); });
  return frames;
}

std::string field_of_origin(std::string_view from_node, std::string_view field) {
  // `from_node` is a nested list, and the original node is the last item at the deepest level. An item's
  // fields come before its own list, so that node's field is the last one in the text, and a search finds it
  // without parsing.
  const std::string key = "\"" + std::string(field);
  constexpr std::string_view kPunctuation = "\\\": ";
  for (auto at = from_node.rbegin();
       (at = std::search(at, from_node.rend(), key.rbegin(), key.rend())) != from_node.rend(); ++at) {
    std::string_view rest(at.base(), from_node.end());
    const std::string_view gap = rest.substr(0, rest.find_first_not_of(kPunctuation));
    rest.remove_prefix(gap.size());
    if (contains(gap, ":")) return std::string(rest.substr(0, rest.find_first_of("\\\"")));
  }
  return {};
}

std::string_view original_op(std::string_view target, std::string_view torch_function) {
  // As in "linear_1;builtin_function_or_method.linear".
  if (target.empty()) return after_last(torch_function, ".");
  // A graph that was traced but not yet exported has Python's words: "<built-in method cat of type ...>".
  for (const std::string_view prefix : {"<function ", "<built-in function ", "<built-in method "}) {
    if (consume(target, prefix)) return target.substr(0, target.find_first_of(" >"));
  }
  return base_op(target);
}

std::string op_of_target(std::string_view target) {
  for (const std::string_view prefix :
       {"executorch.exir.dialects.edge.ops.", "executorch.exir.dialects.backend.ops.", "torch.ops.",
        "executorch.exir."}) {
    if (consume(target, prefix)) break;
  }
  return std::string(target);
}

}  // namespace etinspect
