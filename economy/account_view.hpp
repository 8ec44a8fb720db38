#pragma once

#include <boost/container/small_vector.hpp>

#include "economy/log/account.hpp"

namespace bursar::economy {

/// An account as it will be if its draft is committed.
class account_view {
 public:
  /// The state must outlive the view. Null means that it has yet to be loaded: it is taken as empty, only to
  /// learn what else to ask.
  account_view(std::string id, const account_state* committed);

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] bool is_loaded() const { return is_loaded_; }
  [[nodiscard]] std::int64_t version() const { return changes_.version; }
  [[nodiscard]] sequence_number next_sequence() const { return changes_.head.sequence + 1; }
  [[nodiscard]] const archive_end& archived() const { return committed_->archived; }
  /// Whether `archived_keys` may have some of its keys.
  [[nodiscard]] bool has_old_keys() const;
  [[nodiscard]] amount balance(const std::string& asset) const;
  [[nodiscard]] bool has_ever_had(const std::string& asset) const;
  [[nodiscard]] amounts balances() const;
  /// Those of these that it has. Both lists are in order.
  [[nodiscard]] std::vector<std::string> had_among(const std::vector<std::string>& assets) const;
  /// What its open holds have set aside. That is no part of its balance.
  [[nodiscard]] amount on_hold(const std::string& asset) const;
  [[nodiscard]] amounts all_on_hold() const;
  [[nodiscard]] amount owed(const std::string& asset) const;
  [[nodiscard]] amounts debts() const;
  /// By one of the names of `marks::first_lapse`.
  [[nodiscard]] std::optional<timestamp> first_lapse(const char* of) const;

  /// Each is null if there is none.
  [[nodiscard]] const mark* mark_at(const mark_id&) const;
  template <class Mark>
  [[nodiscard]] const Mark* find_mark(const std::string& name = "") const {
    return std::get_if<Mark>(mark_at(id_of<Mark>(name)));
  }
  /// By name.
  template <class Mark>
  [[nodiscard]] std::map<std::string, const Mark*> all_marks(std::string_view kind = Mark::kind) const {
    std::map<std::string, const Mark*> found;
    const auto add_from = [&](const auto& marks) {
      for (auto at = marks.lower_bound({std::string{kind}, ""}); at != marks.end() && at->first.kind == kind;
           ++at) {
        if (const auto* kept = std::get_if<Mark>(mark_at(at->first))) found[at->first.name] = kept;
      }
    };
    add_from(committed_->marks);
    add_from(changes_.marks);
    return found;
  }

  /// The committed row that the draft builds on.
  [[nodiscard]] const head& basis() const { return committed_->head; }
  [[nodiscard]] const account_state& committed() const { return *committed_; }
  [[nodiscard]] const account_changes& changes() const { return changes_; }

 private:
  friend class draft;

  std::string id_;
  bool is_loaded_;
  const account_state* committed_;
  account_changes changes_;
  /// Where the draft has its entries, oldest first.
  boost::container::small_vector<std::size_t, 2> entries_;
};

}  // namespace bursar::economy
