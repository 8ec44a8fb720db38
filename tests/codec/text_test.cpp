// What people write: JSON requests, catalogs and URLs.
#include <absl/strings/str_join.h>

#include "codec/address.hpp"
#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "economy/log/entry.hpp"
#include "persistence/mysql/server_address.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

TEST(Json, SpellingMakesNoDifference) {
  EXPECT_EQ(
      std::get<request>(codec::parse_request(
          R"({"quantity":1,"offer":"sw\u006frd","key":7,"account":1001,"op":"purchase","expected_price":null})")),
      (request{.account = "1001", .key = "7", .op = purchase{"sword"}}));
}

TEST(Json, WhatOtherLanguagesWriteIsTheSameRequest) {
  const auto parsed = [](const std::string& fields) {
    return std::get<request>(codec::parse_request(R"({"key":"k",)" + fields + "}"));
  };
  for (const std::string hundred : {"100.0", "1e2", "1.0E+2", "10000e-2", R"("100")"}) {
    EXPECT_EQ(parsed(R"("op":"grant","account":1001.0,"metadata":[],"assets":{"gold":)" + hundred + "}"),
              (request{.account = "1001", .key = "k", .op = grant{{{"gold", 100}}}}));
  }
  EXPECT_EQ(parsed(R"("op":"grant","account":"a","assets":{"gold":9007199254740991.0})").op,
            (operation{grant{{{"gold", max_amount}}}}));
  EXPECT_EQ(
      parsed(R"("op":"refund","account":"a","of":"t","partial":1,"metadata":{"level":7.0,"won":true})"),
      parsed(R"("op":"refund","account":"a","of":"t","partial":true,"metadata":{"level":"7","won":"true"})"));
}

TEST(Json, ANullIsNoFieldAndABooleanHasAnyCase) {
  EXPECT_EQ(
      std::get<request>(codec::parse_request(
          R"({"op":"refund","account":"a","key":"k","of":"t","partial":"True","offer":null,"metadata":{"x":null}})")),
      (request{.account = "a", .key = "k", .op = refund{"t", true}}));
}

TEST(Json, ATimeOrADurationIsTheSameHoweverItIsSpelt) {
  const auto op_with = [](const std::string& field) {
    return std::get<request>(codec::parse_request(R"({"op":"hold",)" + field + "}")).op;
  };
  EXPECT_EQ(op_with(R"("lasts":"86400s","to":null)"), operation{hold{.lasts = std::chrono::days{1}}});
  EXPECT_EQ(op_with(R"("lasts":"1440m")"), op_with(R"("lasts":"24h")"));
  EXPECT_EQ(op_with(R"("until":"2027-01-01T09:00:00+09:00")"),
            operation{hold{.until = at("2027-01-01T00:00:00Z")}});
}

