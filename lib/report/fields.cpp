#include "report/fields.h"

#include <fmt/format.h>

#include "base/lists.h"
#include "base/text.h"
#include "model/type_text.h"
#include "ops/operators.h"
#include "time/work.h"

namespace etinspect {

void SourceLine::declare(Fields<SourceLine>& fields) {
  fields.add("file", [](auto& source) { return source.frame->file; })
      .add("line", [](auto& source) { return source.frame->line; })
      .add("text", [](auto& source) { return source.frame->text; });
}

std::string SourceLine::flat() const { return fmt::format("{}:{}", frame->file, frame->line); }

Text SourceLine::cell() const {
  return {without_folder(shown != nullptr ? SourceLine{shown}.flat() : flat()), Style::kDim};
}

std::string without_folder(std::string_view source) {
  return std::string(after_last(after_last(source, "/"), "\\"));
}

void StackFrame::declare(Fields<StackFrame>& fields) {
  fields.add("file", [](auto& item) { return item.frame->file; })
      .add("line", [](auto& item) { return item.frame->line; })
      .add("function", [](auto& item) { return item.frame->function; })
      .add("text", [](auto& item) { return item.frame->text; });
}

std::vector<StackFrame> stack_of(const Node& node) {
  return node.stack ? items_of<StackFrame>(node.stack->frames) : std::vector<StackFrame>();
}

Text OpName::cell() const { return {short_op(name)}; }

Json Shape::schema() { return {{"type", "array"}, {"items", {{"type", {"integer", "string"}}}}}; }

Text Shape::cell() const {
  std::string text = shape_with_bounds(*type);
  std::erase(text, ' ');
  return {text};
}

Json Shape::json() const {
  return mapped(type->shape, [](auto& size) { return std::visit([](auto& is) { return Json(is); }, size); });
}

Text module_cell(const std::optional<std::string>& module, Link link) {
  const std::string mark = link == Link::kInferred ? " ~" : "";
  if (!module) return {std::string(trim(mark)), Style::kDim};
  return module->empty() ? Text{"(root)" + mark, Style::kDim} : Text{*module + mark};
}

}  // namespace etinspect
