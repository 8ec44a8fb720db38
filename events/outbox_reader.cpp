#include "events/outbox_reader.hpp"

#include <fmt/format.h>

namespace bursar::events {
namespace {

std::vector<codec::position> positions_in(const persistence::outbox_row& row) {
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

outbox_reader::page outbox_reader::read_after(persistence::store& db, std::int64_t id,
                                              const std::set<std::int64_t>& passed_over) {
  page found;
  std::vector<codec::position> positions;
  std::map<codec::position, codec::row> rows;
  {
    const persistence::unit_of_work transaction{db, persistence::isolation::latest};
    for (const auto& row : db.read(persistence::query::outbox{id, rows_to_read_})) {
      auto more = passed_over.contains(row.id) ? std::vector<codec::position>{} : positions_in(row);
      if (!found.ids.empty() && positions.size() + more.size() > max_events) break;
      std::ranges::move(more, std::back_inserter(positions));
      found.ids.push_back(row.id);
    }
    for (auto& row : db.read(persistence::query::rows{positions}))
      rows[{row.account, row.sequence}] = std::move(row);
  }
  rows_to_read_ = std::min(2 * found.ids.size() + 8, max_events);

  found.events.reserve(positions.size());
  for (const auto& position : positions) {
    if (const auto* row = economy::find(rows, position)) {
      found.events.push_back(
          {row->transaction + ":" + row->account, economy::to_transaction(codec::decode(*row))});
    } else {
      log_.write(log_level::error, "relay",
                 fmt::format("row {} of account {} is missing, so it has no event; run an audit",
                             position.sequence, economy::in_quotes(position.account)));
    }
  }
  return found;
}

}  // namespace bursar::events
