#include "economy/draft.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>

#include "economy/catalog/catalog.hpp"
#include "economy/request/requests.hpp"

namespace bursar::economy {

account_view::account_view(const std::string& id, const account_state& committed)
    : id_(&id), committed_(&committed), changes_{committed.head, committed.version} {}

amount account_view::held(const std::string& asset) const {
  const auto* found = find(changes_.balances, asset);
  if (found == nullptr) found = find(committed_->balances, asset);
  return found != nullptr ? *found : 0;
}

amounts account_view::holdings() const {
  auto state = *committed_;
  for (const auto& [asset, held] : changes_.balances) state.set_balance(asset, held);
  return {state.balances.begin(), state.balances.end()};
}

const mark* account_view::find_mark(const mark_id& id) const {
  const auto* changed = find(changes_.marks, id);
  if (changed == nullptr) return find(committed_->marks, id);
  return *changed ? &**changed : nullptr;
}

draft::draft(std::vector<account_view> accounts, const facts& known, commit_id commit)
    : accounts_(std::move(accounts)), known_(&known), commit_(commit) {}

template <class Question, class Answer>
const Answer& draft::ask(const Question& question, std::vector<Question>& log,
                         const std::map<Question, Answer>& answers) {
  static const Answer nothing{};
  log.push_back(question);
  if (const auto* answer = find(answers, question)) return *answer;
  ++guesses_;
  return nothing;
}

const entry* draft::find_key(const std::string& unique_key) {
  if (const auto* index = find(keys_, unique_key)) return &entries_[*index];
  return ask(unique_key, asked_.keys, known_->keys).get();
}

const entry* draft::find_sequence(sequence_number sequence) {
  for (const auto& pending : entries_) {
    if (pending.sequence == sequence && pending.account == owner().id()) return &pending;
  }
  return ask(sequence, asked_.sequences, known_->sequences).get();
}

const entry* draft::find_claim(const std::string& claim) {
  if (const auto* index = find(claims_, claim)) return &entries_[*index];
  return ask(claim, asked_.claims, known_->claims).get();
}

std::vector<const entry*> draft::find_page(const page& wanted) {
  std::vector<const entry*> newest_first;
  for (const auto& pending : entries_) {
    const bool shown = wanted.include_refused || !pending.remarks.refusal;
    if (shown && pending.account == owner().id() && pending.sequence < wanted.before) {
      newest_first.push_back(&pending);
    }
  }
  std::ranges::reverse(newest_first);
  for (const auto& stored : ask(wanted, asked_.pages, known_->pages)) newest_first.push_back(stored.get());
  newest_first.resize(std::min(newest_first.size(), static_cast<std::size_t>(wanted.count)));
  return newest_first;
}

amount draft::units_sold(const std::string& offer) {
  const auto* pending = find(sales_, offer);
  const auto* known = asked_.all_stock && known_->all_stock ? find(*known_->all_stock, offer) : nullptr;
  const auto stored = known != nullptr ? *known : ask(offer, asked_.stock, known_->stock);
  return stored + (pending != nullptr ? *pending : 0);
}

bool draft::knows_all_stock() {
  asked_.all_stock = true;
  if (!known_->all_stock) ++guesses_;
  return known_->all_stock != nullptr;
}

const entry& draft::record(const std::shared_ptr<const request>& cause, effects made, timestamp now,
                           std::int64_t catalog_version) {
  const auto own = entries_.size();
  boost::container::small_vector<sequence_number, 2> sequences;
  for (std::size_t party = 0; party < made.lines.size(); ++party) {
    sequences.push_back(accounts_.at(party).changes_.head.sequence + 1);
  }
  for (auto& each : made.records) {
    auto* set = std::get_if<mark_record>(&each);
    if (set != nullptr && set->value) set->value->sequence = sequences.front();
  }
  const bool counts = !made.remarks.refusal;
  for (std::size_t party = 0; party < made.lines.size(); ++party) {
    auto& changes = accounts_[party].changes_;
    entries_.push_back({accounts_[party].id(), sequences[party],
                        format_transaction_id(commit_, {sequences.data(), sequences.size()}),
                        changes.version + (counts ? 1 : 0), now, catalog_version, cause,
                        std::move(made.lines[party]), std::exchange(made.remarks, {}),
                        std::exchange(made.records, {})});
    apply(changes, entries_.back());
  }
  if (auto key = unique_key(*cause); !key.empty()) keys_.emplace(std::move(key), own);
  entries_[own].for_each<claim_record>([&](const claim_record& claim) { claims_.emplace(claim.name, own); });
  entries_[own].for_each<sale_record>([&](const sale_record& sale) { sales_[sale.offer] += sale.units; });
  return entries_[own];
}

}  // namespace bursar::economy
