#include "economy/draft.hpp"

#include <algorithm>
#include <set>

#include "economy/catalog/stock.hpp"
#include "economy/ensure.hpp"
#include "economy/request/requests.hpp"

namespace bursar::economy {
namespace {

/// Gives an entry's records what only its id and its place can.
void fill_in(std::vector<record>& records, const std::string& transaction, sequence_number sequence) {
  std::int64_t arrivals = 0;
  for (auto& each : records) {
    if (auto* set = std::get_if<mark_record>(&each); set != nullptr && set->value)
      std::visit([&](auto& value) { value.sequence = sequence; }, *set->value);
    auto* arrived = std::get_if<item_record>(&each);
    if (arrived == nullptr || arrived->slot != 0) continue;
    ensure(++arrivals < slots_in_an_entry, "too many items come to an account at once");
    arrived->slot = sequence * slots_in_an_entry + arrivals;
    if (arrived->item.id.empty()) arrived->item.id = transaction + "." + std::to_string(arrivals);
  }
}

void drop_last_state(auto& states_by_key, const auto& key) {
  const auto states = states_by_key.find(key);
  states->second.pop_back();
  if (states->second.empty()) states_by_key.erase(states);
}

}  // namespace

account_view& draft::view_of(const std::string& id) {
  auto found = accounts_.lower_bound(id);
  if (found == accounts_.end() || found->first != id) {
    found = accounts_.try_emplace(found, id, id, sources_.committed(id));
  }
  auto& view = found->second;
  if (std::ranges::find(read_, &view) == read_.end()) read_.push_back(&view);
  return view;
}

const entry* draft::find_key(const owned_key& key) {
  if (const auto* index = find(keys_, key)) return &entries_[*index];
  return ask(topic::key, key, asked_.keys, sources_.known.keys).get();
}

const archived_key* draft::find_archived_key(const owned_key& key) {
  const auto& view = view_of(key.account);
  if (!view.has_old_keys()) return nullptr;
  // It may be among those that this draft imports.
  if (view.changes().find_mark<marks::imported>("") != nullptr) is_postponed_ = true;
  return find_archived_key_of_closed(key);
}

const archived_key* draft::find_archived_key_of_closed(const owned_key& key) {
  const auto& stored = ask(topic::archived_key, key, asked_.archived_keys, sources_.known.archived_keys);
  return stored ? &*stored : nullptr;
}

bool draft::repeats(const archived_key& first, const request& again) const {
  return is_any_of<reward>(again) || first.request.is_repeated_by(sources_.fingerprint_of(again));
}

std::optional<timestamp> draft::find_archived_before() {
  asked_.archived_before = true;
  const auto& known = sources_.known.archived_before;
  if (!known) guesses_.emplace_back();
  return known != timestamp::min() ? known : std::nullopt;
}

const entry* draft::pending_at(const position& place) const {
  const auto* view = find(accounts_, place.account);
  const auto later = view != nullptr ? place.sequence - view->basis().sequence : 0;
  if (later < 1 || later > std::ssize(view->entries_)) return nullptr;
  return &entries_[view->entries_[static_cast<std::size_t>(later - 1)]];
}

const entry* draft::find_row(const position& place) {
  if (const auto* pending = pending_at(place)) return pending;
  return ask(topic::other, place, asked_.rows, sources_.known.rows).get();
}

const entry* draft::find_claim(const std::string& claim) {
  if (const auto* index = find(claims_, claim)) return &entries_[*index];
  return ask(topic::claim, claim, asked_.claims, sources_.known.claims).get();
}

std::vector<const entry*> draft::find_chain(const std::function<std::string(std::size_t)>& name) {
  std::vector<const entry*> links;
  const auto earlier_guesses = guesses_.size();
  const auto find_link = [&](std::size_t link) {
    ++links_read_;
    return find_claim(name(link));
  };
  while (const auto* next = find_link(links.size() + 1)) links.push_back(next);
  // So that a long chain takes few loads.
  constexpr std::size_t reach = 8;
  if (guesses_.size() != earlier_guesses) {
    for (auto link = links.size() + 2; link <= std::min(reach * links.size(), max_chain_length + 1); ++link)
      find_link(link);
  }
  return links;
}

paid_lot draft::find_lot(const lot_key& key) {
  if (const auto* states = find(lots_, key)) return states->back();
  return ask(topic::other, key, asked_.lots, sources_.known.lots);
}

const placed_item* draft::find_item(const std::string& id) {
  if (const auto* steps = find(items_, id)) return &steps->back();
  const auto& stored = ask(topic::other, id, asked_.items, sources_.known.items);
  return stored ? &*stored : nullptr;
}

const item_record* draft::find_item_in(const std::string& account, const std::string& id) {
  // Only this account's memory will do, since the commit may check no other account's last row.
  const auto& view = view_of(account);
  const auto* recent = view.committed_->items.find(id);
  if (recent != nullptr && !items_.contains(id)) return recent;
  const auto* placed = find_item(id);
  // Another request may have brought the item, while its account still seems empty.
  return placed != nullptr && placed->at.account == account && view.is_loaded() ? &placed->last : nullptr;
}

amount draft::units_sold(const std::string& offer) {
  const auto& known = sources_.known;
  const bool is_listed = asked_.all_stock && known.all_stock && known.all_stock->contains(offer);
  const auto stored =
      is_listed ? net_sold(*known.all_stock, offer) : ask(topic::stock, offer, asked_.stock, known.stock);
  return stored + net_sold(sales_, offer);
}

bool draft::knows_all_stock() {
  asked_.all_stock = true;
  if (!sources_.known.all_stock) guesses_.emplace_back();
  return sources_.known.all_stock != nullptr;
}

const entry& draft::record(const std::shared_ptr<const request>& cause, effects&& made, timestamp now,
                           std::int64_t catalog_version) {
  const auto own = entries_.size();
  const bool is_refusal = made.remarks.refusal.has_value();
  const bool is_batch = made.remarks.batch.has_value();
  const auto next_in = [&](const std::string& account) { return view_of(account).next_sequence(); };
  boost::container::small_vector<sequence_number, 2> sequences{next_in(cause->account)};
  for (const auto& other : made.others) sequences.push_back(next_in(other.account));
  const auto id = format_transaction_id(nonce{sources_.random()}, {sequences.data(), sequences.size()});

  for (auto& step : std::span{entries_}.subspan(is_batch ? made.steps_began.entries : own)) {
    if (!step.batch.empty() || step.remarks.by_time) continue;
    step.batch = id;
    if (step.account != cause->account) step.remarks.batch_account = cause->account;
  }

  const auto add_side = [&](side&& changed, remarks&& said) {
    const auto time = std::max(now, view_of(changed.account).changes().time);
    const auto sequence = next_in(changed.account);
    const auto version = view_of(changed.account).version() + (is_refusal || is_batch ? 0 : 1);
    const auto is_claim = [](const auto& each) { return std::holds_alternative<claim_record>(each); };
    ensure(!is_refusal || (changed.lines.empty() && std::ranges::all_of(changed.records, is_claim)),
           "a refusal changes something");
    ensure(!is_batch || changed.lines.empty(), "a batch has ledger lines of its own");
    fill_in(changed.records, id, sequence);
    add({std::move(changed.account), sequence, id, version, time, catalog_version, cause,
         std::move(changed.lines), std::move(said), std::move(changed.records)});
  };
  add_side({cause->account, std::move(made.lines), std::move(made.records)}, std::move(made.remarks));
  for (auto& other : made.others) {
    remarks said{.shortfall = std::move(other.shortfall)};
    add_side(std::move(other), std::move(said));
  }
  return entries_[own];
}

void draft::add(entry&& next) {
  const auto index = entries_.size();
  auto& view = view_of(next.account);
  for (const auto& line : next.lines) {
    ensure(line.balance_after == view.balance(line.asset) + line.change, "a ledger line doesn't add up");
    ensure(line.balance_after >= 0 && line.balance_after <= max_amount, "a balance is out of range");
  }
  if (auto key = unique_key(next); !key.empty()) {
    ensure(keys_.emplace(owned_key{next.account, std::move(key)}, index).second, "a key is used twice");
  }
  next.for_each_claim([&](const std::string& claim) {
    ensure(claims_.emplace(claim, index).second, "a claim is made twice");
  });
  std::size_t steps = 0;
  next.for_each_placed_item([&](placed_item&& step) {
    items_[step.last.item.id].push_back(std::move(step));
    ++steps;
  });
  std::size_t lots = 0;
  next.for_each_lot_change([&](lot_key&& key, const lot_change& change) {
    ensure(is_in_range(change.left), "a lot is out of range");
    lots_[std::move(key)].push_back(change.left);
    ++lots;
  });
  if (next.remarks.by_time) work_of_time_ += std::max<std::size_t>(steps + lots / 4, 1);
  next.for_each<sale_record>([&](const sale_record& sale) { sales_[sale.offer] += sale.units; });
  draws_ += next.remarks.draws.size();
  apply(view.changes_, next);
  view.entries_.push_back(index);
  entries_.push_back(std::move(next));
}

bool draft::is_pending(const entry& found) const {
  const auto* pending = pending_at({found.account, found.sequence});
  return pending != nullptr && pending->transaction == found.transaction;
}

void draft::roll_back(savepoint point) {
  std::erase_if(behind_, [&](const auto& noted) { return noted.second.entries > point.entries; });
  std::set<account_view*> changed;
  for (; entries_.size() > point.entries; entries_.pop_back()) {
    const auto& last = entries_.back();
    keys_.erase({last.account, unique_key(last)});
    last.for_each_claim([&](const std::string& claim) { claims_.erase(claim); });
    last.for_each_placed_item([&](const placed_item& step) { drop_last_state(items_, step.last.item.id); });
    last.for_each_lot_change(
        [&](const lot_key& key, const auto& /*change*/) { drop_last_state(lots_, key); });
    last.for_each<sale_record>([&](const sale_record& sale) { sales_[sale.offer] -= sale.units; });
    draws_ -= last.remarks.draws.size();
    auto& view = accounts_.at(last.account);
    view.entries_.pop_back();
    changed.insert(&view);
  }
  for (auto* view : changed) {
    view->changes_ = account_changes::none_to(*view->committed_);
    for (const auto index : view->entries_) apply(view->changes_, entries_[index]);
  }
}

std::span<const entry> draft::entries_since(savepoint point) const {
  return std::span{entries_}.subspan(point.entries);
}

std::vector<placed_item> draft::changed_items() const {
  std::vector<placed_item> changed;
  changed.reserve(items_.size());
  for (const auto& [id, steps] : items_) changed.push_back(steps.back());
  return changed;
}

std::vector<std::pair<lot_key, paid_lot>> draft::changed_lots() const {
  std::vector<std::pair<lot_key, paid_lot>> changed;
  changed.reserve(lots_.size());
  for (const auto& [key, states] : lots_) changed.emplace_back(key, states.back());
  return changed;
}

std::int64_t draft::version_at(savepoint point, const account_view& view) const {
  const auto later = std::ranges::lower_bound(view.entries_, point.entries);
  return later == view.entries_.begin() ? view.committed_->version : entries_[*std::prev(later)].version;
}

savepoint draft::begin_request() {
  read_.clear();
  guesses_.clear();
  earlier_work_of_time_ = work_of_time_;
  fell_behind_.clear();
  is_postponed_ = false;
  lots_taken_ = 0;
  obstacle_.reset();
  return request_began_ = save();
}

void draft::note_behind(const std::string& account) {
  behind_.emplace(account, save());
  if (fell_behind_.empty()) fell_behind_ = account;
}

bool draft::has_untested_guess() const {
  return !std::ranges::all_of(read_, &account_view::is_loaded) ||
         !std::ranges::all_of(guesses_, [this](const guess& each) { return is_tested(each); });
}

bool draft::is_tested(const guess& made) const {
  // The draft had no such key or claim when it guessed, so one that it has now is this request's.
  if (made.about == topic::key) return keys_.contains(asked_.keys[made.question]);
  if (made.about == topic::archived_key) return keys_.contains(asked_.archived_keys[made.question]);
  if (made.about == topic::claim) return claims_.contains(asked_.claims[made.question]);
  if (made.about != topic::stock) return false;
  const auto is_of_it = [&](const sale_record& sale) { return sale.offer == asked_.stock[made.question]; };
  return std::ranges::any_of(entries_since(request_began_),
                             [&](const entry& each) { return each.count_if<sale_record>(is_of_it) != 0; });
}

}  // namespace bursar::economy
