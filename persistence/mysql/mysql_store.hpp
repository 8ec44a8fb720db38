#pragma once

#include "persistence/mysql/server_state.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence::mysql {

class mysql_store final : public store {
 public:
  mysql_store(server_address address, timeouts limits) : server_(std::move(address), limits) {}

  void begin(isolation) override;
  void make_durable() override;
  void end() noexcept override { server_.undo(); }
  acknowledgement acknowledge() override { return server_.acknowledge(); }
  void expect_end() override { server_.queue_undo(); }
  void answer(const any_query&) override;
  void write_all(list_of<change_set>) override;

 private:
  /// By its function `queue` in sql/.
  template <class Query>
  later<typename Query::answer> send(const Query&);
  /// These also check the server.
  later<survey> send(const query::survey&);
  later<lease_row> send(const query::lock_lease&);

  /// Its answer is also kept for `make_durable`. It takes that of a write just before, if there is one.
  later<server_state> ask_state();
  /// Throws unless the server is fit for this release's writes.
  void require_fit(const server_state&);

  connection server_;
  /// The session may have the longer idle limit.
  bool is_patient_ = false;
  /// As this unit of work last found it.
  std::optional<server_state> state_;
  /// What went with the count of a write's rows.
  std::optional<later<server_state>> state_after_write_;
  /// As last found. While it isn't, a write with a wrong clock is sent back, and the question is asked in
  /// full.
  bool is_rehearsal_ = false;
};

property_map read_properties(connection&);

}  // namespace bursar::persistence::mysql
