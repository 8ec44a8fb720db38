#include "economy/request/form.hpp"

#include <set>

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "economy/request/limits.hpp"
#include "economy/request/requests.hpp"

namespace bursar::economy {
namespace {

enum class controls { allowed, barred };

fault text_fault(std::string_view text, std::size_t max_bytes, controls rule) {
  namespace utf = boost::locale::utf;
  if (text.size() > max_bytes) return fmt::format("has {} bytes; the most is {}", text.size(), max_bytes);
  for (const auto* at = text.begin(); at != text.end();) {
    const auto point = utf::utf_traits<char>::decode(at, text.end());
    if (point == utf::illegal || point == utf::incomplete) return "is not UTF-8";
    const bool control = point < 0x20 || (point >= 0x7f && point <= 0x9f);
    if (control && rule == controls::barred) return "holds a control character";
  }
  return std::nullopt;
}

std::string range_fault(amount value, std::string_view also_allowed = "") {
  return fmt::format("{}must be 1 to {}{}, not {}",
                     value > max_amount || value < -max_amount ? "is too large: it " : "", max_amount,
                     also_allowed, value);
}

std::size_t count_assets(const request& subject) {
  std::set<std::string_view> named;
  for (const auto* values : named_amounts(subject)) {
    for (const auto& [asset, value] : *values) named.insert(asset);
  }
  const auto add_new_items = [&](const request& write) {
    const auto* made = std::get_if<grant>(&write.op);
    if (made == nullptr) return;
    for (const auto& each : made->new_items) named.insert(each.asset);
  };
  add_new_items(subject);
  std::ranges::for_each(steps_in(subject), add_new_items);
  return named.size();
}

/// RFC 3339 spells no time outside these.
constexpr timestamp start_of_time = std::chrono::sys_days{std::chrono::year{0} / 1 / 1};
constexpr timestamp end_of_time = std::chrono::sys_days{std::chrono::year{10000} / 1 / 1};

enum class role { whole, step };

/// Keeps the first fault that it meets.
class inspection {
 public:
  inspection(const request& subject, role played) : request_(subject), role_(played) {}

  fault run() {
    if (summary_of(request_).kind == op_kind::by_time)
      return fmt::format("{} is written as time passes, and can't be sent", op_name(request_));
    if (role_ == role::step && (!is_write(request_) || is_any_of<batch, chargeback, merge>(request_) ||
                                summary_of(request_).migrates)) {
      return fmt::format("{} can't be a step", op_name(request_));
    }
    if (role_ == role::whole && summary_of(request_).kind == op_kind::condition) {
      return fmt::format("{} can only be a step of a batch", op_name(request_));
    }
    std::visit([this](const auto& op) { inspect(op); }, request_.op);
    if (!is_any_of<lookup>(request_)) check_address();
    check_notes();
    check_named_items();
    return std::move(first_);
  }

 private:
  void field(std::string_view name, const fault& found) {
    if (found && !first_) first_ = fmt::format("{} {}", name, *found);
  }

  void require(bool is_true, std::string_view message) {
    if (!is_true && !first_) first_ = message;
  }

  void absent(std::string_view name, bool is_absent) {
    if (!is_absent && !first_) first_ = fmt::format("{} takes no {}", op_name(request_), name);
  }

  void count(std::string_view name, amount value) {
    if (!is_amount(value)) field(name, range_fault(value));
  }

  enum class sign { positive, not_negative, any };

  void assets(std::string_view name, const amounts& values, sign allowed = sign::positive) {
    if (values.empty()) field(name, "is empty");
    if (values.size() > max_assets) field(name, fmt::format("names more than {} assets", max_assets));
    for (const auto& [asset, value] : values) {
      if (const auto bad = catalog_id_fault(asset)) field(fmt::format("{}: {}", name, in_quotes(asset)), bad);
      const bool debit = allowed == sign::any && value < 0 && value >= -max_amount;
      if (debit || is_amount(value) || (allowed == sign::not_negative && value == 0)) continue;
      field(fmt::format("{}: {}", name, in_quotes(asset)),
            range_fault(value, allowed == sign::any ? " or its negative" : ""));
    }
  }

