#include "economy/draws/dice.hpp"

#include <memory>

#include <boost/endian/conversion.hpp>
#include <fmt/compile.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "economy/ensure.hpp"

namespace bursar::economy {
namespace {

/// Setting one up costs several times what a block does, so each thread keeps one, with its last key.
class keyed_hash {
 public:
  void compute(const std::string& key, const std::string& text, std::array<unsigned char, 32>& block) {
    const auto bytes = [](const std::string& of) {
      return reinterpret_cast<const unsigned char*>(of.data());
    };
    std::string digest = "SHA256";
    const std::array options{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                             OSSL_PARAM_construct_end()};
    const bool is_new = key != key_;
    std::size_t size = 0;
    ensure(context_ != nullptr &&
               EVP_MAC_init(context_.get(), is_new ? bytes(key) : nullptr, is_new ? key.size() : 0,
                            is_new ? options.data() : nullptr) == 1 &&
               EVP_MAC_update(context_.get(), bytes(text), text.size()) == 1 &&
               EVP_MAC_final(context_.get(), block.data(), &size, block.size()) == 1,
           "OpenSSL gives no HMAC");
    if (is_new) key_ = key;
  }

 private:
  std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> kind_{EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                          EVP_MAC_free};
  std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> context_{
      kind_ ? EVP_MAC_CTX_new(kind_.get()) : nullptr, EVP_MAC_CTX_free};
  std::string key_;
};

}  // namespace

std::string keyed_digest(std::string_view key, std::string_view text) {
  std::array<unsigned char, 32> block{};
  keyed_hash{}.compute(std::string{key}, std::string{text}, block);
  return {block.begin(), block.end()};
}

dice::dice(const std::string& secret, std::string_view account, std::string_view table, amount earlier_draws)
    : secret_(secret),
      subject_(fmt::format(FMT_COMPILE("{}{}{}{}{}{}{}{}"), dice_version, '\0', account, '\0', table, '\0',
                           earlier_draws, '\0')) {}

amount dice::below(amount bound) {
  if (bound == 1) return 0;
  const auto size = static_cast<std::uint64_t>(bound);
  // The first 2^64 mod `size` numbers would favour the low results.
  auto number = next();
  while (number < -size % size) number = next();
  return static_cast<amount>(number % size);
}

std::uint64_t dice::next() {
  if (bytes_used_ == block_.size()) {
    thread_local keyed_hash hash;
    hash.compute(secret_, subject_ + std::to_string(blocks_++), block_);
    bytes_used_ = 0;
  }
  const auto number = boost::endian::load_big_u64(&block_.at(bytes_used_));
  bytes_used_ += sizeof number;
  return number;
}

}  // namespace bursar::economy
