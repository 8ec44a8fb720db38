#include "economy/rules/receipts/parts.hpp"

#include "economy/log/places.hpp"
#include "economy/moves/forms.hpp"
#include "economy/rules/moves/homes.hpp"

namespace bursar::economy {
namespace {

using entry_refs = std::vector<const entry*>;

bool is_an_imported_regrant(const entry& step) {
  const auto* carried = step.last<carried_record>();
  return carried != nullptr && carried->receipt->is_regrant;
}

/// An order has no goods of its own, and stands for the products after it.
bool is_an_order(const entry* step) {
  return takes_a_source(step) && turnover_of(as_first_given(*step)).empty() &&
         payment_of(*step->request) == nullptr;
}

/// Those of the entry or, for a batch, of its steps. It goes on past a missing row, so that one load brings
/// all.
entry_refs gifts_in(const entry& whole, std::optional<result>& failure, const situation& s) {
  entry_refs found;
  if (whole.is_applied() && is_any_of<grant, reward>(*whole.request)) found.push_back(&whole);
  const auto places = whole.remarks.batch ? whole.remarks.batch->steps : std::vector<position>{};
  const auto asked = steps_in(*whole.request);
  for (std::size_t number = 0; number < std::min(places.size(), asked.size()); ++number) {
    // The other steps may be archived.
    if (!is_any_of<grant, reward>(asked[number])) continue;
    const auto& place = places[number];
    const auto* step = s.books.find_row(place);
    if (step == nullptr || step->batch != whole.transaction) {
      failure = missing_row(place, s);
    } else {
      found.push_back(step);
    }
  }
  return found;
}

entry_refs imported_beside(const entry& claim, const carried_record& carried, std::optional<result>& failure,
                           const situation& s) {
  entry_refs found;
  for (auto offset = -carried.before; offset <= carried.after; ++offset) {
    const position place{claim.account, claim.sequence + offset};
    if (const auto* step = offset == 0 ? &claim : s.books.find_row(place)) {
      found.push_back(step);
    } else {
      failure = missing_row(place, s);
    }
  }
  return found;
}

/// Those of its cart, or the claim alone.
entry_refs gifts_beside(const entry& claim, std::optional<result>& failure, const situation& s) {
  if (const auto* carried = claim.last<carried_record>()) return imported_beside(claim, *carried, failure, s);
  const auto place = batch_place(claim);
  if (!place) return {&claim};
  const auto* cart = s.books.find_row(*place);
  auto steps = cart != nullptr ? gifts_in(*cart, failure, s) : entry_refs{};
  if (std::ranges::count(steps, claim.transaction, &entry::transaction) != 0) return steps;
  if (!failure) failure = missing_row(*place, s);
  return {&claim};
}

using gift_span = std::span<const entry* const>;

gift_span gifts_of(const entry& claim, gift_span all) {
  const auto own = std::ranges::find(all, claim.transaction, &entry::transaction);
  const auto end = std::find_if(own + 1, all.end(), is_an_order(*own) ? is_an_order : takes_a_source);
  return {std::none_of(all.begin(), own, takes_a_source) ? all.begin() : own, end};
}

receipt_part part_of(const entry& original, bool is_regrant, timestamp noticed, const situation& s) {
  const auto& last = home_of(original.account, s);
  const auto& home = is_closed(last) ? s.request.account : last.id();
  receipt_part part{as_it_stands(original, home, s), home, is_regrant || is_an_imported_regrant(original)};
  part.moved = turnover_of(part.original);
  part.earlier = find_refunds(original, s);
  part.undone = sum_up(part.earlier, original, noticed, home, s);
  return part;
}

void add_regrants(std::vector<receipt_part>& parts, timestamp noticed, std::optional<result>& failure,
                  const situation& s) {
  std::set<owned_key> asked;
  const auto is_refund = [](const entry* link) { return is_any_of<refund>(*link->request); };
  for (std::size_t next = 0; next < parts.size() && parts.size() < max_chain_length; ++next) {
    if (std::ranges::none_of(parts[next].earlier.links, is_refund)) continue;
    const auto account = parts[next].original.account;
    for (const auto& id : std::array{parts[next].original.transaction, parts[next].original.batch}) {
      const auto [key, is_new] = asked.insert({account, regrant_key_prefix + id});
      const auto* regrant = is_new && !id.empty() ? s.books.find_key(*key) : nullptr;
      if (regrant == nullptr) continue;
      for (const auto* each : gifts_in(*regrant, failure, s))
        parts.push_back(part_of(*each, true, noticed, s));
    }
  }
}

std::optional<payment> price_of(gift_span gifts, const source_state& source) {
  std::optional<payment> sum;
  for (const auto* each : gifts) {
    const auto* paid = payment_of(*each->request);
    if (paid == nullptr || is_an_imported_regrant(*each)) continue;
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

/// `parts` are those of `own`, and both spans lie in the same cart.
void note_other_source(const entry& claim, gift_span theirs, gift_span own, std::vector<receipt_part>& parts,
                       const situation& s) {
  const auto first = std::max(theirs.data(), own.data()) - own.data();
  const auto end = std::min(theirs.data() + theirs.size(), own.data() + own.size()) - own.data();
  if (first >= end) return;
  const auto other = find_source(std::string{deal_names_of(*claim.request).source}, s);
  if (!other.last_notice || !other.is_taken || other.last_claim->transaction != claim.transaction) return;
  const auto share =
      fraction_of(*other.last_notice, quantity_of(*claim.request).value_or(1), price_of(theirs, other))
          .value_or(no_share);
  for (auto part = parts.begin() + first; part != parts.begin() + end; ++part) part->by_other_source = share;
}

}  // namespace

bool takes_a_source(const entry* step) {
  return !deal_names_of(*step->request).source.empty() &&
         (payment_of(*step->request) != nullptr || step->last<claim_record>() != nullptr);
}

amount receipt_part::given(const std::string& asset) const {
  const auto* found = find(moved, asset);
  return found != nullptr ? found->given.units : 0;
}

amount receipt_part::paid() const {
  const auto* found = payment_of(*original.request);
  return found != nullptr ? found->amount : 0;
}

std::variant<receipt_parts, result> find_parts(const source_state& source, timestamp noticed,
                                               const situation& s) {
  const auto& claim = *source.last_claim;
  std::optional<result> failure;
  const auto cart = gifts_beside(claim, failure, s);
  const auto own = gifts_of(claim, cart);
  receipt_parts found{.quantity = quantity_of(*claim.request).value_or(1), .price = price_of(own, source)};
  for (const auto* each : own) found.parts.push_back(part_of(*each, false, noticed, s));
  for (const auto* each : cart) {
    if (each->transaction != claim.transaction && takes_a_source(each))
      note_other_source(*each, gifts_of(*each, cart), own, found.parts, s);
  }
  add_regrants(found.parts, noticed, failure, s);
  if (failure) return *failure;
  return found;
}

std::variant<std::vector<receipt_part>, result> find_cart(const entry& claim, const situation& s) {
  std::optional<result> failure;
  std::vector<receipt_part> cart;
  std::set<std::string> listed;
  for (const auto* each : gifts_beside(claim, failure, s)) {
    std::vector parts{part_of(*each, false, never, s)};
    add_regrants(parts, never, failure, s);
    std::erase_if(parts,
                  [&](const receipt_part& part) { return !listed.insert(part.original.transaction).second; });
    std::ranges::move(parts, std::back_inserter(cart));
  }
  if (failure) return *failure;
  return cart;
}

}  // namespace bursar::economy
