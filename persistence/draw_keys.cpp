#include "persistence/draw_keys.hpp"

#include "economy/draws/dice.hpp"
#include "persistence/database.hpp"
#include "persistence/publishing.hpp"

namespace bursar::persistence {
namespace {

std::string fingerprint_name(std::int64_t number) {
  return fmt::format("draw_key:{}", number);
}

std::string proof_name(std::int64_t number) {
  return fmt::format("draw_proof:{}", number);
}

std::string fingerprint_of(const std::string& key) {
  return economy::keyed_digest(key, "fingerprint");
}

}  // namespace

std::string draw_key_of(const settings& chosen) {
  constexpr std::size_t min_bytes = 32;
  const auto* variable = std::getenv(draw_key_variable);
  std::string key = chosen.draw_key.empty() && variable != nullptr ? variable : chosen.draw_key;
  if (key.empty() || key.size() >= min_bytes) return key;
  throw settings_error{
      "the draw key, of BURSAR_DRAW_KEY or the setting draw_key, needs at least 32 bytes: make one with "
      "`openssl rand -hex 32`"};
}

draw_keys::draw_keys(store& db, std::string own_key)
    : own_key_(std::move(own_key)),
      secret_(db.read(query::secret{})),
      properties_(db.read(query::properties{})) {}

std::int64_t draw_keys::last_number() const {
  std::int64_t number = 0;
  while (properties_.contains(fingerprint_name(number + 1))) ++number;
  return number;
}

bool draw_keys::is_current(const std::string& key) const {
  const auto* kept = economy::find(properties_, fingerprint_name(last_number()));
  return kept != nullptr && !key.empty() && *kept == fingerprint_of(key);
}

economy::draw_secret draw_keys::current() const {
  return of(properties_.contains(property::in_memory) ? 0 : std::max<std::int64_t>(last_number(), 1));
}

economy::draw_secret draw_keys::of(std::int64_t number) const {
  const auto lacking = [&](std::string cause) { return economy::draw_secret{"", number, std::move(cause)}; };
  if (const auto* proof = economy::find(properties_, proof_name(number))) return {*proof, number};
  if (secret_.empty()) {
    return lacking(
        "the secret for draws is missing: restore the table draw_secret and start the engines again, or "
        "publish the catalog again for a new one");
  }
  if (number == 0) return {secret_};
  if (own_key_.empty())
    return lacking("draws need the database's draw key: give it in BURSAR_DRAW_KEY, or the setting draw_key");
  if (number > last_number())
    return lacking(
        "the database has no record of this draw key: run `bursar migrate` with it in BURSAR_DRAW_KEY, and "
        "start the engines again");
  if (number != last_number() || !is_current(own_key_)) {
    return lacking(
        "this draw key isn't the database's: give the right one in BURSAR_DRAW_KEY or the setting draw_key, "
        "or change it with `bursar replace-draw-key`");
  }
  return {economy::keyed_digest(own_key_, secret_ + std::to_string(number)), number};
}

void adopt_draw_key(store& db, const std::string& key) {
  if (key.empty()) return;
  {
    const unit_of_work transaction{db, isolation::latest};
    if (const auto server = db.read(query::survey{}); server.read_only || server.risk) return;
  }
  add_property(db, fingerprint_name(1), fingerprint_of(key));
}

void replace_draw_key(store& db, const std::string& next, const std::optional<std::string>& earlier) {
  const unit_of_work transaction{db, isolation::latest};
  const draw_keys known{db, earlier.value_or("")};
  if (known.is_current(next)) return;
  const auto number = known.last_number();
  if (number != 0 && earlier && !known.is_current(*earlier))
    throw error{"the old draw key isn't the database's"};
  if (number != 0) db.apply(change::insert_property{proof_name(number), known.of(number).bytes});
  db.apply(change::insert_property{fingerprint_name(number + 1), fingerprint_of(next)});
  publish_again(db);
  db.make_durable();
}

}  // namespace bursar::persistence