  void one_item(std::string_view name, const std::string& id, const std::optional<std::int64_t>& revision) {
    field(name, id_fault(id, max_id_bytes));
    if (revision) count("revision", *revision);
  }

  void item_list(const std::vector<item_ref>& named) {
    for (const auto& each : named) one_item("items: id", each.id, each.revision);
  }

  void goods(const auto& taken) {
    require(!taken.assets.empty() || !taken.items.empty(), "assets is empty, and there are no items");
    if (!taken.assets.empty()) assets("assets", taken.assets);
    item_list(taken.items);
  }

  void page(std::int64_t limit, std::string_view cursor_name, const std::optional<std::int64_t>& cursor) {
    require(limit >= 1 && limit <= max_page_limit, "limit must be 1 to 500");
    if (cursor) count(cursor_name, *cursor);
  }

  void money(const std::optional<payment>& paid) {
    if (!paid) return;
    field("payment: currency", id_fault(paid->currency, max_currency_bytes));
    if (paid->amount != 0 && !is_amount(paid->amount))
      field("payment: amount", fmt::format("must be 0 to {}, not {}", max_amount, paid->amount));
    field("payment: store", id_fault(paid->store, max_id_bytes));
  }

  void check_named_items() {
    auto ids = named_items(request_);
    std::ranges::sort(ids);
    // A later step may name an item again, since it sees what the earlier one did.
    if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end() && !is_any_of<batch>(request_))
      field("item", fmt::format("{} is named twice", in_quotes(*twice)));
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    require(ids.size() <= max_items_named, "one request names at most 64 items");
  }

  void check_address() {
    if (summary_of(request_).follows_its_source) {
      absent("account", request_.account.empty());
    } else {
      field("account", id_fault(request_.account, max_id_bytes));
    }
    if (role_ == role::step) {
      require(request_.key.empty(), "a step takes no key: the batch's covers it");
    } else if (summary_of(request_).kind == op_kind::keyed_write) {
      if (!request_.dry_run || !request_.key.empty()) field("key", id_fault(request_.key, max_key_bytes));
    } else {
      absent("key", request_.key.empty());
    }
  }

  void check_notes() {
    const bool needs_operator = summary_of(request_).needs_operator;
    if (is_write(request_)) {
      if (needs_operator || !request_.operator_name.empty())
        field("operator", id_fault(request_.operator_name, max_key_bytes));
      require(!needs_operator || !request_.reason.empty(), "reason is missing");
      require(!request_.force || (!request_.operator_name.empty() && !request_.reason.empty()),
              "force needs an operator and a reason");
    } else {
      absent("operator", request_.operator_name.empty());
      absent("force", !request_.force);
      absent("reason", request_.reason.empty());
      absent("metadata", request_.metadata.empty());
      absent("expected_version", !request_.expected_version);
      absent("dry_run", !request_.dry_run);
    }
    if (const auto seen = request_.unless_staff_after) {
      absent("unless_staff_after", is_write(request_) && !is_any_of<batch>(request_));
      require(role_ == role::whole, "a step takes no unless_staff_after");
      require(*seen >= 0 && *seen <= max_amount, "unless_staff_after must be 0 to 2^53 - 1");
    }
    field("reason", text_fault(request_.reason, max_reason_bytes, controls::allowed));
    const auto version = request_.expected_version.value_or(0);
    require(version >= 0 && version <= max_amount, "expected_version must be 0 to 2^53 - 1");
    require(request_.metadata.size() <= max_metadata_pairs, "metadata has more than 16 pairs");
    std::size_t bytes = 0;
    for (const auto& [name, value] : request_.metadata) {
      bytes += name.size() + value.size();
      require(bytes <= max_metadata_bytes, "metadata has more than 1024 bytes");
      field("metadata", text_fault(name, max_metadata_bytes, controls::allowed));
      field("metadata", text_fault(value, max_metadata_bytes, controls::allowed));
    }
  }

