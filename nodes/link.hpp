#pragma once

#include <functional>

#include <bursar/nodes.hpp>

#include "codec/address.hpp"

namespace bursar::nodes {

/// A client's connection to one node. It keeps reconnecting. It has an actor system to itself, since CAF
/// makes one connection at a time, and a node that doesn't answer would delay the others.
class link {
 public:
  /// These are called on the link's thread, in order, and not after its destructor.
  struct listener {
    std::function<void()> up;
    /// Also after each failed attempt to connect.
    std::function<void(std::string_view cause)> down;
    std::function<void(std::uint64_t id, std::string_view bytes)> reply;
  };

  /// Throws `settings_error`.
  link(const codec::endpoint&, const tls_files&, listener);
  link(const link&) = delete;
  link& operator=(const link&) = delete;
  ~link();

  /// Thread-safe, and doesn't block. What is sent while the link is down is dropped.
  void send(std::uint64_t id, std::string bytes, std::vector<std::string> follows_in, bool paces_itself);

  /// Like `send`. Until then, the node turns away requests for the accounts of the one that failed.
  void acknowledge_failure(std::uint64_t id);

 private:
  struct parts;
  std::unique_ptr<parts> parts_;
};

}  // namespace bursar::nodes
