#include "codec/stored.hpp"

#include <boost/crc.hpp>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "codec/json_output.hpp"
#include "codec/msgpack_output.hpp"
#include "codec/reader.hpp"
#include "codec/writer.hpp"
#include "economy/ensure.hpp"

namespace bursar::codec {
namespace {

constexpr char claim_prefix = '\x01';
constexpr std::size_t checksum_bytes = 4;

/// What goes in the column `notes`, and in no other, so that it can be erased.
struct free_text {
  std::string operator_name{};
  std::string reason{};
  std::map<std::string, std::string> metadata{};
  std::vector<free_text> steps;
  bool operator_is_implied = false;
  bool operator_is_a_game = false;
};

void describe(auto& v, like<free_text> auto& x) {
  describe_notes(v, x);
  v.optional("steps", x.steps);
  v.optional("implied", x.operator_is_implied);
  v.optional("game", x.operator_is_a_game);
}

bool has_free_text(const request& r) {
  return !r.operator_name.empty() || !r.reason.empty() || !r.metadata.empty() ||
         std::ranges::any_of(economy::steps_in(r), has_free_text);
}

free_text take_free_text(request& from) {
  free_text taken{std::exchange(from.operator_name, {}),
                  std::exchange(from.reason, {}),
                  std::exchange(from.metadata, {}),
                  {},
                  from.operator_is_implied,
                  from.operator_is_a_game};
  if (!has_free_text(from)) return taken;
  for (auto& step : economy::steps_in(from)) taken.steps.push_back(take_free_text(step));
  return taken;
}

void put_back(free_text text, request& into) {
  into.operator_name = std::move(text.operator_name);
  into.operator_is_implied = text.operator_is_implied;
  into.operator_is_a_game = text.operator_is_a_game;
  into.reason = std::move(text.reason);
  into.metadata = std::move(text.metadata);
  const auto steps = economy::steps_in(into);
  for (std::size_t step = 0; step < std::min(steps.size(), text.steps.size()); ++step)
    put_back(std::move(text.steps[step]), steps[step]);
}

request decode_request(const row& stored, msgpack::zone& zone) {
  request decoded;
  reader{}.object(parse_msgpack(stored.request, zone), [&](auto& v) {
    describe_address(v, decoded);
    describe_order(v, decoded);
  });
  if (decoded.account.empty()) {
    decoded.account = stored.account;
    if (!stored.key.starts_with(claim_prefix)) decoded.key = stored.key;
  }
  // Operators may erase or edit this column.
  if (!stored.notes.empty()) {
    free_text text;
    reader{unknown_fields::ignored}.read(parse_json(stored.notes, zone), text);
    put_back(std::move(text), decoded);
  }
  return decoded;
}

void each_field(like<row> auto& x, const auto& visit) {
  std::apply(
      [&](auto&... field) { (visit(field), ...); },
      std::tie(x.account, x.sequence, x.transaction, x.version, x.key, x.time, x.catalog_version, x.request,
               x.lines, x.remarks, x.notes, x.records, x.batch, x.op, x.offer, x.reward, x.source));
}
constexpr std::size_t row_fields = 17;

auto copies_in(like<row> auto& x) {
  return std::tie(x.op, x.offer, x.reward, x.source);
}

auto copies_from(const request& r) {
  const auto [offer, reward, source] = economy::deal_names_of(r);
  return std::tuple{economy::op_name(r), offer, reward, source};
}

std::string checksum(const row& stored, std::string_view records) {
  return crc_32(std::to_array<std::string_view>({stored.request, stored.lines, stored.remarks, records}));
}

}  // namespace

std::string crc_32(std::span<const std::string_view> parts) {
  boost::crc_32_type crc;
  for (const auto part : parts) crc.process_bytes(part.data(), part.size());
  std::string bytes;
  for (auto sum = crc.checksum(); bytes.size() < checksum_bytes; sum >>= 8U) bytes += static_cast<char>(sum);
  return bytes;
}

std::string_view without_checksum(std::string_view bytes) {
  return bytes.substr(0, bytes.size() - std::min(bytes.size(), checksum_bytes));
}

void set_records(row& stored, std::string records) {
  stored.records = std::move(records);
  stored.records += checksum(stored, stored.records);
}

row encode(const economy::entry& entry) {
  const auto& cause = *entry.request;
  const bool own = cause.account == entry.account;
  row stored;
  stored.account = entry.account;
  stored.sequence = entry.sequence;
  stored.transaction = entry.transaction;
  stored.version = entry.version;
  stored.key = stored_key(economy::unique_key(entry));
  stored.time = entry.time;
  stored.catalog_version = entry.catalog_version;
  std::optional<request> bare;
  if (has_free_text(cause)) stored.notes = write<json_output>(take_free_text(bare.emplace(cause)));
  stored.request = write_fields<msgpack_output>([&](auto& v) {
    if (!own) describe_address(v, cause);
    describe_order(v, bare ? std::as_const(*bare) : cause);
  });
  if (entry.is_applied()) stored.lines = write<json_output>(entry.lines);
  static const economy::remarks none;
  if (entry.remarks != none) stored.remarks = write<msgpack_output>(entry.remarks);
  stored.batch = entry.remarks.batch && entry.batch.empty() ? entry.transaction : entry.batch;
  if (entry.records) set_records(stored, write<msgpack_output>(*entry.records));
  copies_in(stored) = copies_from(cause);
  return stored;
}

std::string encode_notes(request cause) {
  return has_free_text(cause) ? write<json_output>(take_free_text(cause)) : "";
}

bool is_intact(const row& stored) {
  return stored.records.empty() ||
         stored.records.ends_with(checksum(stored, without_checksum(stored.records)));
}

bool has_true_copies(const row& stored, const request& decoded) {
  return copies_in(stored) == copies_from(decoded);
}

economy::entry decode(const row& stored) {
  economy::ensure(stored.bytes_clipped == 0, "a clipped row is decoded");
  economy::entry entry{stored.account,
                       stored.sequence,
                       stored.transaction,
                       stored.version,
                       stored.time,
                       stored.catalog_version,
                       {},
                       {},
                       {}};
  entry.stored_bytes = stored.bytes();
  try {
    msgpack::zone zone{1000};
    entry.request = std::make_shared<const request>(decode_request(stored, zone));
    if (!stored.lines.empty()) reader{}.read(parse_json(stored.lines, zone), entry.lines);
    if (!stored.remarks.empty()) reader{}.read(parse_msgpack(stored.remarks, zone), entry.remarks);
    if (!stored.records.empty())
      reader{}.read(parse_msgpack(without_checksum(stored.records), zone), entry.records);
    if (stored.batch != stored.transaction) entry.batch = stored.batch;
    if (stored.kind() != entry.kind())
      throw decode_error{"it must have either ledger lines, a refusal or steps"};
  } catch (const decode_error& cause) {
    throw decode_error{"transaction row " + std::to_string(stored.sequence) + " of account " +
                       economy::in_quotes(stored.account) + " can't be decoded: " + cause.what()};
  }
  return entry;
}

std::string encode_id(const std::string& id) {
  return write<msgpack_output>(id);
}

std::string pack(const row& stored) {
  fmt::memory_buffer buffer;
  msgpack_output{buffer}.begin_array(row_fields);
  writer<msgpack_output> out{buffer};
  each_field(stored, [&](const auto& field) { out.write(field); });
  return fmt::to_string(buffer);
}

row unpack_row(std::string_view bytes) {
  msgpack::zone zone{1000};
  const auto list = parse_msgpack(bytes, zone);
  if (list.type != msgpack::type::ARRAY || list.via.array.size != row_fields)
    throw decode_error{"a packed row must be a list of its columns"};
  const auto* next = list.via.array.ptr;
  row stored;
  each_field(stored, [&](auto& field) { reader::read(*next++, field); });
  return stored;
}

std::string stored_key(std::string unique_key) {
  if (unique_key.starts_with(claim_prefix)) return claim_prefix + digest(unique_key);
  return unique_key;
}

std::string digest(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  // SHA256() would look it up each time, which takes longer than the hash.
  static const auto* const method = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  // Unchecked, a failure would give every token and every claim the same digest.
  if (method == nullptr || EVP_Digest(text.data(), text.size(), hash.data(), nullptr, method, nullptr) != 1)
    throw error{"OpenSSL gives no SHA-256: check its configuration"};
  return {hash.begin(), hash.end()};
}

std::string encode(const economy::mark& value) {
  return write<msgpack_output>(value);
}

economy::mark decode_mark(std::string_view kind, std::string_view bytes) {
  msgpack::zone zone{1000};
  auto value = economy::blank_mark(kind);
  reader{}.read(parse_msgpack(bytes, zone), value);
  return value;
}

std::string encode(std::span<const row* const> events) {
  fmt::memory_buffer bytes;
  msgpack_output out{bytes};
  out.begin_array(2 * events.size());
  for (const auto* event : events) {
    out.text(event->account);
    out.integer(event->sequence);
  }
  return fmt::to_string(bytes);
}

std::vector<position> decode_positions(std::string_view bytes) {
  msgpack::zone zone;
  const auto list = parse_msgpack(bytes, zone);
  if (list.type != msgpack::type::ARRAY || list.via.array.size % 2 != 0) {
    throw decode_error{"an outbox row must be a list of accounts and sequence numbers"};
  }
  std::vector<position> positions(list.via.array.size / 2);
  const auto* next = list.via.array.ptr;
  for (auto& [account, sequence] : positions) {
    reader::read(*next++, account);
    reader::read(*next++, sequence);
  }
  return positions;
}

}  // namespace bursar::codec
