#include "persistence/background/relay.hpp"

#include <fmt/format.h>

namespace bursar::persistence {
namespace {

std::vector<codec::position> positions_in(const outbox_row& row) {
  try {
    return codec::decode_positions(row.positions);
  } catch (const codec::decode_error& cause) {
    throw codec::decode_error{
        fmt::format("outbox row {} can't be decoded: {}. To go on without its {} events, run "
                    "DELETE FROM outbox WHERE id = {}",
                    row.id, cause.what(), row.events, row.id)};
  }
}

}  // namespace

relay::relay(environment& shared, event_sink sink, stall_test is_stalled)
    : shared_(shared),
      sink_(std::move(sink)),
      is_stalled_(std::move(is_stalled)),
      db_(shared.connect()),
      lease_("relay", lease_term, shared) {}

relay::progress relay::step() {
  if (!lease_.keep(*db_)) return progress::another_holds_the_lease;
  std::vector<std::int64_t> ids;
  auto events = read_events(ids);
  if (ids.empty()) return progress::nothing_pending;
  auto taken_before = std::exchange(taken_, {});
  std::erase_if(events,
                [&](const event& each) { return taken_.insert(taken_before.extract(each.id)).inserted; });
  if (!events.empty()) offer(events);
  if (lease_.fenced(*db_, [&] { db_->delete_outbox(ids); })) {
    taken_.clear();
  } else {
    shared_.log.write(log_level::warning, "relay",
                      "the relay lost its lease, so another may deliver its last events again");
  }
  return progress::delivered;
}

void relay::offer(const std::vector<event>& events) {
  std::promise<void> returned;
  auto renewals = std::async(std::launch::async, &relay::keep_lease_until, this, returned.get_future());
  {
    const auto ends_renewals = std::move(returned);
    sink_(events);
  }
  for (const auto& each : events) taken_.insert(each.id);
  shared_.instruments.events_delivered.Increment(static_cast<double>(events.size()));
  // If the connection was lost, this throws. After a failover, the same ids may belong to other events.
  renewals.get();
}

void relay::keep_lease_until(const std::future<void>& sink_returned) {
  constexpr std::chrono::seconds period{1};
  for (auto running_for = period; sink_returned.wait_for(period) == std::future_status::timeout;
       running_for += period) {
    if (is_stalled_(running_for)) {
      shared_.log.write(log_level::warning, "relay",
                        "the events aren't being taken, so the relay gives up its lease");
      return resign();
    }
    lease_.keep(*db_);
  }
}

void relay::resign() {
  lease_.release(*db_);
}

std::vector<event> relay::read_events(std::vector<std::int64_t>& ids) {
  std::vector<codec::position> positions;
  std::map<codec::position, codec::row> rows;
  {
    const unit_of_work transaction{*db_, isolation::latest};
    for (const auto& row : db_->read_outbox(0, rows_to_read_)) {
      auto more = positions_in(row);
      if (!ids.empty() && positions.size() + more.size() > max_events) break;
      positions.insert(positions.end(), std::make_move_iterator(more.begin()),
                       std::make_move_iterator(more.end()));
      ids.push_back(row.id);
    }
    for (auto& row : db_->read_rows(positions).get()) rows[{row.account, row.sequence}] = std::move(row);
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
