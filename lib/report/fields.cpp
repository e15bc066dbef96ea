#include "report/fields.h"

#include <fmt/format.h>

#include "base/text.h"
#include "profile/work.h"

namespace etinspect {

const Fields<SourceLine>& SourceLine::fields() {
  static const auto kFields = Fields<SourceLine>()
                                  .add("file", "", [](auto& source) { return source.frame->file; })
                                  .add("line", "", [](auto& source) { return source.frame->line; })
                                  .add("text", "", [](auto& source) { return source.frame->text; });
  return kFields;
}

std::string SourceLine::flat() const { return fmt::format("{}:{}", frame->file, frame->line); }

Text SourceLine::cell() const {
  return {without_folder(shown != nullptr ? SourceLine{shown}.flat() : flat()), Style::kDim};
}

std::string without_folder(std::string_view source) {
  return std::string(after_last(after_last(source, "/"), "\\"));
}

const Fields<StackFrame>& StackFrame::fields() {
  static const auto kFields = Fields<StackFrame>()
                                  .add("file", "", [](auto& item) { return item.frame->file; })
                                  .add("line", "", [](auto& item) { return item.frame->line; })
                                  .add("function", "", [](auto& item) { return item.frame->function; })
                                  .add("text", "", [](auto& item) { return item.frame->text; });
  return kFields;
}

std::vector<StackFrame> stack_of(const Node& node) {
  std::vector<StackFrame> frames;
  if (!node.stack) return frames;
  for (const Frame& frame : node.stack->frames) frames.push_back({&frame});
  return frames;
}

Text OpName::cell() const { return {short_op(name)}; }

Json Shape::schema() { return {{"type", "array"}, {"items", {{"type", {"integer", "string"}}}}}; }

Text Shape::cell() const {
  std::string text = shape_with_bounds(*type);
  std::erase(text, ' ');
  return {text};
}

Json Shape::json() const {
  Json::array_t sizes;
  sizes.reserve(type->shape.size());
  for (const Dimension& size : type->shape)
    std::visit([&](const auto& value) { sizes.emplace_back(value); }, size);
  return sizes;
}

Text module_cell(const std::optional<std::string>& module, Link link) {
  const std::string mark = link == Link::kInferred ? " ~" : "";
  if (!module) return {std::string(trim(mark)), Style::kDim};
  return module->empty() ? Text{"(root)" + mark, Style::kDim} : Text{*module + mark};
}

}  // namespace etinspect
