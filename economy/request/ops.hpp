// What each op is: its name, its kind, its fields, its parties, its weight and how a history shows it.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include <bursar/request.hpp>

#include "economy/request/fields.hpp"

namespace bursar::economy {

enum class op_kind {
  read,
  keyed_write,
  /// Its own fields tell it from a repeat.
  keyless_write,
  /// Only a batch can hold it, and it stores nothing.
  condition,
  /// Only time writes it.
  by_time,
};

enum class refundable { no, yes, with_force };

struct op_summary {
  std::string_view name;
  op_kind kind = op_kind::keyed_write;
  /// It creates or destroys assets, unless it moves them to other sides.
  bool changes_supply = false;
  bool needs_operator = false;
  /// Its transaction has a row in each of its parties. Other ops name them only to keep their order.
  bool has_sides = false;
  /// Its sender chooses how much it adds, so a token's budget bounds it.
  bool gives_at_will = false;
  refundable refunds = refundable::no;
  /// Otherwise the engine sends it to itself. No metric counts it, and no request fails behind it.
  bool has_caller = true;
  /// It is sent with no account, and runs in the one that has its source.
  bool follows_its_source = false;
  /// With an operator, it is the work of staff. Other ops are so only with `force`.
  bool corrects = false;
  /// What it makes counts towards a ceiling.
  bool has_ceilings = false;
  /// A row of it may have the name of an account that isn't the row's.
  bool may_name_others = false;
  /// It takes an account to or from another database, and only `export` or `import` sends it.
  bool migrates = false;
};

/// What of the catalog a request names, and its source. The `ledger` view has a column for each.
struct deal_names {
  std::string_view offer{}, reward{}, source{};
};

/// Such as " x3", or empty for one.
inline std::string times(amount quantity) {
  return quantity == 1 ? "" : " x" + std::to_string(quantity);
}

/// How many amounts the results of two reads hold. Zero where it isn't known.
struct read_sizes {
  static constexpr std::size_t amounts_in_a_row = 16;

