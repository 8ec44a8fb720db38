#include "economy/moves/faults.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "economy/draws/boxes.hpp"
#include "economy/log/archive.hpp"
#include "economy/moves/forms.hpp"
#include "economy/request/requests.hpp"

namespace bursar::economy {
namespace {

struct first_fault {
  std::string message;
};

template <class... Args>
void insist(bool is_true, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!is_true) throw first_fault{fmt::format(otherwise, std::forward<Args>(args)...)};
}

void insist_on_none(std::string_view field, const fault& found) {
  if (found) throw first_fault{fmt::format("{} {}", field, *found)};
}

/// A fault of `check` is then said to be in this field.
void within(std::string_view field, const auto& check) try { check(); } catch (const first_fault& cause) {
  throw first_fault{fmt::format("{}: {}", field, cause.message)};
}

void each_within(std::string_view field, const auto& named, const auto& check) {
  for (const auto& [name, value] : named) {
    try {
      check(name, value);
    } catch (const first_fault& cause) {
      throw first_fault{fmt::format("{}: {}: {}", field, in_quotes(name), cause.message)};
    }
  }
}

void insist_in_range(amount value, amount least = 0) {
  insist(value >= least && value <= max_amount, "{} must be {} to {}", value, least, max_amount);
}

/// What a request with these fields would be told.
void insist_on_form(request asked) {
  if (!summary_of(asked).follows_its_source) asked.account = "any";
  if (auto found = form_fault(asked)) throw first_fault{std::move(*found)};
}

fault box_fault(const std::string& id, const catalog& terms) {
  const auto* table = find(terms.tables, id);
  return table != nullptr && table->is_box ? fault{} : "the catalog has no such box";
}

enum class holder { account, hold, receipt };

class account_check {
 public:
  explicit account_check(const catalog& terms) : terms_(terms) {}

  void run(const portable::account& whole) {
    insist_on_none("account", id_fault(whole.id, max_id_bytes));
    if (!whole.into.empty()) insist_on_none("into", id_fault(whole.into, max_id_bytes));
    insist(whole.into != whole.id, "into must be another account");
    const bool has_nothing = whole.goods == portable::goods{} && whole.debts.empty() && whole.holds.empty() &&
                             whole.receipts.empty();
    insist(has_nothing || (!whole.is_closed && whole.into.empty()),
           "a closed account has no goods, debts or receipts");
    check_goods("balances", whole.goods, holder::account);
    each_within("debts", whole.debts, [this](const std::string& asset, amount owed) {
      insist(!declared(asset).unique, "nobody can owe an item");
      insist_in_range(owed);
    });
    each_within("converted_on_hold", whole.converted, [this](const std::string& asset, amount units) {
      insist(!declared(asset).becomes.empty(), "the catalog gives it no becomes");
      insist_in_range(units);
    });
    each_within("regen", whole.regen, [this](const std::string& asset, const auto& /*since*/) {
      insist(!declared(asset).regen_phases.empty(), "the catalog gives it no regen");
    });
    each_within("ceilings", whole.ceilings, [this](const std::string& asset, const portable::made& count) {
      declared(asset);
      insist_in_range(count.units);
    });
    check_amounts("initial", whole.initial.value_or(amounts{}));
    check_counts(whole.counts, &terms_);
    if (whole.retired) within("retired", [&] { check_counts(whole.retired.value(), nullptr); });
    check_box_sizes(whole);
    for (const auto& each : whole.holds) within("holds", [&] { check_hold(each, whole.id); });
    for (const auto& each : whole.retired ? whole.retired->keys : std::span<const portable::key>{})
      retired_rewards_.insert(each.reward);
    for (const auto& each : whole.repaid) within("repaid_lots", [&] { check_lot(each); });
    insist(whole.move_out.empty() || !id_fault(whole.move_out, max_key_bytes),
           "move_out must be as an export gives it");
    for (const auto& each : whole.receipts) within("receipts", [&] { check_cart(each); });
  }

 private:
  const asset_terms& declared(const std::string& asset) const {  // NOLINT(modernize-use-nodiscard)
    insist(!terms_.pools.contains(asset), "this is a pool, so name one of its assets");
    insist(terms_.assets.contains(asset), "the catalog has no such asset");
    return terms_.assets.at(asset);
  }

  void check_amounts(std::string_view field, const amounts& listed) const {
    each_within(field, listed, [this](const std::string& asset, amount units) {
      declared(asset);
      insist_in_range(units);
    });
  }

