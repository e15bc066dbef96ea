#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/graph.h"
#include "model/recording.h"

namespace etinspect {

/// An ETRecord writes a dynamic size as a formula over symbols: "((s0 - 1)//2) + 1". These are the symbols'
/// values in one call.
class SymbolValues {
 public:
  SymbolValues() = default;
  /// Solves for the symbols of the graph's inputs. None is known if the shapes do not fit those inputs.
  SymbolValues(const Graph& graph, const InputShapes& shapes);

  void set(std::string_view symbol, std::int64_t value) {
    values_.insert_or_assign(std::string(symbol), value);
  }

  /// The value of `dimension`. Null if its formula has an unknown symbol or function, or does not give a
  /// valid size.
  [[nodiscard]] std::optional<std::int64_t> size_of(const Dimension& dimension) const;
  /// `type` with each formula replaced by its value, if all of them have one; else `type` as it is.
  [[nodiscard]] TensorType applied_to(const TensorType& type) const;

 private:
  void solve(const std::string& formula, std::int64_t size);

  std::map<std::string, std::int64_t, std::less<>> values_;
};

}  // namespace etinspect
