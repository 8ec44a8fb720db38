#include "economy/rules/receipts/parts.hpp"

#include "economy/log/places.hpp"

namespace bursar::economy {
namespace {

using entry_refs = std::vector<const entry*>;

bool takes_a_source(const entry* step) {
  const auto* claim = std::get_if<reward>(&step->request->op);
  return claim != nullptr && !claim->source.empty() &&
         (claim->payment || step->last<claim_record>() != nullptr);
}

/// An order has no goods of its own, and stands for the products after it.
bool is_an_order(const entry* step) {
  return takes_a_source(step) && turnover_of(*step).empty() && payment_of(*step->request) == nullptr;
}

/// Those of the entry or, for a batch, of its steps. It goes on past a missing row, so that one load brings
/// all.
entry_refs gifts_in(const entry& whole, std::optional<result>& failure, const situation& s) {
  entry_refs found;
  if (whole.is_applied()) found.push_back(&whole);
  for (const auto& place : whole.remarks.batch ? whole.remarks.batch->steps : std::vector<position>{}) {
    if (place.sequence == 0) continue;
    const auto* step = s.books.find_row(place);
    if (step == nullptr || step->batch != whole.transaction) {
      failure = missing_row(place, s);
    } else {
      found.push_back(step);
    }
  }
  std::erase_if(found, [](const entry* each) { return !is_any_of<grant, reward>(*each->request); });
  return found;
}

entry_refs gifts_of_claim(const entry& claim, std::optional<result>& failure, const situation& s) {
  const auto place = batch_place(claim);
  if (!place) return {&claim};
  const auto* cart = s.books.find_row(*place);
  auto steps = cart != nullptr ? gifts_in(*cart, failure, s) : entry_refs{};
  const auto own = std::ranges::find(steps, claim.transaction, &entry::transaction);
  if (own == steps.end()) {
    if (!failure) failure = missing_row(*place, s);
    return {};
  }
  const auto end = std::find_if(own + 1, steps.end(), is_an_order(*own) ? is_an_order : takes_a_source);
  return {std::none_of(steps.begin(), own, takes_a_source) ? steps.begin() : own, end};
}

receipt_part part_of(const entry& original, bool is_regrant, const situation& s) {
  // So that the next load brings it.
  s.books.account(original.account);
  receipt_part part{original, is_regrant, turnover_of(original), find_refunds(original, s)};
  part.undone = sum_up(part.earlier, original);
  return part;
}

/// The guide of release 1.1 gave each the key "reversal:" and the id of what had been refunded.
void add_regrants(std::vector<receipt_part>& parts, std::optional<result>& failure, const situation& s) {
  std::set<owned_key> asked;
  const auto is_refund = [](const entry* link) { return is_any_of<refund>(*link->request); };
  for (std::size_t next = 0; next < parts.size() && parts.size() < max_chain_length; ++next) {
    if (std::ranges::none_of(parts[next].earlier.links, is_refund)) continue;
    const auto account = parts[next].original.account;
    for (const auto& id : std::array{parts[next].original.transaction, parts[next].original.batch}) {
      const auto [key, is_new] = asked.insert({account, "reversal:" + id});
      const auto* regrant = is_new && !id.empty() ? s.books.find_key(*key) : nullptr;
      if (regrant == nullptr) continue;
      for (const auto* each : gifts_in(*regrant, failure, s)) parts.push_back(part_of(*each, true, s));
    }
  }
}

std::optional<payment> price_of(const std::vector<receipt_part>& parts, const source_state& source) {
  std::optional<payment> sum;
  for (const auto& part : parts) {
    const auto* paid = payment_of(*part.original.request);
    if (paid == nullptr) continue;
    if (!sum) sum = payment{paid->currency, 0, paid->store};
    if (paid->currency != sum->currency) return std::nullopt;
    add_capped(sum->amount, paid->amount);
  }
  for (auto link = source.links.rbegin(); !sum && link != source.links.rend(); ++link) {
    const auto* paid = payment_of(*(*link)->request);
    if (paid != nullptr && (*link)->is_applied()) sum = *paid;
  }
  return sum;
}

}  // namespace

amount receipt_part::given(const std::string& asset) const {
  const auto* found = find(moved, asset);
  return found != nullptr ? found->given.units : 0;
}

amount receipt_part::paid() const {
  const auto* found = payment_of(*original.request);
  return found != nullptr ? found->amount : 0;
}

std::variant<receipt_parts, result> find_parts(const source_state& source, const situation& s) {
  receipt_parts found{.quantity = quantity_of(*source.last_claim->request).value_or(1)};
  std::optional<result> failure;
  for (const auto* each : gifts_of_claim(*source.last_claim, failure, s))
    found.parts.push_back(part_of(*each, false, s));
  found.price = price_of(found.parts, source);
  add_regrants(found.parts, failure, s);
  if (failure) return *failure;
  return found;
}

}  // namespace bursar::economy