  void inspect(const spend& op) { goods(op); }
  void inspect(const freeze&) {}
  void inspect(const unfreeze&) {}
  void inspect(const regen&) {}
  void inspect(const expire&) {}
  void inspect(const initial&) {}
  void inspect(const sweep&) {}
  void inspect(const move_out& op) { require(op.is_by_command, "only `bursar export` writes move_out"); }
  void inspect(const move_in& op) { require(op.brought != nullptr, "only `bursar import` writes move_in"); }
  void inspect(const odds& op) { field("table", catalog_id_fault(op.table)); }

  void inspect(const adjust& op) {
    if (!op.plan || !op.changes.empty()) assets("changes", op.changes, sign::any);
    require(op.plan || !request_.metadata.contains(plan_label),
            "this line is of a plan that an earlier release made: make the plan again");
    if (!op.plan) return;
    count("plan: id", op.plan->id);
    require(std::ranges::all_of(op.changes, [](const auto& each) { return each.second < 0; }),
            "a plan only takes");
    for (const auto& [account, traced] : op.plan->origins) {
      for (const auto& [id, links] : traced)
        require(links >= 0 && links <= max_amount, "plan: origins has a count that is out of range");
    }
    for (const auto& [id, lines] : op.plan->replaces) {
      field("plan: replaces", catalog_id_fault(id));
      count("plan: replaces", lines);
    }
  }

  void inspect(const balance& op) {
    require(op.only.size() <= max_assets, "only names more than 64 assets");
    for (const auto& asset : op.only) field("only: asset", catalog_id_fault(asset));
  }

  void inspect(const refund& op) {
    field("of", id_fault(op.of, max_source_bytes));
    if (op.quantity) count("quantity", *op.quantity);
    require(!op.partial || !op.debt, "refund takes partial or debt, not both");
  }

  void inspect(const chargeback& op) {
    field("source", id_fault(op.source, max_source_bytes));
    require(op.at.has_value(), "at is missing: give the store's time of this notice");
    require(!op.at || (*op.at >= start_of_time && *op.at < end_of_time), "at must be in the years 0 to 9999");
    require(!op.money || !op.quantity, "chargeback takes money or quantity, not both");
    const auto total = op.money.value_or(op.quantity.value_or(0));
    if (total != 0 && !is_amount(total))
      field(op.money ? "money" : "quantity", fmt::format("must be 0 to {}, not {}", max_amount, total));
  }

  void inspect(const shop& op) {
    if (!op.tag.empty()) field("tag", id_fault(op.tag, max_id_bytes));
    require(op.limit || !op.after, "after needs a limit: without one, shop isn't paged");
    if (op.limit) page(*op.limit, "after", op.after);
  }

  void inspect(const reset& op) {
    int named = 0;
    for (const auto& [name, id] : {std::pair{"offer", &op.offer},
                                   {"reward", &op.reward},
                                   {"counter", &op.counter},
                                   {"regen", &op.regen},
                                   {"table", &op.table}}) {
      if (id->empty()) continue;
      field(name, catalog_id_fault(*id));
      ++named;
    }
    require(named == 1, "reset takes exactly one of offer, reward, counter, regen and table");
  }

  void inspect(const grant& op) {
    require(!op.assets.empty() || !op.new_items.empty(), "assets is empty, and this grant has no new_items");
    if (!op.assets.empty()) assets("assets", op.assets);
    for (const auto& each : op.new_items) {
      field("new_items: asset", catalog_id_fault(each.asset));
      field("new_items: data", data_fault(each.data));
      require(!each.lasts || each.lasts == new_item::for_good || is_duration(*each.lasts),
              R"(new_items: lasts must be 1s to 3650d, or "ever")");
    }
    require(op.new_items.empty() || count_assets(request_) <= max_assets, "grant names more than 64 assets");
    money(op.payment);
  }

