// Events to Redis Streams. Link `bursar::redis`; the rest of Bursar needs no Redis.
#pragma once

#include <string_view>

#include <bursar/error.hpp>
#include <bursar/settings.hpp>

namespace bursar {

/// A sink for `settings::sink` that appends to `redis://[[user]:password@]host[:port]/stream[?db=N]`. Each
/// entry has the fields `id` and `event`, the event's JSON. It connects on first use. Throws
/// `settings_error`, also for a password beyond loopback unless the URL has `ssl-mode=DISABLED`.
event_sink redis_sink(std::string_view url);

}  // namespace bursar
