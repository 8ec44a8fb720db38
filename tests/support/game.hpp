#pragma once

#include <algorithm>
#include <atomic>

#include <gtest/gtest.h>

#include <bursar/engine.hpp>

namespace bursar {

void PrintTo(error_code, std::ostream*);
void PrintTo(status, std::ostream*);

}  // namespace bursar

namespace bursar::test {

/// config/catalog.toml.
std::string sample_catalog();

/// tests/catalog.toml.
std::string plain_catalog();

/// The plain catalog with one piece of its text replaced.
std::string plain_catalog_with(std::string_view old_text, std::string_view new_text);

/// Why a catalog file "c.toml" is rejected, or "none".
std::string fault_in_catalog(const std::string& toml);

timestamp at(std::string_view rfc_3339);

/// A result as JSON, without whether it was replayed.
std::string outcome_of(result);

/// An engine on a new database with the plain catalog, and a clock that the test moves.
class Game : public testing::Test {
 protected:
  explicit Game(std::string_view catalog = plain_catalog());
  ~Game() override;

  /// Replaces the engine with one on a new database.
  void reopen(const std::function<void(settings&)>& change, std::string_view catalog = plain_catalog());

  /// The same, with the usual settings.
  void open(std::string_view catalog);
  /// Moves the clock.
  void wait(std::chrono::milliseconds time) { now = now.load() + time; }

  std::string new_key();
  /// With a new key if the op needs one, and an operator and a reason if it needs those.
  request make(const std::string& account, operation);
  /// The same with `force`.
  request forced(const std::string& account, operation);
  result send(const request&);
  result send(const std::string& account, operation);
  /// Submits them all before waiting for any.
  std::vector<result> send_all(const std::vector<request>&);

  result give(const std::string& account, const amounts&);
  result buy(const std::string& account, const std::string& offer, amount quantity = 1);
  amounts holdings(const std::string& account);
  /// Grants a blade.
  item forge(const std::string& account, std::string data = {}, bool bound = false);
  /// From every page.
  std::vector<item> items_of(const std::string& account, items first_page = {});

  std::atomic<timestamp> now = at("2026-12-25T09:00:00Z");
  std::unique_ptr<engine> economy;

 private:
  int keys_ = 0;
};

std::ptrdiff_t count(const std::vector<result>&, error_code);

}  // namespace bursar::test