  void inspect(const edit& op) {
    one_item("item", op.item, op.revision);
    require(op.data || op.bound, "edit needs data or bound");
    if (op.data) field("data", data_fault(*op.data));
  }

  void recipient(const std::string& to) {
    if (!to.empty()) field("to", id_fault(to, max_id_bytes));
    require(to.empty() || to != request_.account,
            "to must be another account: account is who has the goods, and to is who gets them");
  }

  void inspect(const merge& op) {
    field("into", id_fault(op.into, max_id_bytes));
    require(op.into != request_.account, "into must be another account: account is the one that closes");
  }

  void inspect(const hold& op) {
    goods(op);
    recipient(op.to);
    require(!op.lasts || !op.until, "hold takes lasts or until, not both");
    require(!op.lasts || is_duration(*op.lasts), "lasts must be 1s to 3650d");
    require(!op.until || *op.until > timestamp{}, "until has passed");
    require(!op.until || *op.until < end_of_time, "until must be before the year 10000");
  }

  void inspect(const capture& op) {
    field("of", id_fault(op.of, max_source_bytes));
    recipient(op.to);
    require(op.spend || !op.to.empty(),
            R"(to is missing: name who gets the goods, or destroy them with "spend": true)");
    require(!op.spend || op.to.empty(), "capture takes to or spend, not both");
    if (const auto& some = op.assets.only; some && !some->empty()) assets("assets", *some);
  }

  void inspect(const release& op) { field("of", id_fault(op.of, max_source_bytes)); }
  void inspect(const holds& op) { page(op.limit, "after", op.after); }

  void inspect(const purchase& op) {
    item_list(op.items);
    field("offer", catalog_id_fault(op.offer));
    count("quantity", op.quantity);
    if (op.expected_price && !op.expected_price->empty())
      assets("expected_price", *op.expected_price, sign::not_negative);
  }

  void inspect(const reward& op) {
    field("reward", catalog_id_fault(op.reward));
    if (!op.source.empty()) field("source", id_fault(op.source, max_source_bytes));
    count("quantity", op.quantity);
    money(op.payment);
  }

  void inspect(const transfer& op) {
    require(!op.moves.empty() && op.moves.size() <= max_moves, "moves must hold 1 to 16 moves");
    bool takes_part = false;
    for (const auto& move : op.moves) {
      field("from", id_fault(move.from, max_id_bytes));
      field("to", id_fault(move.to, max_id_bytes));
      require(move.from != move.to, "a move's from and to must differ");
      goods(move);
      takes_part = takes_part || move.from == request_.account || move.to == request_.account;
    }
    require(op.moves.size() == 1 || count_assets(request_) <= max_assets, "moves name more than 64 assets");
    require(takes_part, "account must be the from or the to of a move");
  }

  void inspect(const batch& op) {
    require(!op.steps.empty() && op.steps.size() <= max_steps, "steps must hold 1 to 128 steps");
    // First, so that a fault in what the steps inherit isn't laid to a step.
    check_address();
    check_notes();
    for (std::size_t number = 0; number < op.steps.size() && !first_; ++number) {
      const auto step = as_step_of(request_, op.steps[number]);
      if (const auto found = inspection{step, role::step}.run()) first_ = in_step(number, *found);
      if (op.steps[number].dry_run)
        first_ = in_step(number, "dry_run goes on the batch, and covers every step");
    }
    if (first_) return;
    const auto is_condition = [](const request& step) { return summary_of(step).kind == op_kind::condition; };
    require(!std::ranges::all_of(op.steps, is_condition), "a batch of checks alone changes nothing");
    require(count_accounts(op) <= max_batch_accounts, "steps name more than 64 accounts");
    require(count_assets(request_) <= max_assets, "steps name more than 64 assets");
  }

  /// Those of the steps. The batch's own may be another.
  [[nodiscard]] std::size_t count_accounts(const batch& op) const {
    const bool takes_part = std::ranges::any_of(op.steps, [this](const request& step) {
      return step.account.empty() || std::ranges::count(accounts_of(step), request_.account) != 0;
    });
    return other_parties(request_).size() + (takes_part ? 1 : 0);
  }

