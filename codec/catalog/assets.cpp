#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "codec/catalog/sections.hpp"
#include "codec/time.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

std::chrono::seconds read_duration(const toml_value& value) {
  const auto length = parse_duration(value.node().value_or(""));
  if (!length) value.reject(R"(must be a whole number with s, m, h or d, as text from "1s" to "3650d")");
  return *length;
}

economy::regen_terms read_regen(const toml_value& table, amount max) {
  table.allow_only({"every", "amount", "up_to", "plus"});
  economy::regen_terms terms{read_duration(table.required("every")),
                             table.required("amount").integer(1, max_amount),
                             table.required("up_to").integer(1, max_amount)};
  if (terms.up_to > max) table.required("up_to").reject("must not be past the asset's max");
  if (const auto plus = table.optional("plus")) terms.plus = read_id(*plus);
  return terms;
}

economy::ceiling_terms read_ceiling(const toml_value& table) {
  table.allow_only({"request", "account", "per"});
  const auto in_request = table.optional("request");
  const auto in_period = table.optional("account");
  if (!in_request && !in_period) table.reject("needs request, or account with per, or both");
  economy::ceiling_terms terms;
  if (in_request) terms.in_request = in_request->integer(0, max_amount);
  if (in_period) {
    terms.in_period = in_period->integer(0, max_amount);
    terms.per = read_cycle(table.required("per"));
  } else if (const auto unused = table.optional("per")) {
    read_cycle(*unused);
  }
  return terms;
}

void read_timing(const toml_value& table, economy::asset_terms& terms) {
  table.with("regen", [&](const toml_value& regen) { terms.regen = read_regen(regen, terms.max); });
  table.with("expires", [&](const toml_value& expires) { terms.expires = read_instant(expires); });
  table.with("lasts", [&](const toml_value& lasts) {
    (terms.unique ? terms.item_lasts : terms.lasts) = read_duration(lasts);
  });
  table.with("extends", [&](const toml_value& extends) {
    terms.extends = extends.boolean();
    if (terms.extends && !table.optional("lasts"))
      extends.reject("needs lasts, the period that each unit adds");
    if (terms.extends && terms.unique) extends.reject("each item lasts by itself, so none extends another");
  });
  const std::array kinds{terms.unique, terms.paid, terms.regen.has_value(), terms.expires.has_value(),
                         terms.lasts.has_value()};
  if (std::ranges::count(kinds, true) > 1)
    table.reject("can be only one of unique, paid, regen, expires and lasts, or unique with lasts");
  if (terms.tradable && terms.is_personal())
    table.required("tradable").reject("an asset with regen or extends can't be tradable");
}

void read_initial(const toml_value& initial, economy::asset_terms& terms) {
  // A merge couldn't tell which item, or which lot of real money, to leave behind.
  if (terms.unique || terms.paid) initial.reject("a unique or a paid asset has none; give it in a reward");
  const auto units = initial.integer(0, max_amount);
  if (units > std::min(terms.max, terms.lasts ? terms.most_periods() : max_amount))
    initial.reject("must not be past the asset's max");
  if (units != 0 || terms.regen) terms.initial = units;
}

/// An asset that another turns into. It can be checked only once all are known.
struct conversion_target {
  std::string from;
  std::string to;
  bool is_overflow = false;
  std::string path;
  toml_place place;

  [[nodiscard]] economy::fault fault(const catalog& known) const {
    const auto* terms = economy::find(known.assets, to);
    if (terms == nullptr) return fmt::format("undeclared asset {}", economy::in_quotes(to));
    if (is_overflow) {
      if (terms->unique) return "an overflow can't become a unique asset";
      return terms->overflow_into.empty() ? economy::fault{}
                                          : "an overflow can't become an asset that converts too";
    }
    if (terms->unique || terms->paid || terms->lasts)
      return "an asset can't become one that is unique or paid, or has lasts";
    if (terms->expires && terms->expires <= known.terms_of(from).expires)
      return "an asset can only become one that expires later, or never";
    return std::nullopt;
  }
};