  void check_goods(std::string_view field, const portable::goods& some, holder owner) {
    check_amounts(field, some.assets);
    within("items", [&] { check_items(some, owner); });
    within("lots", [&] { check_lots(some, owner); });
    each_within("expiring", some.expiring, [&](const std::string& asset, const auto& expiries) {
      check_expiries(asset, expiries, amount_in(some.assets, asset), owner);
    });
    if (owner == holder::receipt) return;
    each_within(field, some.assets, [&](const std::string& asset, amount units) {
      insist(units == 0 || !declared(asset).lasts || some.expiring.contains(asset),
             "it has lasts, so expiring must say when it lapses");
      insist((owned_[asset] += units) <= max_amount, "it is past the largest amount, with what is on hold");
    });
  }

  void check_items(const portable::goods& some, holder owner) {
    amounts counts;
    for (const auto& [each] : some.items) {
      insist(terms_.is_unique(each.asset), "the catalog has no unique asset {}", in_quotes(each.asset));
      insist_on_none("data", data_fault(each.data));
      insist(is_amount(each.revision), "a revision is 1 to {}", max_amount);
      insist(!each.until || *each.until > timestamp{},
             "until must be after 1970; for an item that never lapses, leave it out");
      if (!each.id.empty() || owner == holder::receipt)
        insist_on_none("id", id_fault(each.id, max_key_bytes));
      insist(each.id.empty() || owner == holder::receipt || item_ids_.insert(each.id).second,
             "{} is listed twice", in_quotes(each.id));
      ++counts[each.asset];
    }
    for (const auto& [asset, count] : counts) {
      const auto* counted = find(some.assets, asset);
      insist(counted == nullptr || *counted == count, "{} of {} are listed, but its amount is {}", count,
             in_quotes(asset), amount_in(some.assets, asset));
    }
    for (const auto& [asset, units] : some.assets) {
      insist(owner != holder::receipt || units == 0 || !terms_.is_unique(asset) || counts.contains(asset),
             "list each {} by its id, also one that is gone, so that a chargeback can find it",
             in_quotes(asset));
      insist(units == 0 || !terms_.terms_of(asset).item_lasts || counts.contains(asset),
             "{} has lasts, so list each with its until, or with none if it never lapses", in_quotes(asset));
    }
    counts.insert(some.assets.begin(), some.assets.end());
    const auto all = terms_.count_items(counts);
    insist(owner == holder::account || all <= max_items_made, "a hold or a receipt has at most 1000");
    insist(owner == holder::receipt || (items_ += all) <= max_items_imported, "an account has at most {}",
           max_items_imported);
  }

  void check_lot(const portable::lot& each) const {
    insist(terms_.is_paid(each.asset), "the catalog has no paid asset {}", in_quotes(each.asset));
    insist_in_range(each.id);
    insist_in_range(each.units, 1);
    if (each.money != 0 || !each.currency.empty() || !each.store.empty())
      insist_on_form({.op = reward{"any", "", 1, payment{each.currency, each.money, each.store}}});
  }

  void check_lots(const portable::goods& some, holder owner) const {
    insist(owner == holder::account || some.lots.size() <= max_lots_taken,
           "a hold or a receipt has at most 20000");
    amounts units;
    std::set<std::pair<std::string_view, lot_slot>> ids;
    for (const auto& each : some.lots) {
      check_lot(each);
      insist(each.id == 0 || owner == holder::receipt || ids.emplace(each.asset, each.id).second,
             "two have the id {}", each.id);
      add_capped(units[each.asset], each.units);
      insist(owner == holder::receipt || units[each.asset] <= amount_in(some.assets, each.asset),
             "they have more {} than its amount of {}", in_quotes(each.asset),
             amount_in(some.assets, each.asset));
    }
  }

  void check_expiries(const std::string& asset, std::span<const portable::expiry> expiries, amount units,
                      holder owner) const {
    const auto& kind = declared(asset);
    insist(kind.has_lots, "only an asset with lasts has times of its own");
    amount listed = 0;
    for (const auto& each : expiries) {
      insist_in_range(each.units, 1);
      insist(!each.every || (each.at && each.units <= 10 * max_duration / *each.every),
             "every needs at, and runs for at most a century");
      add_capped(listed, each.units);
    }
    insist(owner == holder::receipt || listed == units || (listed < units && !kind.lasts),
           "it lists {}, but the amount is {}; for units that never lapse, leave out at", listed, units);
  }

