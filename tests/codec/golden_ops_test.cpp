// golden_ops.txt has three lines for a request: its JSON, and in hex its `request` column and its bytes on
// the wire. The column's bytes are in users' databases, so add lines, and never edit one.
#include <fstream>

#include <absl/strings/escaping.h>
#include <boost/algorithm/hex.hpp>

#include "codec/json.hpp"
#include "codec/stored.hpp"
#include "codec/wire.hpp"
#include "economy/request/requests.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

TEST(GoldenBytes, EveryOp) {
  std::ifstream file{BURSAR_SOURCE_DIR "/tests/codec/golden_ops.txt"};
  std::set<std::string_view> missing{economy::op_names.begin(), economy::op_names.end()};
  missing.erase("");
  for (std::string json, stored, wire; getline(file, json) && getline(file, stored) && getline(file, wire);) {
    SCOPED_TRACE(json);
    const auto asked = std::get<request>(codec::parse_request(json));
    economy::entry entry;
    entry.account = asked.account;
    entry.request = std::make_shared<request>(asked);
    const auto row = codec::encode(entry);
    EXPECT_EQ(absl::BytesToHexString(row.request), stored);
    EXPECT_EQ(absl::BytesToHexString(codec::to_wire(asked)), wire);
    EXPECT_EQ(*codec::decode(row).request, asked);
    EXPECT_EQ(codec::request_from_wire(boost::algorithm::unhex(wire)), asked);
    missing.erase(economy::op_name(asked));
  }
  EXPECT_EQ(missing, std::set<std::string_view>{});
}

TEST(Json, NoCallerCanNameOrSendASweep) {
  const auto reply = std::get<result>(codec::parse_request(R"({"op":"sweep","account":"a"})"));
  EXPECT_EQ(std::tuple(reply.status, reply.op), std::tuple(status::invalid, ""));
  EXPECT_TRUE(codec::request_fault({.account = "a", .op = sweep{}}));
  EXPECT_TRUE(codec::request_fault({.account = "a", .op = history{.ops = {"sweep"}}}));
}

}  // namespace
}  // namespace bursar::test
