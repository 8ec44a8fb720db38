// The stored forms of an archive. The digests here never change.
#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include "codec/archive_line.hpp"
#include "codec/archived_keys.hpp"
#include "codec/checkpoints.hpp"
#include "economy/request/requests.hpp"
#include "tests/support/workload.hpp"

namespace bursar::codec {
namespace {

constexpr std::string_view purchase_line =
    R"({"account":"mira","sequence":3,"id":"00000000000000a1-3:mira","status":"ok","op":"purchase","key":"order-1",)"
    R"("transaction":"00000000000000a1-3","version":2,"time":"1970-01-01T00:00:01.000Z","catalog_version":1,)"
    R"("changes":{"gold":-7},"balances":{"gold":3},"replayed":false,)"
    R"("request":{"account":"mira","key":"order-1","op":"purchase","offer":"sword"}})";

economy::entry archived_purchase() {
  const auto asked = std::make_shared<request>(request{"mira", "order-1", purchase{"sword"}});
  const timestamp time{std::chrono::seconds{1}};
  return {"mira", 3,     "00000000000000a1-3", 2,  time,
          1,      asked, {{"gold", -7, 3}},    {}, std::vector<economy::record>{}};
}

TEST(ArchiveBytes, AreAsReleased) {
  const auto bought = archived_purchase();
  EXPECT_EQ(to_archive_line(encode(bought), &bought), purchase_line);
  EXPECT_EQ(digest_without_notes(from_archive_line(purchase_line)), 545'788'096'556);
  EXPECT_EQ(absl::BytesToHexString(archived_key_name("mira", "order-1")), "d74ab2888b30a0e0ca1319e8d00283b0");
  const auto whole =
      fingerprint_of({.account = "raid", .op = batch{{*bought.request}}, .operator_name = "ana"});
  EXPECT_EQ(absl::BytesToHexString(whole.order + whole.operators), "f291d7adfa0c448f72ee47cc");
  const economy::checkpoint left{{3, 2, bought.time}, bought.time, {{"gold", 3}}};
  EXPECT_EQ(absl::BytesToHexString(encode_checkpoint(left)),
            "85a873657175656e636503a776657273696f6e02a66265666f7265cd03e8a474696d65cd03e8a862616c616e63657381"
            "a4676f6c6403112e51d3");
  EXPECT_TRUE(decode_checkpoint<economy::checkpoint>(encode_checkpoint(left)) == left);
}

TEST(ArchiveLine, GivesBackAnyRow) {
  const auto bought = archived_purchase();
  for (const auto column : {&row::lines, &row::records, &row::key, &row::offer, &row::request, &row::notes}) {
    for (const auto* edit : {"", "\xff"}) {
      auto edited = encode(bought);
      edited.*column = edit;
      EXPECT_TRUE(from_archive_line(to_archive_line(edited, &bought)) == edited);
      EXPECT_EQ(place_of_archive_line(to_archive_line(edited, nullptr)), (position{"mira", 3}));
    }
  }
}

TEST(ArchiveLine, IsRejectedIfItsAccountIsNoText) {
  std::string edited{purchase_line};
  edited.replace(edited.find("mira"), 4, R"(\udeac)");
  EXPECT_THROW(from_archive_line(edited), decode_error);
  auto stored = encode(archived_purchase());
  stored.account = "\xff";
  EXPECT_THROW(from_archive_line(R"({"stored_row":")" + absl::Base64Escape(pack(stored)) + R"("})"),
               decode_error);
}

TEST(ArchivedKey, IsRepeatedJustAsItsRequestIs) {
  test::workload players{1, 2};
  std::vector<request> sent;
  while (sent.size() < 150) {
    if (auto next = players.next(); !next.key.empty()) sent.push_back(std::move(next));
  }
  sent.push_back({.account = "a", .op = capture{"hold"}});
  sent.push_back({.account = "a", .op = capture{.of = "hold", .spend = true}});
  for (const auto* step_account : {"", "a"})
    sent.push_back({.account = "a", .op = batch{{{.account = step_account, .op = unfreeze{}}}}});
  for (const auto* name : {"", "ana", "ben"})
    sent.push_back({.account = "a", .op = freeze{}, .operator_name = name});
  std::vector<economy::fingerprint> prints;
  std::ranges::transform(sent, std::back_inserter(prints), fingerprint_of);
  for (std::size_t first = 0; first < sent.size(); ++first) {
    for (std::size_t again = 0; again < sent.size(); ++again) {
      // A key belongs to its account, which an import may rename.
      if (sent[first].account != sent[again].account) continue;
      ASSERT_EQ(prints[first].is_repeated_by(prints[again]), economy::repeats(sent[first], sent[again]));
    }
  }
}

}  // namespace
}  // namespace bursar::codec