TEST(Json, AFaultIsNamed) {
  const std::string grant = R"({"op":"grant","account":"a","key":"k",)";
  const std::string hold = R"({"op":"hold","account":"a","key":"k","assets":{"gold":1},)";
  for (const auto& [text, named] : std::vector<std::pair<std::string, std::string>>{
           {hold + R"("lasts":60})", "with s, m, h or d"},
           {hold + R"("lasts":"1M"})", "with s, m, h or d"},
           {hold + R"("lasts":"1.5h"})", "with s, m, h or d"},
           {hold + R"("lasts":"3651d"})", "3650d"},
           {hold + R"("lasts":"99999999999999999999s"})", "3650d"},
           {hold + R"("until":1798761600})", "a time with an offset"},
           {hold + R"("until":"2027-01-01T00:00:00"})", "a time with an offset"},
           {R"({"op":"capture","account":"a","key":"k","of":"x","to":""})", "leave it out"},
           {grant + R"("assets":{"gold":1.5}})", "whole number"},
           {grant + R"("assets":{"gold":100.00000000000000001}})", "whole number"},
           {grant + R"("assets":{"gold":"1,000"}})", "whole number"},
           {grant + R"("assets":{"gold":"1.000"}})", "whole number"},
           {grant + R"("assets":{"gold":true}})", "whole number"},
           {grant + R"("assets":{"gold":9007199254740993.0}})", "too large"},
           {grant + R"("assets":{"gold":1e999}})", "too large"},
           {R"({"op":"balance","account":7.6561198e16})", "rounded"},
           {grant + R"("assets":{"gold":9223372036854775808}})", "too large"},
           {grant + R"("assets":{"gold":1,"gold":2}})", R"(repeated field "gold")"},
           {grant + R"("assets":{"gold":1},"key":"j"})", R"(repeated field "key")"},
           {grant + R"("assets":{"gold":1},"offer":"x"})", R"(unknown field "offer" for op grant)"},
           {grant + R"("new_items":[{"data":"x"}]})", R"(missing field "asset")"},
           {R"({"op":"purchase","account":"a","key":"k","offer":"x","quantity":null})", "whole number"},
           {R"({"op":"steal"})", R"("steal" is unknown)"},
           {"{\"op\":\"\xff\"}", "UTF-8"},
           {"[1]", "object"},
           {std::string(5000, '['), "JSON"},
           {std::string(codec::max_json_bytes + 1, ' '), "64 KiB"}}) {
    const auto reply = std::get<result>(codec::parse_request(text));
    EXPECT_EQ(reply.error, error_code::bad_request);
    EXPECT_NE(reply.message.find(named), std::string::npos) << reply.message;
  }
}

TEST(Json, AResultHasTheDocumentedFields) {
  const auto asked = std::make_shared<request>(request{.account = "1001", .key = "k1", .op = purchase{"x"}});
  const economy::entry stored{"1001", 2, "t", 2, at("2026-12-25T09:00:00Z"), 1, asked, {{"gold", -700, 300}},
                              {}};
  EXPECT_EQ(
      to_json(to_result(stored)),
      R"({"status":"ok","op":"purchase","account":"1001","key":"k1","transaction":"t","version":2,)"
      R"("time":"2026-12-25T09:00:00.000Z","catalog_version":1,"changes":{"gold":-700},"balances":{"gold":300},)"
      R"("replayed":false})");
}

TEST(Json, NoControlCharacterReachesATerminal) {
  EXPECT_NE(to_json(codec::bad_request("\x1b \xC2\x9B £")).find(R"(\u001B \u009b £)"), std::string::npos);
  const std::string right_to_left{'\xE2', '\x80', '\xAE'};
  EXPECT_NE(to_json(codec::bad_request(right_to_left)).find(R"(\u202e)"), std::string::npos);
}

std::string fault_of(const std::function<void()>& parse) {
  try {
    parse();
    return "none";
  } catch (const error& cause) {
    return cause.what();
  }
}

TEST(CatalogFile, AFaultNamesItsLine) {
  const std::string offer = "[assets.gold]\n[offers.x]\ngrants = { gold = 1 }\n";
  for (const auto& example : std::vector<std::pair<std::string, std::string>>{
           {offer + "prise = {}", R"(c.toml:4: offers.x: unknown field "prise")"},
           {offer + "price = { silver = 1 }",
            R"(c.toml:4: offers.x.price.silver: undeclared asset "silver")"},
           {offer + "price = { gold = -1 }", "c.toml:4: offers.x.price.gold: must be a whole number"},
           {offer + "price = { gold = 2.5 }",
            "c.toml:4: offers.x.price.gold: must be a whole number, written with no point"},
           {offer + "price = { gold = 1,000 }", "c.toml:4: write a number with no comma"},
           {offer + "price = { gold = 9007199254740992 }", "c.toml:4: offers.x.price.gold: is too large"},
           {offer + "price = { gold = 99999999999999999999 }", "c.toml:4: the number is too large"},
           {"[" + absl::StrJoin(std::vector<std::string>(40'000, "a"), ".") + "]",
            "c.toml:1: a key has more than 16"},
           {offer, R"(c.toml:2: offers.x: missing field "price")"},
           {offer + "price = {}\nstarts = 2026-12-24T00:00:00",
            "c.toml:5: offers.x.starts: must be a date and time with an offset"},
           {offer + "price = {}\n[calendar]\ntime_zone = \"Mars/Olympus\"",
            "c.toml:6: calendar.time_zone: unknown time zone"},
           {"[assets.gold]\n[assets.gold]", "c.toml:2: "}}) {
    const auto fault = fault_of([&] { codec::parse_catalog(example.first, "c.toml"); });
    EXPECT_TRUE(fault.starts_with(example.second)) << fault;
  }
}

TEST(CatalogFile, ABomAndCrlfChangeNothing) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char byte : sample_catalog()) saved += byte == '\n' ? "\r\n" : std::string{byte};
  EXPECT_TRUE(codec::parse_catalog(saved, "saved") == codec::parse_catalog(sample_catalog(), "clean"));
}

