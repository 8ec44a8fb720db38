// Moves a player's gold and items from one economy to another, which share no transaction. Each step has a
// key, so after a crash at any point, running it again finishes the move. Note the move down before you
// begin.
//
// two_worlds FROM_DATABASE TO_DATABASE MOVE_ID ACCOUNT GOLD [ITEM...]
#include <iostream>
#include <span>

#include <bursar/engine.hpp>

namespace {

/// Throws unless it is `ok` or `refused`, which are final for its key.
bursar::result send(bursar::service& economy, const bursar::request& request) {
  auto result = economy.submit(request).get();
  if (!result.ok() && result.status != bursar::status::refused) throw bursar::error{result.message};
  return result;
}

void finish(bursar::service& economy, const bursar::request& request) {
  if (const auto result = send(economy, request); !result.ok()) throw bursar::error{result.message};
}

/// Returns why the goods stay where they were, or nothing if they have moved.
std::optional<std::string> move(bursar::service& from, bursar::service& to, const std::string& id,
                                const std::string& account, const bursar::hold& goods) {
  const auto step = [&](const std::string& name, bursar::operation op) {
    return bursar::request{.account = account,
                           .key = "move:" + id + ":" + name,
                           .op = std::move(op),
                           .reason = "move " + id,
                           .operator_name = "mover"};
  };
  // It must never lapse, or the goods could come back after they have arrived.
  const auto held = send(from, step("hold", goods));
  if (!held.ok()) return held.message;

  // An adjust is refused at a cap, where a grant may discard what doesn't fit.
  bursar::batch arrival{{{.op = bursar::adjust{goods.assets}}}};
  bursar::grant copy;
  for (const auto& item : held.items) copy.new_items.push_back({item.asset, item.data, item.bound});
  if (!held.items.empty()) arrival.steps.push_back({.op = copy});
  const auto granted = send(to, step("grant", arrival));
  if (!granted.ok()) {
    finish(from, step("release", bursar::release{held.transaction}));
    return granted.message;
  }

  // The goods have arrived, so a freeze since the hold mustn't keep them here too.
  auto leave = step("capture", bursar::capture{.of = held.transaction, .spend = true});
  leave.force = true;
  finish(from, leave);
  return std::nullopt;
}

int run(std::span<char*> words) {
  if (words.size() < 6)
    throw bursar::error{"usage: two_worlds FROM_DATABASE TO_DATABASE MOVE_ID ACCOUNT GOLD [ITEM...]"};
  bursar::hold goods{{{"gold", std::stoll(words[5])}}};
  for (const auto* item : words.subspan(6)) goods.items.push_back({item});
  bursar::engine from{{.database = words[1], .audit_interval = {}}};
  bursar::engine to{{.database = words[2], .audit_interval = {}}};
  const auto obstacle = move(from, to, words[3], words[4], goods);
  std::cout << (obstacle ? "not moved: " + *obstacle : "moved") << '\n';
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& cause) {
    std::cerr << cause.what() << '\n';
    return 1;
  }
}
