#pragma once

#include <array>
#include <string>
#include <string_view>

#include <bursar/request.hpp>

namespace bursar::economy {

/// Stored with each draw. Any change to `dice` or to `roll` needs a new one, and must keep the old ones for
/// the audit.
inline constexpr std::int64_t dice_version = 1;

/// HMAC-SHA-256.
std::string keyed_digest(std::string_view key, std::string_view text);

/// The random numbers of one draw from one table: the blocks of HMAC-SHA-256 under the secret, of
///   version NUL account NUL table NUL earlier draws NUL block
/// with the numbers in decimal and the blocks from 0. A block is four numbers of 64 bits, high byte first.
class dice {
 public:
  /// The secret must outlive it.
  dice(const std::string& secret, std::string_view account, std::string_view table, amount earlier_draws);

  /// From 0 to `bound` - 1, each as likely. A bound of 1 takes no number.
  amount below(amount bound);

 private:
  std::uint64_t next();

  const std::string& secret_;
  std::string subject_;
  std::int64_t blocks_ = 0;
  std::array<unsigned char, 32> block_{};
  std::size_t bytes_used_ = block_.size();
};

}  // namespace bursar::economy