  std::size_t shop = 0;
  std::size_t balance = 0;
};

struct viewpoint {
  /// The request's.
  const std::string& account;
  /// Whose history it is.
  const std::string& viewer;
};

/// What an op has unless it says otherwise.
struct op_defaults {
  static void fields(auto& /*v*/, auto& /*x*/) {}
  /// Adds the accounts that its fields name, in any order and any number of times.
  static void add_parties(const auto& /*x*/, std::vector<std::string>& /*parties*/) {}
  /// The amounts that its fields name.
  static std::vector<const amounts*> named_amounts(const auto& /*x*/) { return {}; }
  /// Adds the ids of the items that its fields name.
  static void add_items(const auto& /*x*/, std::vector<std::string_view>& /*ids*/) {}
  /// The work and memory that it takes, in units of about one transaction.
  static std::size_t weight(const auto& /*x*/, read_sizes /*sizes*/) { return 1; }
  static deal_names deal(const auto& /*x*/) { return {}; }
  static const payment* paid(const auto& /*x*/) { return nullptr; }
  /// Of units that are all alike, so that a refund may undo some. Empty if the op has none.
  static std::optional<amount> quantity(const auto& /*x*/) { return std::nullopt; }
  /// What follows its name in a history.
  static std::string subject(const auto& /*x*/, const viewpoint& /*seen*/) { return ""; }
};

inline void add_ids(const std::vector<item_ref>& named, std::vector<std::string_view>& ids) {
  for (const auto& each : named) ids.push_back(each.id);
}

/// For an op, or a move, with `assets` and `items`.
struct takes_goods : op_defaults {
  static void fields(auto& v, auto& x) {
    // The stored form has it even if it is empty.
    v.optional("assets", x.assets, true);
    v.optional("items", x.items);
  }
  static std::vector<const amounts*> named_amounts(const auto& x) { return {&x.assets}; }
  static void add_items(const auto& x, std::vector<std::string_view>& ids) { add_ids(x.items, ids); }
};

/// For a read of up to `limit` rows.
struct reads_a_page : op_defaults {
  static void fields(auto& v, auto& x) {
    v.optional("limit", x.limit, x.limit != history{}.limit);
    v.optional("after", x.after);
  }
  static std::size_t weight(const auto& x, read_sizes /*sizes*/) { return static_cast<std::size_t>(x.limit); }
};

template <class Op>
struct op_traits;

template <>
struct op_traits<grant> : op_defaults {
  static constexpr op_summary summary{.name = "grant",
                                      .changes_supply = true,
                                      .gives_at_will = true,
                                      .refunds = refundable::yes,
                                      .has_ceilings = true};
  static void fields(auto& v, auto& x) {
    v.optional("assets", x.assets, true);
    v.optional("new_items", x.new_items);
    v.optional("payment", x.payment);
  }
  static std::vector<const amounts*> named_amounts(const grant& x) { return {&x.assets}; }
  static std::size_t weight(const grant& x, read_sizes /*sizes*/) { return 1 + x.new_items.size(); }
  static const payment* paid(const grant& x) { return x.payment ? &*x.payment : nullptr; }
};

template <>
struct op_traits<spend> : takes_goods {
  static constexpr op_summary summary{.name = "spend", .changes_supply = true, .refunds = refundable::yes};
};

template <>
struct op_traits<purchase> : op_defaults {
  static constexpr op_summary summary{
      .name = "purchase", .changes_supply = true, .refunds = refundable::yes, .has_ceilings = true};
  static void fields(auto& v, auto& x) {
    required_id(v, "offer", x.offer);
    v.optional("quantity", x.quantity, x.quantity != 1);
    using plain = std::optional<amounts>;
    std::conditional_t<std::is_const_v<std::remove_reference_t<decltype(x)>>, const plain, plain>& price =
        x.expected_price;
    v.optional("expected_price", price);
    v.optional("items", x.items);
  }
  static void add_items(const purchase& x, std::vector<std::string_view>& ids) { add_ids(x.items, ids); }
  static deal_names deal(const purchase& x) { return {.offer = x.offer}; }
  static std::optional<amount> quantity(const purchase& x) { return x.quantity; }
  static std::string subject(const purchase& x, const viewpoint& /*seen*/) {
    return " " + x.offer + times(x.quantity);
  }
};

template <>
struct op_traits<reward> : op_defaults {
  static constexpr op_summary summary{.name = "reward",
                                      .kind = op_kind::keyless_write,
                                      .changes_supply = true,
                                      .gives_at_will = true,
                                      .refunds = refundable::yes,
                                      .has_ceilings = true};
  static void fields(auto& v, auto& x) {
    required_id(v, "reward", x.reward);
    optional_id(v, "source", x.source);
    v.optional("quantity", x.quantity, x.quantity != 1);
    v.optional("payment", x.payment);
  }
  static deal_names deal(const reward& x) { return {.reward = x.reward, .source = x.source}; }
  static const payment* paid(const reward& x) { return x.payment ? &*x.payment : nullptr; }
  static std::optional<amount> quantity(const reward& x) { return x.quantity; }
  static std::string subject(const reward& x, const viewpoint& /*seen*/) {
    return " " + x.reward + times(x.quantity);
  }
};

template <>
struct op_traits<refund> : op_defaults {
  static constexpr op_summary summary{
      .name = "refund", .changes_supply = true, .corrects = true, .may_name_others = true};
  static void fields(auto& v, auto& x) {
    required_id(v, "of", x.of);
    v.optional("partial", x.partial);
    optional_count(v, "quantity", x.quantity);
    v.optional("debt", x.debt);
    v.optional("restore", x.restore);
  }
  static std::string subject(const refund& x, const viewpoint& /*seen*/) {
    return " of " + x.of + (x.quantity ? " x" + std::to_string(*x.quantity) : "");
  }
};

template <>
struct op_traits<adjust> : op_defaults {
  static constexpr op_summary summary{.name = "adjust",
                                      .changes_supply = true,
                                      .needs_operator = true,
                                      .gives_at_will = true,
                                      .refunds = refundable::with_force,
                                      .has_ceilings = true};
  static void fields(auto& v, auto& x) {
    v.required("changes", x.changes);
    v.optional("plan", x.plan);
  }
  static std::vector<const amounts*> named_amounts(const adjust& x) { return {&x.changes}; }
};

template <>
struct op_traits<transfer> : op_defaults {
  static constexpr op_summary summary{
      .name = "transfer", .has_sides = true, .refunds = refundable::with_force, .may_name_others = true};
  static void fields(auto& v, auto& x) { v.required("moves", x.moves); }
  static void move_fields(auto& v, auto& x) {
    required_id(v, "from", x.from);
    required_id(v, "to", x.to);
    takes_goods::fields(v, x);
  }
  static void add_items(const transfer& x, std::vector<std::string_view>& ids) {
    for (const auto& move : x.moves) add_ids(move.items, ids);
  }
  static void add_parties(const transfer& x, std::vector<std::string>& parties) {
    for (const auto& move : x.moves) parties.insert(parties.end(), {move.from, move.to});
  }
  static std::vector<const amounts*> named_amounts(const transfer& x) {
    std::vector<const amounts*> named;
    named.reserve(x.moves.size());
    for (const auto& move : x.moves) named.push_back(&move.assets);
    return named;
  }
  static std::size_t weight(const transfer& x, read_sizes /*sizes*/) { return x.moves.size(); }
  static std::string subject(const transfer&, const viewpoint&);
};

template <>
struct op_traits<freeze> : op_defaults {
  static constexpr op_summary summary{.name = "freeze", .needs_operator = true};
  static void fields(auto& v, auto& x) { v.optional("all", x.all); }
  static std::string subject(const freeze& x, const viewpoint& /*seen*/) { return x.all ? " all" : ""; }
};

template <>
struct op_traits<unfreeze> : op_defaults {
  static constexpr op_summary summary{.name = "unfreeze", .needs_operator = true};
};

template <>
struct op_traits<balance> : op_defaults {
  static constexpr op_summary summary{.name = "balance", .kind = op_kind::read};
  static void fields(auto& v, auto& x) {
    v.optional("cached", x.cached);
    optional_ids(v, "only", x.only);
  }
  static std::size_t weight(const balance& /*x*/, read_sizes sizes) {
    return 1 + sizes.balance / read_sizes::amounts_in_a_row;
  }
};

template <>
struct op_traits<history> : reads_a_page {
  static constexpr op_summary summary{.name = "history", .kind = op_kind::read};
  static void fields(auto& v, auto& x) {
    v.optional("limit", x.limit, x.limit != history{}.limit);
    v.optional("before", x.before);
    v.optional("include_refused", x.include_refused);
    optional_id(v, "asset", x.asset);
    optional_ids(v, "ops", x.ops);
    optional_spelt_out(v, "since", x.since);
    optional_spelt_out(v, "until", x.until);
    v.optional("after_version", x.after_version);
    v.optional("include_due", x.include_due);
    v.optional("by_staff", x.by_staff);
  }
};

template <>
struct op_traits<lookup> : op_defaults {
  static constexpr op_summary summary{.name = "lookup", .kind = op_kind::read};
  static void fields(auto& v, auto& x) {
    optional_id(v, "reward", x.reward);
    optional_id(v, "source", x.source);
    optional_id(v, "item", x.item);
    reads_a_page::fields(v, x);
    optional_id(v, "transaction", x.transaction);
    v.optional("receipt", x.receipt);
  }
  static std::size_t weight(const lookup& x, read_sizes /*sizes*/) {
    return x.item.empty() && !x.receipt ? 1 : static_cast<std::size_t>(x.limit);
  }
};

template <>
struct op_traits<shop> : op_defaults {
  static constexpr op_summary summary{.name = "shop", .kind = op_kind::read};
  static void fields(auto& v, auto& x) {
    optional_id(v, "tag", x.tag);
    v.optional("limit", x.limit);
    v.optional("after", x.after);
    v.optional("locked", x.locked);
  }
  static std::size_t weight(const shop& x, read_sizes sizes) {
    const auto whole = sizes.shop / read_sizes::amounts_in_a_row;
    return 1 + (x.limit ? std::min(whole, static_cast<std::size_t>(*x.limit)) : whole);
  }
};

template <>
struct op_traits<batch> : op_defaults {
  static constexpr op_summary summary{.name = "batch", .refunds = refundable::yes, .may_name_others = true};
  static void fields(auto& v, auto& x) { v.required("steps", x.steps); }
  static void add_parties(const batch&, std::vector<std::string>& parties);
  static std::vector<const amounts*> named_amounts(const batch&);
  static void add_items(const batch&, std::vector<std::string_view>& ids);
  static std::size_t weight(const batch&, read_sizes);
};

template <>
struct op_traits<check> : takes_goods {
  static constexpr op_summary summary{.name = "check", .kind = op_kind::condition};
};

template <>
struct op_traits<edit> : op_defaults {
  static constexpr op_summary summary{.name = "edit"};
  static void fields(auto& v, auto& x) {
    required_id(v, "item", x.item);
    v.optional("revision", x.revision);
    v.optional("data", x.data);
    v.optional("bound", x.bound);
  }
  static void add_items(const edit& x, std::vector<std::string_view>& ids) { ids.push_back(x.item); }
  static std::string subject(const edit& x, const viewpoint& /*seen*/) { return " " + x.item; }
};

template <>
struct op_traits<items> : reads_a_page {
  static constexpr op_summary summary{.name = "items", .kind = op_kind::read};
  static void fields(auto& v, auto& x) {
    optional_id(v, "asset", x.asset);
    reads_a_page::fields(v, x);
    v.optional("newest_first", x.newest_first);
  }
};

template <>
struct op_traits<hold> : takes_goods {
  static constexpr op_summary summary{.name = "hold", .may_name_others = true};
  static void fields(auto& v, auto& x) {
    takes_goods::fields(v, x);
    optional_spelt_out(v, "lasts", x.lasts);
    optional_spelt_out(v, "until", x.until);
    optional_account(v, "to", x.to);
  }
  static void add_parties(const hold& x, std::vector<std::string>& parties) {
    if (!x.to.empty()) parties.push_back(x.to);
  }
  static std::string subject(const hold& x, const viewpoint& /*seen*/) {
    return x.to.empty() ? "" : " for " + x.to;
  }
};

template <>
struct op_traits<capture> : op_defaults {
  static constexpr op_summary summary{.name = "capture",
                                      .changes_supply = true,
                                      .has_sides = true,
                                      .refunds = refundable::with_force,
                                      .may_name_others = true};
  static void fields(auto& v, auto& x) {
    required_id(v, "of", x.of);
    optional_account(v, "to", x.to);
    v.optional("assets", x.assets.only);
    v.optional("spend", x.spend);
  }
  static void add_parties(const capture& x, std::vector<std::string>& parties) {
    if (!x.to.empty()) parties.push_back(x.to);
  }
  static std::vector<const amounts*> named_amounts(const capture& x) {
    return x.assets.only ? std::vector{&*x.assets.only} : std::vector<const amounts*>{};
  }
  static std::string subject(const capture& x, const viewpoint& seen) {
    return " of " + x.of + (x.to.empty() ? "" : " from " + seen.account + " to " + x.to);
  }
};

template <>
struct op_traits<release> : op_defaults {
  static constexpr op_summary summary{.name = "release"};
  static void fields(auto& v, auto& x) { required_id(v, "of", x.of); }
  static std::string subject(const release& x, const viewpoint& /*seen*/) { return " of " + x.of; }
};

template <>
struct op_traits<holds> : reads_a_page {
  static constexpr op_summary summary{.name = "holds", .kind = op_kind::read};
};

template <>
struct op_traits<reset> : op_defaults {
  static constexpr op_summary summary{.name = "reset", .needs_operator = true};
  static void fields(auto& v, auto& x) {
    optional_id(v, "offer", x.offer);
    optional_id(v, "reward", x.reward);
    optional_id(v, "counter", x.counter);
    optional_id(v, "regen", x.regen);
    optional_id(v, "table", x.table);
  }
  static std::string subject(const reset& x, const viewpoint& /*seen*/) {
    return " " + x.offer + x.reward + x.counter + x.regen + x.table;
  }
};

template <>
struct op_traits<odds> : op_defaults {
  static constexpr op_summary summary{.name = "odds", .kind = op_kind::read};
  static void fields(auto& v, auto& x) { required_id(v, "table", x.table); }
};

template <>
struct op_traits<regen> : op_defaults {
  static constexpr op_summary summary{.name = "regen", .kind = op_kind::by_time, .changes_supply = true};
};

template <>
struct op_traits<expire> : op_defaults {
  static constexpr op_summary summary{.name = "expire", .kind = op_kind::by_time, .changes_supply = true};
};

template <>
struct op_traits<sweep> : op_defaults {
  static constexpr op_summary summary{.name = "sweep", .kind = op_kind::by_time, .has_caller = false};
};

inline bool is_reversal(const chargeback& notice) {
  return notice.money == 0 || notice.quantity == 0;
}

template <>
struct op_traits<chargeback> : op_defaults {
  static constexpr op_summary summary{.name = "chargeback",
                                      .kind = op_kind::keyless_write,
                                      .changes_supply = true,
                                      .follows_its_source = true,
                                      .corrects = true,
                                      .may_name_others = true};
  static void fields(auto& v, auto& x) {
    required_id(v, "source", x.source);
    optional_spelt_out(v, "at", x.at);
    optional_money(v, "money", x.money);
    optional_count(v, "quantity", x.quantity);
  }
  static deal_names deal(const chargeback& x) { return {.source = x.source}; }
  static std::string subject(const chargeback& x, const viewpoint& /*seen*/) {
    if (is_reversal(x)) return " reversed";
    if (x.money) return " of " + std::to_string(*x.money) + " in money";
    return x.quantity ? " x" + std::to_string(*x.quantity) : "";
  }
};

template <>
struct op_traits<merge> : op_defaults {
  static constexpr op_summary summary{.name = "merge", .has_sides = true, .may_name_others = true};
  static void fields(auto& v, auto& x) { required_id(v, "into", x.into); }
  static void add_parties(const merge& x, std::vector<std::string>& parties) { parties.push_back(x.into); }
  static std::string subject(const merge& x, const viewpoint& seen) {
    return seen.viewer == x.into ? " from " + seen.account : " into " + x.into;
  }
};

template <>
struct op_traits<move_out> : op_defaults {
  static constexpr op_summary summary{
      .name = "move_out", .kind = op_kind::keyless_write, .changes_supply = true, .migrates = true};
  static void fields(auto& v, auto& x) { v.optional("with_all", x.with_all); }
};

template <>
struct op_traits<move_in> : op_defaults {
  static constexpr op_summary summary{.name = "move_in",
                                      .kind = op_kind::keyless_write,
                                      .changes_supply = true,
                                      .refunds = refundable::yes,
                                      .may_name_others = true,
                                      .migrates = true};
  static void fields(auto& v, auto& x) {
    optional_id(v, "reward", x.reward);
    optional_id(v, "source", x.source);
    v.optional("quantity", x.quantity, x.quantity != 1);
    v.optional("payment", x.payment);
    optional_account(v, "to", x.to);
  }
  static void add_parties(const move_in& x, std::vector<std::string>& parties) {
    if (!x.to.empty()) parties.push_back(x.to);
  }
  static std::size_t weight(const move_in&, read_sizes);
  static deal_names deal(const move_in& x) { return {.reward = x.reward, .source = x.source}; }
  static const payment* paid(const move_in& x) { return x.payment ? &*x.payment : nullptr; }
  static std::optional<amount> quantity(const move_in& x) { return x.quantity; }
  static std::string subject(const move_in& x, const viewpoint& /*seen*/) {
    return x.source.empty() ? "" : " of a receipt";
  }
};

template <>
struct op_traits<initial> : op_defaults {
  static constexpr op_summary summary{.name = "initial", .kind = op_kind::by_time, .changes_supply = true};
};

/// The traits of an op that a visitor is given.
template <class Op>
using traits_of = op_traits<std::remove_cvref_t<Op>>;

template <class... Ops>
constexpr auto summaries_of(std::type_identity<std::variant<Ops...>> /*ops*/) {
  return std::array{op_traits<Ops>::summary...};
}

/// By `operation::index`.
inline constexpr auto op_summaries = summaries_of(std::type_identity<operation>{});

/// As the outside knows them, so empty for an op that has no caller.
inline constexpr auto op_names = [] {
  std::array<std::string_view, op_summaries.size()> names;
  std::ranges::transform(op_summaries, names.begin(),
                         [](const op_summary& op) { return op.has_caller ? op.name : ""; });
  return names;
}();

/// The `operation::index` of the op with this name.
inline std::optional<std::size_t> op_named(std::string_view name) {
  const auto* found = std::ranges::find(op_names, name);
  if (name.empty() || found == op_names.end()) return std::nullopt;
  return found - op_names.begin();
}

}  // namespace bursar::economy
