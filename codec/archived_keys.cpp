#include "codec/archived_keys.hpp"

#include "codec/msgpack_output.hpp"
#include "codec/stored.hpp"
#include "codec/writer.hpp"

namespace bursar::codec {
namespace {

/// Adds what `economy::repeats` compares, but for the name of the key's `owner`, which an import may change.
void add_compared(const request& asked, const std::string& owner, std::string& order,
                  std::string& operators) {
  order += encode_id(asked.account == owner ? "" : asked.account);
  const auto steps = economy::steps_in(asked);
  request bare{.op = steps.empty() ? asked.op : operation{batch{}},
               .expected_version = asked.expected_version,
               .force = asked.force};
  if (auto* op = std::get_if<capture>(&bare.op)) op->spend = false;
  order += write_fields<msgpack_output>([&](auto& v) { describe_order(v, std::as_const(bare)); });
  if (!asked.operator_name.empty() && !asked.operator_is_implied) operators += encode_id(asked.operator_name);
  for (const auto& step : steps) add_compared(economy::as_step_of(asked, step), owner, order, operators);
}

}  // namespace

std::string archived_key_name(std::string_view account, std::string_view stored_key) {
  constexpr std::size_t digest_bytes = 12;
  return crc_32(std::array{account}) +
         digest(fmt::format("{}\n{}", account, stored_key)).substr(0, digest_bytes);
}

economy::fingerprint fingerprint_of(const request& asked) {
  using economy::fingerprint;
  std::string order;
  std::string operators;
  add_compared(asked, asked.account, order, operators);
  return {digest(order).substr(0, fingerprint::order_bytes),
          operators.empty() ? "" : digest(operators).substr(0, fingerprint::operators_bytes)};
}

economy::archived_key archived_key_of(const economy::entry& first) {
  // Any claim of the same source repeats a reward.
  return {
      economy::is_any_of<reward>(*first.request) ? economy::fingerprint{} : fingerprint_of(*first.request),
      first.remarks.refusal ? first.remarks.refusal->error : error_code::none};
}

}  // namespace bursar::codec