class asset_reader {
 public:
  void read(const std::string& id, const toml_value& table, economy::asset_terms& terms) {
    // Each write looks at every one that has `regen` or `initial`, and may record an entry for each that
    // converts.
    constexpr int max_looked_at = 64;
    constexpr std::size_t max_converting = 1024;
    table.allow_only({"name", "tradable", "max", "overflow", "unique", "paid", "regen", "expires", "becomes",
                      "lasts", "extends", "initial", "stack", "ceiling", "tags", "data"});
    table.with("unique", [&](const toml_value& unique) { terms.unique = unique.boolean(); });
    table.with("paid", [&](const toml_value& paid) { terms.paid = paid.boolean(); });
    table.with("tradable", [&](const toml_value& tradable) { terms.tradable = tradable.boolean(); });
    table.with("max", [&](const toml_value& max) { terms.max = max.integer(1, max_amount); });
    table.with("overflow", [&](const toml_value& overflow) { read_overflow(id, overflow, terms); });
    table.with("ceiling", [&](const toml_value& ceiling) { terms.ceiling = read_ceiling(ceiling); });
    table.with("becomes", [&](const toml_value& becomes) {
      if (!table.optional("expires")) becomes.reject("needs expires, the time at which the asset converts");
      terms.becomes = read_targets(id, becomes, false);
      const auto earlier = std::exchange(converting_, converting_ + terms.becomes.size());
      if (earlier <= max_converting && converting_ > max_converting)
        becomes.reject("a catalog's becomes have at most 1024 amounts in all");
    });
    terms.notes = read_annotations(table);
    table.with("stack", [&](const toml_value& stack) {
      terms.stack = stack.integer(1, max_amount);
      if (terms.unique && terms.stack != 1) stack.reject("each item takes a slot of its own");
    });
    read_timing(table, terms);
    table.with("initial", [&](const toml_value& initial) { read_initial(initial, terms); });
    if (terms.regen && !terms.regen->plus.empty())
      raised_.emplace(id, table.required("regen").required("plus").place());
    if (terms.regen && ++regenerating_ == max_looked_at + 1) table.reject("at most 64 assets may have regen");
    if (terms.initial && ++with_initial_ == max_looked_at + 1)
      table.reject("at most 64 assets may have initial");
  }

  void check_targets(const catalog& known) const {
    for (const auto& each : targets_) {
      if (const auto fault = each.fault(known)) each.place.report(each.path, *fault);
    }
    for (const auto& [id, place] : raised_) {
      const auto& plus = known.terms_of(id).regen.value().plus;
      const auto path = fmt::format("assets.{}.regen.plus", id);
      if (!known.assets.contains(plus)) place.report(path, "undeclared asset " + economy::in_quotes(plus));
      if (known.terms_of(plus).regen) place.report(path, "must be an asset that has no regen");
    }
  }

 private:
  void read_overflow(const std::string& id, const toml_value& overflow, economy::asset_terms& terms) {
    const std::string_view policy = overflow.node().value_or("");
    terms.discards_overflow = policy == "discard" || overflow.node().is_table();
    if (!terms.discards_overflow && policy != "refuse")
      overflow.reject(R"(must be "discard" or "refuse", or what each unit becomes, such as { shard = 25 })");
    if (terms.discards_overflow && terms.paid)
      overflow.reject("a paid asset has no overflow, which would drop what a player has paid for");
    if (overflow.node().is_table()) terms.overflow_into = read_targets(id, overflow, true);
  }

  amounts read_targets(const std::string& id, const toml_value& table, bool is_overflow) {
    const auto count = table.members().size();
    if (count == 0 || count > economy::max_assets) table.reject("must name 1 to 64 assets");
    amounts into;
    table.with_each([&](const std::string& asset, const toml_value& value) {
      targets_.push_back({id, asset, is_overflow, value.path(), value.place()});
      into[asset] = value.integer(1, max_amount);
    });
    return into;
  }

  std::vector<conversion_target> targets_;
  /// Those whose `regen` has a `plus`, and where that is.
  std::map<std::string, toml_place> raised_;
  int regenerating_ = 0;
  int with_initial_ = 0;
  std::size_t converting_ = 0;
};

std::vector<std::string> read_pool(const toml_value& list, const catalog& known) {
  std::vector<std::string> assets;
  for (const auto& element : list.elements()) {
    auto asset = element.text();
    if (!known.assets.contains(asset))
      element.reject(fmt::format("undeclared asset {}", economy::in_quotes(asset)));
    if (known.is_unique(asset))
      element.reject(fmt::format("{} is unique, and a pool takes by count", economy::in_quotes(asset)));
    if (std::ranges::count(assets, asset) != 0)
      element.reject(fmt::format("names {} twice", economy::in_quotes(asset)));
    assets.push_back(std::move(asset));
  }
  if (assets.empty() || assets.size() > economy::max_assets) list.reject("must name 1 to 64 assets");
  return assets;
}

}  // namespace

void read_assets(const catalog_parts& parts, catalog& into) {
  asset_reader assets;
  for_each_id(parts, "assets", into, [&](const std::string& id, const toml_value& table) {
    const auto [declared, is_new] = into.assets.try_emplace(id);
    if (!is_new) table.reject(declared_twice);
    assets.read(id, table, declared->second);
  });
  assets.check_targets(into);
  for_each_id(parts, "pools", into, [&](const std::string& id, const toml_value& list) {
    if (into.assets.contains(id)) list.reject("an asset has this id already");
    const auto [declared, is_new] = into.pools.try_emplace(id);
    if (!is_new) list.reject(declared_twice);
    declared->second = read_pool(list, into);
  });
}

}  // namespace bursar::codec
