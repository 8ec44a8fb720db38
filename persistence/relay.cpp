#include "persistence/relay.hpp"

#include <future>

#include <fmt/format.h>

namespace bursar::persistence {

relay::relay(surroundings& shared, event_sink sink)
    : shared_(shared), sink_(std::move(sink)), db_(shared.connect()), lease_("relay", lease_term, shared) {}

relay::progress relay::step() {
  if (!lease_.keep(*db_)) return progress::another_holds_the_lease;
  std::vector<std::int64_t> ids;
  const auto events = read_events(ids);
  if (ids.empty()) return progress::nothing_pending;
  if (!events.empty()) offer(events);
  if (!lease_.fenced(*db_, [&] { db_->delete_outbox(ids); })) {
    shared_.log.write(log_level::warning, "relay",
                      "the relay lost its lease, so its last events will come again");
  }
  return progress::delivered;
}

void relay::offer(const std::vector<event>& events) {
  // A sink may take longer than the lease lasts, and two consumers would then undo each other for ever.
  std::promise<void> returned;
  auto renewals = std::async(std::launch::async, [this, sink_returned = returned.get_future()] {
    while (sink_returned.wait_for(std::chrono::seconds{1}) == std::future_status::timeout) lease_.keep(*db_);
  });
  {
    const auto ends_renewals = std::move(returned);
    sink_(events);
  }
  shared_.instruments.events_delivered.Increment(static_cast<double>(events.size()));
  // If the connection was lost, this throws. After a failover, the same ids may belong to other events.
  renewals.get();
}

void relay::resign() {
  lease_.release(*db_);
}

std::vector<event> relay::read_events(std::vector<std::int64_t>& ids) {
  std::vector<codec::position> positions;
  std::map<codec::position, codec::row> rows;
  {
    const unit_of_work transaction{*db_, isolation::latest};
    for (const auto& row : db_->read_outbox(rows_to_read_)) {
      auto more = codec::decode_positions(row.positions);
      if (!ids.empty() && positions.size() + more.size() > max_events) break;
      positions.insert(positions.end(), std::make_move_iterator(more.begin()),
                       std::make_move_iterator(more.end()));
      ids.push_back(row.id);
    }
    for (auto& row : db_->read_rows(positions)) rows[{row.account, row.sequence}] = std::move(row);
  }
  rows_to_read_ = std::min(2 * ids.size() + 8, max_events);

  std::vector<event> events;
  events.reserve(positions.size());
  for (const auto& position : positions) {
    if (const auto* row = economy::find(rows, position)) {
      events.push_back({row->transaction + ":" + row->account, economy::to_transaction(codec::decode(*row))});
    } else {
      shared_.log.write(log_level::error, "relay",
                        fmt::format("row {} of account {} is missing, so it has no event; run an audit",
                                    position.sequence, economy::quoted(position.account)));
    }
  }
  return events;
}

}  // namespace bursar::persistence