  /// Without a catalog, any name will do.
  static void check_counts(const portable::counts& counts, const catalog* terms) {
    const auto check_name = [&](const std::string& name, const auto& fault_of) {
      if (auto found = terms != nullptr ? fault_of(name, *terms) : catalog_id_fault(name))
        throw first_fault{std::move(*found)};
    };
    const auto check_limit = [](const portable::limit& each) {
      const auto in = each.counts.value_or(period_counts{});
      for (const auto count : {each.bought, in.day, in.week, in.month, in.ever}) insist_in_range(count);
    };
    each_within("limits", counts.limits, [&](const std::string& offer, const portable::limit& each) {
      check_name(offer, limit_fault);
      check_limit(each);
    });
    each_within("counters", counts.counters, [&](const std::string& counter, const portable::limit& each) {
      check_name(counter, counter_fault);
      check_limit(each);
    });
    each_within("claims", counts.claims,
                [&](const std::string& id, const auto& /*at*/) { check_name(id, claim_fault); });
    each_within("pity", counts.pity, [&](const std::string& counter, amount count) {
      check_name(counter, pity_fault);
      insist_in_range(count);
    });
    each_within("boxes", counts.boxes, [&](const std::string& box, const amounts& drawn) {
      check_name(box, box_fault);
      for (const auto& [entry, count] : drawn) {
        insist_on_none("an entry", catalog_id_fault(entry));
        insist(terms == nullptr || terms->tables.at(box).entries.contains(entry), "it has no entry {}",
               in_quotes(entry));
        insist_in_range(count);
      }
    });
    within("keys", [&] {
      for (const auto& each : counts.keys) {
        check_key(each);
        if (auto found = terms != nullptr ? key_fault(each, *terms) : std::nullopt)
          throw first_fault{std::move(*found)};
      }
    });
  }

  /// The account may go on to draw each entry that the box has had here.
  void check_box_sizes(const portable::account& whole) const {
    if (!whole.retired) return;
    for (auto [box, drawn] : whole.retired->boxes) {
      for (const auto& [entry, first] : entry_names(box, terms_).by_id) drawn.try_emplace(entry);
      insist_on_none("retired: boxes: " + in_quotes(box), box_size_fault(drawn));
    }
  }

  static void check_key(const portable::key& used) {
    if (used.reward.empty() && used.source.empty()) {
      insist_on_none("a key", id_fault(used.text, max_key_bytes));
    } else {
      insist(used.text.empty(), "each is a key, or a reward with its source");
      insist_on_none("reward", catalog_id_fault(used.reward));
      insist_on_none("source", id_fault(used.source, max_source_bytes));
    }
    constexpr auto digits = 2 * fingerprint::order_bytes;
    const auto size = used.digest.size();
    insist((size == 0 || size == digits || size == digits + 2 * fingerprint::operators_bytes) &&
               std::ranges::all_of(used.digest, absl::ascii_isxdigit),
           "a digest must be as an export gives it");
    insist(used.error == error_code::none || status_of(used.error) == status::refused,
           "an error must be that of a refusal");
  }

  void check_hold(const portable::hold& held, const std::string& account) {
    check_goods("assets", held.goods, holder::hold);
    insist(!without_zeros(held.goods.assets).empty() || !held.goods.items.empty(), "one has no goods");
    for (const auto& [asset, units] : held.goods.assets)
      insist(!declared(asset).is_personal(), "{} has regen or extends, so it can't be on hold",
             in_quotes(asset));
    if (!held.transaction.empty())
      insist_on_none("transaction", id_fault(held.transaction, max_source_bytes));
    if (!held.to.empty()) insist_on_none("to", id_fault(held.to, max_id_bytes));
    insist(held.to != account, "to must be another account");
    insist_on_form({.op = reward{"any"}, .reason = held.reason, .metadata = held.metadata});
  }

  void check_cart(const portable::receipt& first) {
    bool has_a_source = false;
    for_each_step(first, [&](const portable::receipt& each) {
      has_a_source = has_a_source || !each.source.empty();
      insist(&each == &first || each.cart.empty(), "a cart's steps have no cart");
      within(in_quotes(each.source), [&] { check_receipt(each); });
    });
    insist(has_a_source, "source is missing");
    insist(first.cart.size() < max_chain_length, "a cart has at most 1000 steps");
  }

