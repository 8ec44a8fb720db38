// The driver for MariaDB Connector/C.
#include <cstdlib>
#include <span>

#include <mariadb/mysql.h>

#include "persistence/mysql/driver.hpp"

namespace bursar::persistence::mysql {
namespace {

class row final : public fields {
 public:
  row(MYSQL_RES& rows, MYSQL_ROW values)
      : values_(values, mysql_num_fields(&rows)), sizes_(mysql_fetch_lengths(&rows), values_.size()) {}

  std::string text() override { return std::string{next()}; }
  // The library ends each value with a zero byte.
  std::int64_t number() override { return std::strtoll(next().data(), nullptr, 10); }

 private:
  std::string_view next() {
    if (column_ == values_.size()) throw server_error{0, "a row has too few columns"};
    const auto at = column_++;
    return values_[at] != nullptr ? std::string_view{values_[at], sizes_[at]} : "";
  }

  std::span<char*> values_;
  std::span<unsigned long> sizes_;
  std::size_t column_ = 0;
};

class connector_c final : public driver {
 public:
  connector_c(const server_address& address, std::size_t host, const link_tls& tls, link_timeouts limits) {
    if (!link_) throw std::bad_alloc{};
    const bool is_local = !address.socket.empty();
    // Otherwise `localhost` would mean the library's default socket.
    const unsigned protocol = is_local ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    const unsigned off = 0;
    set(MYSQL_OPT_PROTOCOL, &protocol);
    set(MYSQL_OPT_LOCAL_INFILE, &off);
    set(MYSQL_SET_CHARSET_NAME, "utf8mb4");
    set(MYSQL_OPT_CONNECT_TIMEOUT, &limits.connect_seconds);
    set(MYSQL_OPT_READ_TIMEOUT, &limits.transfer_seconds);
    set(MYSQL_OPT_WRITE_TIMEOUT, &limits.transfer_seconds);
    const auto verifies = static_cast<my_bool>(!tls.ca.empty() && tls.fingerprint.empty());
    set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    if (!tls.ca.empty()) set(MYSQL_OPT_SSL_CA, tls.ca.c_str());
    if (!tls.fingerprint.empty()) set(MARIADB_OPT_TLS_PEER_FP, tls.fingerprint.c_str());
    if (!tls.key.empty()) {
      set(MYSQL_OPT_SSL_CERT, tls.certificate.c_str());
      set(MYSQL_OPT_SSL_KEY, tls.key.c_str());
    }
    const auto& [name, port] = address.hosts.at(host);
    check(mysql_real_connect(link_.get(), is_local ? nullptr : name.c_str(), address.user.c_str(),
                             address.password.c_str(), nullptr, port,
                             is_local ? address.socket.c_str() : nullptr,
                             CLIENT_MULTI_STATEMENTS) != nullptr);
  }

  bool execute(const std::string& statements) override {
    check(mysql_real_query(link_.get(), statements.data(), statements.size()) == 0);
    return has_rows();
  }

  bool next_result() override {
    // Negative past the last result.
    const int outcome = mysql_next_result(link_.get());
    check(outcome <= 0);
    return outcome == 0 && has_rows();
  }

  void read_rows(const row_reader& read) override {
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> rows{mysql_store_result(link_.get()),
                                                                        mysql_free_result};
    check(rows != nullptr);
    while (auto* values = mysql_fetch_row(rows.get())) {
      row next{*rows, values};
      read(next);
    }
  }

 private:
  bool has_rows() { return mysql_field_count(link_.get()) != 0; }

  void set(mysql_option option, const void* value) { check(mysql_options(link_.get(), option, value) == 0); }

  void check(bool has_worked) {
    if (!has_worked) throw server_error{static_cast<int>(mysql_errno(link_.get())), mysql_error(link_.get())};
  }

  // The first call sets the library up, once among all threads.
  std::unique_ptr<MYSQL, decltype(&mysql_close)> link_{mysql_init(nullptr), mysql_close};
};

}  // namespace

std::unique_ptr<driver> connect(const server_address& address, std::size_t host, const link_tls& tls,
                                link_timeouts limits) {
  return std::make_unique<connector_c>(address, host, tls, limits);
}

}  // namespace bursar::persistence::mysql
