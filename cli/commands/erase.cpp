#include <fmt/format.h>

#include "books/erasure.hpp"
#include "cli/account_list.hpp"
#include "cli/archive_option.hpp"
#include "cli/commands/commands.hpp"
#include "cli/scan.hpp"
#include "codec/count_of.hpp"
#include "codec/json.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

struct erase_options {
  database_options database;
  std::vector<std::string> accounts;
  std::optional<std::string> file;
  std::optional<std::string> list;
  bool yes = false;
  bool keep_staff_text = false;
  archive_option archive;
};

/// Some rows with their text, and the count of all.
class text_list {
 public:
  void add(const economy::entry& row) {
    if (++count_ > max_shown) return;
    const auto& asked = *row.request;
    std::string metadata;
    for (const auto& [name, value] : asked.metadata)
      metadata += fmt::format(", {} {}", codec::json_string(name), codec::json_string(value));
    lines_ += metrics::printable(fmt::format("  {} of {}, {}: reason {}{}", economy::op_name(asked),
                                             economy::in_quotes(row.account), row.transaction,
                                             codec::json_string(asked.reason), metadata)) +
              '\n';
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::string text() const {
    return count_ > max_shown ? fmt::format("{}  and {} more\n", lines_, count_ - max_shown) : lines_;
  }

 private:
  static constexpr std::size_t max_shown = 50;

  std::size_t count_ = 0;
  std::string lines_;
};

account_list accounts_to_erase(const erase_options& given) {
  if (given.accounts.empty() && !given.file) throw settings_error{"name some accounts, or give --file"};
  auto accounts = given.file ? read_account_list(*given.file) : account_list{};
  for (const auto& id : given.accounts) {
    if (const auto fault = economy::id_fault(id, economy::max_id_bytes))
      throw settings_error{"account " + *fault};
    accounts.insert(id);
  }
  if (accounts.empty()) throw error{given.file.value() + " has no accounts"};
  return accounts;
}

/// Outside the database, which a restore takes back. It has the database's name, since another world may have
/// the same ids. Returns its path.
std::string keep_list(const account_list& accounts, const erase_options& given, const settings& chosen) {
  auto name = persistence::inspect_database(chosen).name;
  std::ranges::replace(name, '/', '_');
  auto path = given.list.value_or(fmt::format("erased-{}.jsonl", name));
  try {
    add_to_account_list(path, accounts);
  } catch (const error& cause) {
    throw error{fmt::format("nothing was erased, since the list of the erased (--list) can't be kept: {}",
                            cause.what())};
  }
  return path;
}

void name_unused(std::span<const std::string> accounts) {
  constexpr std::size_t max_named = 50;
  for (const auto& id : accounts.first(std::min(accounts.size(), max_named)))
    print(fmt::format("account {} has never been used: is it spelt right?\n", economy::in_quotes(id)));
  if (accounts.size() > max_named) print(fmt::format("nor have {} more\n", accounts.size() - max_named));
}

int run_erase(const erase_options& given) {
  const auto accounts = accounts_to_erase(given);
  const auto folder = given.archive.open();
  const setup around{given.database};
  const administration database{around.patient_settings()};
  std::optional<books::archive_custody> custody;
  if (folder && given.yes) custody.emplace(database.connect, *folder);
  scan pass{database};
  books::erasure planned{database.connect,
                         {accounts, given.keep_staff_text},
                         [&](std::int64_t passed) { pass.update(passed); },
                         folder.get()};
  pass.pause();
  text_list doomed;
  text_list open_holds;
  planned.preview(pass.db(), [&](const books::doomed_text& each) {
    doomed.add(each.row);
    if (each.is_open_hold) open_holds.add(each.row);
  });
  const bool goes_ahead = given.yes && open_holds.count() == 0;
  auto rows = static_cast<std::int64_t>(doomed.count());
  const auto list = goes_ahead ? keep_list(planned.accounts(), given, around.settings()) : "";
  try {
    if (goes_ahead) rows = planned.carry_out(database.connect, custody ? &*custody : nullptr);
  } catch (const error& cause) {
    throw error{fmt::format("the erasure is unfinished, and goes on when it is run again: {}", cause.what())};
  }
  pass.pause();
  if (custody) custody->release();

  const auto account = accounts.size() == 1 ? economy::in_quotes(*accounts.begin())
                                            : fmt::format("these {} accounts", accounts.size());
  const auto loss = fmt::format("the reason and metadata in {} that involve{} {}",
                                codec::count_of(rows, "row"), rows == 1 ? "s" : "", account);
  name_unused(planned.unused());
  if (rows == 0) {
    print(fmt::format("no transaction that involves {}{} has a reason or metadata{}\n", account,
                      planned.unreachable().empty() ? "" : ", outside the files below,",
                      given.keep_staff_text ? ", beside the staff's" : ""));
  } else if (goes_ahead) {
    print(fmt::format("erased {}\n", loss));
  } else if (!given.yes) {
    print(fmt::format("this would erase {}:\n{}", loss, doomed.text()));
  }
  if (goes_ahead)
    metrics::write_to_standard_error(
        metrics::printable(fmt::format("{0} lists who was erased: after a restore, erase --file {0}", list)));
  if (open_holds.count() != 0)
    print("an open hold's text may be its terms, so capture or release these first:\n" + open_holds.text());
  for (const auto& fault : planned.unreachable()) print(metrics::printable(fault) + '\n');
  if (!given.yes) throw settings_error{"nothing was erased: it can't be undone, so it needs --yes"};
  if (!goes_ahead)
    throw error{
        fmt::format("nothing was erased, because of {}", codec::count_of(open_holds.count(), "open hold"))};
  if (const auto bad = planned.unreachable().size(); bad != 0)
    throw error{fmt::format("text may be left in {}: put those back, and run this again",
                            codec::count_of(bad, "archive file"))};
  return EXIT_SUCCESS;
}

}  // namespace

void add_erase(command_group program) {
  auto [erase, given] =
      program.add("erase", "Remove the reason and metadata of accounts' transactions", run_erase);
  erase.add_option("ACCOUNT", given.accounts, "The accounts' ids");
  erase.add_option("--file", given.file, "More of them: one a line, or CSV with an `account` column")
      ->type_name("FILE");
  erase
      .add_option("--list", given.list, "Where it notes whom it has erased (default: erased-DATABASE.jsonl)")
      ->type_name("FILE");
  erase.add_flag("--yes", given.yes, "Erase it. Without this, show what would go");
  erase.add_flag("--keep-staff-text", given.keep_staff_text, "Keep the text of writes that have an operator");
  given.archive.add_to(erase);
}

}  // namespace bursar::cli
