#include "ops/sizes/symbol_values.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <vector>

#include "base/limits.h"
#include "base/lists.h"
#include "base/numbers.h"
#include "base/text.h"
#include "ops/sizes/size_rules.h"

namespace etinspect {
namespace {

/// Evaluates a formula as SymPy prints it. NaN means unknown, and propagates through the arithmetic.
class FormulaReader {
 public:
  using Values = std::map<std::string, std::int64_t, std::less<>>;

  FormulaReader(std::string_view text, const Values& values) : rest_(text), values_(values) {}

  double whole() {
    const double value = sum();
    return trim(rest_).empty() ? value : kNan;
  }

  /// The last symbol that had no value.
  [[nodiscard]] std::string_view unknown_symbol() const { return unknown_symbol_; }

 private:
  bool take(std::string_view token) {
    rest_ = trim(rest_);
    return consume(rest_, token);
  }

  double sum() {
    double value = product();
    while (true) {
      if (take("+")) {
        value += product();
      } else if (take("-")) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    double value = power();
    while (true) {
      if (take("//")) {
        value = std::floor(value / power());
      } else if (take("/")) {
        value /= power();
      } else if (take("*")) {
        value *= power();
      } else {
        return value;
      }
    }
  }

  double power() {
    if (++depth_ > limits::kNesting) return kNan;
    double value = take("-") ? -power() : atom();
    if (take("**")) value = std::pow(value, power());
    --depth_;
    return value;
  }

  double atom() {
    if (take("(")) {
      const double value = sum();
      return take(")") ? value : kNan;
    }
    const auto end = std::ranges::find_if(rest_, [](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '_' && c != '.';
    });
    const std::string_view word = rest_.substr(0, static_cast<std::size_t>(end - rest_.begin()));
    rest_.remove_prefix(word.size());
    if (word.empty() || is_digit(word.front())) return parse_number<double>(word).value_or(kNan);
    if (take("(")) return call(word);
    if (const auto known = values_.find(word); known != values_.end())
      return static_cast<double>(known->second);
    unknown_symbol_ = word;
    return kNan;
  }

  double call(std::string_view function) {
    std::vector<double> arguments = {sum()};
    while (take(",")) arguments.push_back(sum());
    if (!take(")") || std::ranges::any_of(arguments, [](double each) { return std::isnan(each); }))
      return kNan;
    const double a = arguments.front();
    const double b = arguments.back();
    if (lists("Max max", function)) return std::ranges::max(arguments);
    if (lists("Min min", function)) return std::ranges::min(arguments);
    if (lists("floor FloorToInt", function)) return std::floor(a);
    if (lists("ceiling CeilToInt", function)) return std::ceil(a);
    if (lists("TruncToInt TruncToFloat", function)) return std::trunc(a);
    if (lists("ToFloat Identity", function)) return a;
    if (lists("IntTrueDiv FloatTrueDiv", function)) return a / b;
    if (lists("FloorDiv CleanDiv", function)) return std::floor(a / b);
    if (lists("Mod PythonMod", function)) return a - b * std::floor(a / b);
    return kNan;
  }

  std::string_view rest_;
  const Values& values_;
  std::string_view unknown_symbol_;
  std::size_t depth_ = 0;
};

}  // namespace

SymbolValues::SymbolValues(const Graph& graph, const InputShapes& shapes) {
  // A runner may list its scalar and None inputs, or leave them out, so only tensors with axes are paired.
  const std::vector<ValueId> inputs = filtered(graph.user_inputs, [&](ValueId id) {
    return graph.values[id].type && !graph.values[id].type->shape.empty();
  });
  const InputShapes given = filtered(shapes, [](const auto& shape) { return shape && !shape->empty(); });
  if (inputs.size() != given.size()) return;
  std::vector<std::pair<const Dimension*, std::int64_t>> equations;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::vector<Dimension>& declared = graph.values[inputs[i]].type->shape;
    if (declared.size() != given[i]->size()) return;
    for (std::size_t axis = 0; axis < declared.size(); ++axis)
      equations.emplace_back(&declared[axis], (*given[i])[axis]);
  }
  for (const auto& [dimension, size] : equations) {
    if (const auto* formula = std::get_if<std::string>(dimension)) solve(*formula, size);
  }
  if (std::ranges::any_of(equations,
                          [&](const auto& equation) { return size_of(*equation.first) != equation.second; }))
    values_.clear();
}

/// Solves `formula == size` for the formula's unknown symbol. torch.export only allows `a * symbol + b` as an
/// input's size, so evaluating the formula at 0 and at 1 is enough: "2*s0 + 1" == 9 gives s0 = 4.
void SymbolValues::solve(const std::string& formula, std::int64_t size) {
  FormulaReader reader(formula, values_);
  reader.whole();
  const std::string_view symbol = reader.unknown_symbol();
  if (symbol.empty()) return;
  const auto value_at = [&](std::int64_t trial) {
    set(symbol, trial);
    return FormulaReader(formula, values_).whole();
  };
  const double offset = value_at(0);
  const double solution = (static_cast<double>(size) - offset) / (value_at(1) - offset);
  set(symbol, solution >= 0 && solution <= static_cast<double>(kLargestSize)
                  ? static_cast<std::int64_t>(solution)
                  : 0);
}

std::optional<std::int64_t> SymbolValues::size_of(const Dimension& dimension) const {
  if (const auto* fixed = std::get_if<std::int64_t>(&dimension)) return *fixed;
  const double value = FormulaReader(std::get<std::string>(dimension), values_).whole();
  if (!(value >= 0 && value <= static_cast<double>(kLargestSize)) || value != std::floor(value))
    return std::nullopt;
  return static_cast<std::int64_t>(value);
}

TensorType SymbolValues::applied_to(const TensorType& type) const {
  if (values_.empty()) return type;
  TensorType sized{type.dtype};
  for (const Dimension& dimension : type.shape) {
    const std::optional<std::int64_t> size = size_of(dimension);
    if (!size) return type;
    sized.shape.emplace_back(*size);
  }
  return sized;
}

}  // namespace etinspect
