#include "economy/log/marks.hpp"

namespace bursar::economy {

mark blank_mark(std::string_view kind) {
  if (kind == marks::limit::shared_kind) return marks::limit{};
  return [&]<class... Marks>(std::variant<Marks...> found) {
    ((kind == Marks::kind ? void(found = Marks{}) : void()), ...);
    return found;
  }(mark{});
}

}  // namespace bursar::economy
