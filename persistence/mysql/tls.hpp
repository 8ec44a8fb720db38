#pragma once

#include "persistence/mysql/driver.hpp"

namespace bursar::persistence::mysql {

/// How to secure a link to this host. Throws `store_error`.
///
/// Told to accept any name, Connector/C also accepts a server without TLS, and in 3.4 any authority. So for
/// `tls_mode::any_name` this checks the certificate itself, on a connection that never logs in, and has the
/// driver accept no other.
link_tls tls_for(const server_address&, std::size_t host, link_timeouts);

/// After a failure of TLS, since the server may have a new certificate.
void forget_certificate(const server_address&, std::size_t host);

/// For the end of a message about a failure of TLS.
std::string advice_on_tls(const server_address&);

}  // namespace bursar::persistence::mysql
