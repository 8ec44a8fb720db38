#include "tests/support/game.hpp"

#include "codec/catalog_file.hpp"
#include "codec/time.hpp"
#include "economy/request/requests.hpp"
#include "tests/support/process.hpp"
#include "tests/support/server.hpp"

namespace bursar {

void PrintTo(error_code code, std::ostream* out) {
  *out << to_string(code);
}

void PrintTo(status kind, std::ostream* out) {
  *out << to_string(kind);
}

}  // namespace bursar

namespace bursar::test {

std::string sample_catalog() {
  return contents_of(BURSAR_SOURCE_DIR "/config/catalog.toml");
}

std::string plain_catalog() {
  return contents_of(BURSAR_SOURCE_DIR "/tests/catalog.toml");
}

std::string plain_catalog_with(std::string_view old_text, std::string_view new_text) {
  auto toml = plain_catalog();
  return toml.replace(toml.find(old_text), old_text.size(), new_text);
}

std::string fault_in_catalog(const std::string& toml) try {
  codec::parse_catalog(toml, "c.toml");
  return "none";
} catch (const codec::decode_error& cause) {
  return cause.what();
}

timestamp at(std::string_view rfc_3339) {
  return codec::parse_time(rfc_3339).value();
}

std::string outcome_of(result reply) {
  reply.replayed = false;
  return to_json(reply);
}

Game::Game(std::string_view catalog) {
  open(catalog);
}

Game::~Game() = default;

void Game::reopen(const std::function<void(settings&)>& change, std::string_view catalog) {
  auto chosen = patient_settings();
  chosen.clock = [this] { return now.load(); };
  chosen.audit_interval = {};
  change(chosen);
  economy = std::make_unique<engine>(chosen);
  economy->publish_catalog(catalog);
}

void Game::open(std::string_view catalog) {
  reopen([](settings&) {}, catalog);
}

std::string Game::new_key() {
  return "key-" + std::to_string(++keys_);
}

request Game::make(const std::string& account, operation op) {
  request made{.account = account, .op = std::move(op)};
  if (economy::summary_of(made).kind == economy::op_kind::keyed_write) made.key = new_key();
  if (economy::summary_of(made).needs_operator) {
    made.operator_name = "support";
    made.reason = "ticket 7";
  }
  return made;
}

request Game::forced(const std::string& account, operation op) {
  auto made = make(account, std::move(op));
  made.operator_name = "support";
  made.reason = "ticket 7";
  made.force = true;
  return made;
}

result Game::send(const request& asked) {
  return economy->submit(asked).get();
}

result Game::send(const std::string& account, operation op) {
  return send(make(account, std::move(op)));
}

std::vector<result> Game::send_all(const std::vector<request>& requests) {
  std::vector<std::future<result>> futures;
  futures.reserve(requests.size());
  for (const auto& each : requests) futures.push_back(economy->submit(each));
  std::vector<result> results;
  results.reserve(requests.size());
  for (auto& future : futures) results.push_back(future.get());
  return results;
}

result Game::give(const std::string& account, const amounts& assets) {
  auto reply = send(account, grant{assets});
  EXPECT_TRUE(reply.ok()) << reply.message;
  return reply;
}

result Game::buy(const std::string& account, const std::string& offer, amount quantity) {
  return send(account, purchase{offer, quantity});
}

amounts Game::holdings(const std::string& account) {
  auto reply = send(account, balance{});
  EXPECT_TRUE(reply.ok()) << reply.message;
  return reply.balances;
}

item Game::forge(const std::string& account, std::string data, bool bound) {
  return send(account, grant{.new_items = {{"blade", std::move(data), bound}}}).items.at(0);
}

std::vector<item> Game::items_of(const std::string& account, items first_page) {
  std::vector<item> all;
  for (auto page = std::move(first_page);;) {
    const auto reply = send(account, page);
    EXPECT_TRUE(reply.ok()) << reply.message;
    all.insert(all.end(), reply.items.begin(), reply.items.end());
    page.after = reply.next;
    if (!reply.next) return all;
  }
}

std::ptrdiff_t count(const std::vector<result>& results, error_code code) {
  return std::ranges::count(results, code, &result::error);
}

}  // namespace bursar::test