  void inspect(const check& op) {
    const bool names_goods = !op.assets.empty() || !op.items.empty();
    require(names_goods || request_.expected_version, "check needs assets, items or an expected_version");
    if (names_goods) goods(op);
  }

  void inspect(const history& op) {
    page(op.limit, "before", op.before);
    if (!op.asset.empty()) field("asset", catalog_id_fault(op.asset));
    require(std::ssize(op.ops) <= std::ranges::count(op_summaries, true, &op_summary::has_caller),
            "ops names more ops than there are");
    for (const auto& name : op.ops) {
      if (!op_named(name)) field("ops:", fmt::format("there is no op {}", in_quotes(name)));
    }
    for (const auto& time : {op.since, op.until}) {
      require(!time || (*time >= start_of_time && *time < end_of_time),
              "since and until must be in the years 0 to 9999");
    }
    require(!op.since || !op.until || op.since <= op.until, "since is later than until");
    require(!op.by_staff || op == history{.by_staff = true}, "by_staff takes no other field");
    require(op.after_version.value_or(0) >= 0, "after_version must not be negative");
  }

  void inspect(const items& op) {
    if (!op.asset.empty()) field("asset", catalog_id_fault(op.asset));
    page(op.limit, "after", op.after);
  }

  void inspect(const lookup& op) {
    require(!op.receipt || (request_.account.empty() && op.item.empty()), "receipt goes with a source alone");
    if (!op.transaction.empty()) {
      require(request_.key.empty() && op == lookup{.transaction = op.transaction},
              "a lookup of a transaction takes only its account");
      field("account", id_fault(request_.account, max_id_bytes));
      return field("transaction", id_fault(op.transaction, max_source_bytes));
    }
    if (!op.item.empty()) {
      require(request_.account.empty() && request_.key.empty() && op.reward.empty() && op.source.empty(),
              "a lookup of an item takes no account, key, reward or source");
      one_item("item", op.item, {});
      return page(op.limit, "after", op.after);
    }
    require(op.limit == lookup{}.limit && !op.after, "only a lookup of an item takes limit and after");
    require(op.reward.empty() || !request_.account.empty(),
            "account is missing, which a lookup of a reward needs");
    const bool by_key = !request_.key.empty() && op.reward.empty() && op.source.empty();
    const bool by_reward = request_.key.empty() && !op.reward.empty();
    const bool by_source = request_.key.empty() && request_.account.empty() && op.reward.empty();
    require(by_key || by_reward || (by_source && !op.source.empty()),
            "lookup takes an account and a key or a transaction; an account, a reward and its source; or a "
            "source or an item alone");
    if (!by_source) field("account", id_fault(request_.account, max_id_bytes));
    if (by_key) field("key", id_fault(request_.key, max_key_bytes));
    if (by_reward) field("reward", catalog_id_fault(op.reward));
    if (by_source || !op.source.empty()) field("source", id_fault(op.source, max_source_bytes));
  }

  const request& request_;
  role role_;
  fault first_;
};

}  // namespace

fault id_fault(std::string_view id, std::size_t max_bytes) {
  if (id.empty()) return "is missing";
  if (id.front() == ' ' || id.back() == ' ') return "starts or ends with a space";
  return text_fault(id, max_bytes, controls::barred);
}

fault catalog_id_fault(std::string_view id) {
  if (id.find('#') != std::string_view::npos) return "holds a #, which is reserved";
  return id_fault(id, max_id_bytes);
}

fault data_fault(std::string_view data) {
  return text_fault(data, max_data_bytes, controls::allowed);
}

fault form_fault(const request& subject) {
  return inspection{subject, role::whole}.run();
}

std::string in_step(std::size_t number, std::string_view message) {
  return fmt::format("step {}: {}", number, message);
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t shown = 2 * max_key_bytes;
  return fmt::format("{:?}{}", text.substr(0, shown), text.size() > shown ? "..." : "");
}

}  // namespace bursar::economy