TEST(DatabaseUrl, IsPercentDecoded) {
  const auto address =
      persistence::mysql::parse_address("mysql://me:p%40ss%25:+@[::1]/game?ssl-ca=%2Fca.pem");
  EXPECT_EQ(address.password, "p@ss%:+");
  EXPECT_EQ(address.place(), "[::1]:3306");
  EXPECT_EQ(address.tls.ca, "/ca.pem");
}

TEST(DatabaseUrl, MayListHosts) {
  const auto address = persistence::mysql::parse_address("mysql://me:a,b@one,[::1]:3307,three:3308/game");
  EXPECT_EQ(address.password, "a,b");
  ASSERT_EQ(address.hosts.size(), 3U);
  EXPECT_EQ(address.place(0) + " " + address.place(1) + " " + address.place(2),
            "one:3306 [::1]:3307 three:3308");
}

TEST(DatabaseUrl, AFaultNeverRepeatsThePassword) {
  for (const auto* url :
       {"mysql://me:secret@x@host/game", "mysql://me:secret%@host/game", "mysql://me:1/secret@host/game",
        "mysql://me:secret@host", "postgres://me:secret@host/game", "mysql://me:secret@host/game?sslca=x",
        "mysql://me:x@secret,y@host/game", "mysql://me:secret@host,/game",
        "mysql://me:secret@host/game?ssl-mode=VERIFY_CA",
        "mysql://me:secret@host/game?ssl-ca=x&ssl-mode=PREFERRED",
        "mysql://me:secret@host/game?ssl-ca=x&ssl-cert=y"}) {
    const auto fault = fault_of([&] { persistence::mysql::parse_address(url); });
    EXPECT_NE(fault, "none") << url;
    EXPECT_EQ(fault.find("secret"), std::string::npos) << fault;
  }
}

TEST(Endpoint, IsLoopbackUnlessToldOtherwise) {
  for (const auto* text : {"80", ":80", "localhost:80", "127.0.0.2:80", "[::1]:80"}) {
    EXPECT_TRUE(codec::parse_endpoint(text).is_loopback()) << text;
  }
  EXPECT_FALSE(codec::parse_endpoint("0.0.0.0:80").is_loopback());
  EXPECT_THROW(codec::parse_endpoint("localhost:65536"), settings_error);
}

TEST(Results, MayNameOnlySomeFieldsWithoutAWarning) {
  EXPECT_TRUE((result{.status = status::ok}.ok()));
}

TEST(Json, ACharacterThatIsCutShortIsNotReadPastTheEnd) {
  // Around the size of the parser's first block, where ASan would see it.
  for (std::size_t size = 950; size < 1050; ++size)
    EXPECT_TRUE(
        std::holds_alternative<result>(codec::parse_request(R"({"op":")" + std::string(size, 'a') + "\xF0")));
}

}  // namespace
}  // namespace bursar::test
