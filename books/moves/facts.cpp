#include "books/moves/facts.hpp"

#include "persistence/jobs/reading.hpp"
#include "persistence/sifting.hpp"

namespace bursar::books {
namespace {

void add_states(store& db, list_of<std::string> ids, std::map<std::string, economy::account_state>& states) {
  auto saved = db.ask(query::by_owner<balance_row>{ids});
  auto set = db.ask(query::by_owner<mark_row>{ids});
  account_rows rows{db, ids};
  std::map<std::string, std::pair<std::vector<balance_row>, std::vector<mark_row>>> tables;
  for (auto& row : saved.get()) tables[row.account].first.push_back(std::move(row));
  for (auto& row : set.get()) tables[row.account].second.push_back(std::move(row));
  for (const auto* id : ids)
    states[*id] = to_state(rows.of(*id), tables[*id].first, tables[*id].second).state;
}

/// Gives those that have no answer an empty one, and returns them.
template <class Question>
std::vector<Question> unanswered(const std::vector<Question>& asked,
                                 std::map<Question, economy::facts::found>& known) {
  std::vector<Question> open;
  std::ranges::copy_if(asked, std::back_inserter(open),
                       [&](const Question& each) { return known.try_emplace(each).second; });
  return open;
}

/// False if it had all the answers.
bool add_answers(store& db, const economy::questions& asked, economy::facts& known) {
  const auto claims = unanswered(asked.claims, known.claims);
  const auto keys = unanswered(asked.keys, known.keys);
  auto places = asked.rows;
  std::vector<std::string> digests;
  std::ranges::transform(claims, std::back_inserter(digests), codec::digest);
  const auto made = stored_claims(db, digests);
  for (const auto& [name, place] : made) places.push_back(place);
  places = unanswered(places, known.rows);
  const auto to_fact = [](const codec::row& row) {
    return std::make_shared<const economy::entry>(decode_for_report(row));
  };
  for_each_row(db, places, [&](const codec::row& row) {
    known.rows[{row.account, row.sequence}] = to_fact(row);
  });
  for (auto name = digests.begin(); const auto& claim : claims) {
    if (const auto* place = economy::find(made, *name++)) known.claims[claim] = known.rows.at(*place);
  }
  std::vector<account_key> stored_keys;
  stored_keys.reserve(keys.size());
  for (const auto& [account, key] : keys) stored_keys.push_back({account, codec::stored_key(key)});
  for_each_whole(db, db.read(query::keys{stored_keys}), [&](const codec::row& row) {
    auto found = to_fact(row);
    known.keys[{row.account, unique_key(*found)}] = found;
  });
  return !claims.empty() || !keys.empty() || !places.empty();
}

}  // namespace

std::map<std::string, economy::account_state> read_states(store& db, std::span<const std::string> accounts) {
  std::map<std::string, economy::account_state> states;
  std::vector<const std::string*> ids;
  for (const auto& id : accounts) ids.push_back(&id);
  add_states(db, std::exchange(ids, {}), states);
  for (const auto& [id, state] : states) {
    for (const auto& [name, value] : state.marks) {
      if (name.kind == economy::marks::merged::kind && !states.contains(name.name)) ids.push_back(&name.name);
    }
  }
  add_states(db, ids, states);
  return states;
}

void with_facts(store& db, const std::map<std::string, economy::account_state>& states,
                const std::function<void(economy::draft&)>& work) {
  const auto committed = [&](const std::string& account) { return economy::find(states, account); };
  const std::function<std::uint64_t()> writes_nothing;
  economy::facts known;
  for (bool has_more = true; has_more;) {
    economy::draft books{{committed, known, writes_nothing}};
    work(books);
    has_more = add_answers(db, books.asked(), known);
  }
}

}  // namespace bursar::books