  void check_receipt(const portable::receipt& paid) {
    insist_on_form(
        {.op = reward{paid.reward.empty() ? "any" : paid.reward, paid.source, paid.quantity, paid.payment}});
    if (const auto found = key_fault({.reward = paid.reward}, terms_);
        found && !retired_rewards_.contains(paid.reward))
      throw first_fault{*found};
    check_goods("goods", paid.goods, holder::receipt);
    each_within("rental_seconds", paid.rental_seconds, [&](const std::string& asset, amount seconds) {
      insist(declared(asset).unique && seconds >= 1 && seconds <= std::chrono::seconds{max_duration}.count(),
             "it must be a unique asset, rented for up to ten years");
    });
    if (const auto said = notice_of(paid)) {
      within("notice", [&] { insist_on_form({.op = said.value()}); });
      insist(paid.refunded || is_reversal(*said),
             "it has a notice, so refunded must say what was taken back");
    }
    if (paid.refunded) within("refunded", [&] { check_refunded(paid.refunded.value(), paid); });
  }

  void check_refunded(const portable::refunded& undone, const portable::receipt& paid) {
    check_goods("taken", undone.taken, holder::receipt);
    check_amounts("owed", undone.owed);
    check_amounts("lapsed", undone.lapsed);
    check_amounts("by_refunds", undone.by_refunds);
    auto gone = amounts_of(undone.taken);
    for (const auto* more : {&undone.owed, &undone.lapsed}) {
      for (const auto& [asset, units] : *more) gone[asset] += units;
    }
    insist(
        !gone.empty() || undone.units_left || paid.goods == portable::goods{},
        "taken must say how many of the goods were taken back: all of them or, if the player kept them, 0");
    const auto given = amounts_of(paid.goods);
    for (const auto& [asset, units] : gone)
      insist(units <= amount_in(given, asset), "it has more {} than the receipt gave", in_quotes(asset));
    for (const auto money : {undone.money, undone.money_by_refunds, undone.money_alone})
      insist_in_range(money, -max_amount);
    insist(undone.money >= 0 && undone.money <= (paid.payment ? paid.payment->amount : 0),
           "money must be 0 to the payment's amount");
    const auto left = undone.units_left.value_or(0);
    insist(left >= 0 && left <= paid.quantity, "quantity_left must be 0 to the quantity");
  }

  const catalog& terms_;
  amounts owned_;
  std::set<std::string_view> item_ids_;
  std::set<std::string_view> retired_rewards_;
  amount items_ = 0;
};

}  // namespace

fault account_fault(const portable::account& whole, const catalog& terms) try {
  account_check{terms}.run(whole);
  return std::nullopt;
} catch (const first_fault& cause) {
  return cause.message;
}

fault limit_fault(const std::string& offer, const catalog& terms) {
  if (terms.index.limit_heirs.is_followed(terms.lineage.limits.stored(offer))) return std::nullopt;
  const auto* found = find(terms.offers, offer);
  if (found == nullptr || !found->limit) return "the catalog has no such offer with a limit";
  if (found->limit->counter.empty()) return std::nullopt;
  return fmt::format("its limit is shared, so give it in counters as {}", in_quotes(found->limit->counter));
}

fault counter_fault(const std::string& counter, const catalog& terms) {
  const auto name = name_of_limit("", counter);
  if (terms.index.limit_heirs.is_followed(terms.lineage.limits.stored(name))) return std::nullopt;
  return terms.index.limit_counters.contains(counter) ? fault{} : "no limit of the catalog has this counter";
}

fault claim_fault(const std::string& reward, const catalog& terms) {
  const auto* found = find(terms.rewards, terms.current_id_of_reward(reward));
  if (found == nullptr) return "the catalog has no such reward";
  return found->every ? fault{} : "it isn't periodic, so give it in keys with each source";
}

fault pity_fault(const std::string& counter, const catalog& terms) {
  if (terms.index.pity_counters.contains(counter) ||
      terms.index.pity_heirs.is_followed(terms.lineage.pity.stored(counter)))
    return std::nullopt;
  return "no pity rule of the catalog has this counter; a rule that names none has TABLE.ENTRY";
}

fault key_fault(const portable::key& used, const catalog& terms) {
  if (used.reward.empty()) return std::nullopt;
  const auto* found = find(terms.rewards, terms.current_id_of_reward(used.reward));
  if (found == nullptr) return fmt::format("the catalog has no reward {}", in_quotes(used.reward));
  return found->every ? fault{fmt::format("{} is periodic, so give it in claims", in_quotes(used.reward))}
                      : std::nullopt;
}

}  // namespace bursar::economy
