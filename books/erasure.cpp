// A transaction's text has a copy in each of its sides. A step's is also in its batch's row, and a batch's is
// in each step that had none of its own.
#include "books/erasure.hpp"

#include <absl/strings/ascii.h>

#include "books/archive/keeping.hpp"
#include "codec/archive_line.hpp"
#include "economy/log/places.hpp"
#include "economy/request/requests.hpp"
#include "economy/rules/staff.hpp"
#include "persistence/sifting.hpp"

namespace bursar::books {
namespace {

using economy::position;

constexpr std::size_t rows_in_an_erasure = 256;

/// Those rows lead to more than memory should hold, and nothing has been done with them.
struct too_many_rows {};

/// All but the label by which a trace knows what a plan has taken, or the next plan would take that again.
bool is_free_text(const std::pair<const std::string, std::string>& pair) {
  return pair.first != economy::plan_label || !std::ranges::all_of(pair.second, absl::ascii_isdigit);
}

/// A game server's token is the operator of all that its players write.
bool has_staff_text(const request& asked, const request& whole) {
  return !asked.operator_name.empty() && (!whole.operator_is_a_game || economy::is_by_staff(asked));
}

struct text_fields {
  bool reason = true;
  bool metadata = true;

  void clear_in(request& from) const {
    if (reason) from.reason.clear();
    if (metadata) std::erase_if(from.metadata, is_free_text);
  }
};

using account_set = decltype(erasure_order::accounts);

bool is_named_in(const request& asked, const account_set& accounts) {
  return std::ranges::any_of(economy::accounts_of(asked),
                             [&](const auto& id) { return accounts.contains(id); });
}

/// Notes that can't be read are lost whole.
std::optional<economy::entry> salvage(codec::row row) {
  if (auto whole = readable_entry(row)) return whole;
  row.notes.clear();
  return readable_entry(row);
}

/// What some rows that involve the accounts lead to, and the edits that erase their text.
class text_copies {
 public:
  text_copies(store& db, archived_text* archived, const erasure_order& order,
              std::span<const position> involved)
      : db_(db),
        archived_(archived),
        accounts_(order.accounts),
        keeps_staff_text_(order.keeps_staff_text),
        can_be_split_(involved.size() > 1) {
    read(involved);
    // So that the search below seldom reads a row alone.
    for (int reach = 0; reach < 2; ++reach) read(neighbours());
    for (const auto& place : involved) {
      if (auto& found = rows_.at(place); found.stored) involve(found);
      rows_.at(place).is_touched = true;
    }
  }

  [[nodiscard]] std::vector<notes_edit> edits() const {
    std::vector<notes_edit> due;
    for (const auto& [place, each] : rows_) {
      if (!each.is_touched || (each.notes.empty() && each.archived_notes.value_or("").empty())) continue;
      if (auto notes = codec::encode_notes(final_text_of(each));
          notes != each.notes || notes != each.archived_notes.value_or(notes))
        due.push_back({place, each.notes, std::move(notes)});
    }
    return due;
  }

  /// Those of the edits' rows that can be read.
  [[nodiscard]] std::vector<doomed_text> losses(std::span<const notes_edit> edits) const {
    std::vector<std::string> hold_ends;
    const auto end_of = [](const notes_edit& edit) {
      return codec::digest(economy::hold_end_claim(edit.at));
    };
    const auto is_hold = [this](const notes_edit& edit) {
      const auto& row = rows_.at(edit.at);
      return row.is_in_database && row.stored && row.stored->opened_hold() != nullptr;
    };
    for (const auto& edit : edits) {
      if (is_hold(edit)) hold_ends.push_back(end_of(edit));
    }
    const auto ended = stored_claims(db_, hold_ends);
    std::vector<doomed_text> found;
    for (const auto& edit : edits) {
      if (const auto& stored = rows_.at(edit.at).stored)
        found.push_back({*stored, is_hold(edit) && !ended.contains(end_of(edit))});
    }
    return found;
  }

 private:
  struct copy {
    std::string notes;
    /// Empty for a row that is missing or damaged.
    std::optional<economy::entry> stored;
    /// As it is to be.
    request text;
    bool is_touched = false;
    bool is_in_database = false;
    /// A row that the database keeps has a second copy in its file.
    std::optional<std::string> archived_notes;

    std::span<request> steps() { return economy::steps_in(text); }
  };

  [[nodiscard]] request final_text_of(const copy& row) const {
    if (!keeps_staff_text_ || !row.stored) return row.text;
    const auto& was = *row.stored->request;
    if (has_staff_text(was, was)) return was;
    auto text = row.text;
    const auto steps = economy::steps_in(was);
    for (std::size_t number = 0; number < steps.size(); ++number) {
      if (has_staff_text(steps[number], was)) economy::steps_in(text)[number] = steps[number];
    }
    return text;
  }

  void read(std::span<const position> places) {
    std::vector<position> unread;
    for (const auto& place : places) {
      if (rows_.try_emplace(place).second) unread.push_back(place);
    }
    for_each_row(db_, unread, [this](codec::row&& row) { keep(std::move(row)).is_in_database = true; });
    if (archived_ == nullptr) return;
    for (const auto& place : archived_among(db_, unread)) {
      const auto* filed = archived_->find(place);
      if (filed == nullptr) continue;
      if (!rows_.at(place).is_in_database) keep(codec::row{*filed});
      rows_.at(place).archived_notes = filed->notes;
    }
  }

  copy& keep(codec::row&& row) {
    constexpr std::size_t decoded_overhead = 1024;
    bytes_ += row.bytes() + decoded_overhead;
    if (can_be_split_ && bytes_ > 4 * scanned_page_bytes) throw too_many_rows{};
    auto& kept = rows_.at({row.account, row.sequence});
    kept.notes = row.notes;
    kept.stored = salvage(std::move(row));
    if (kept.stored) kept.text = *kept.stored->request;
    return kept;
  }

  [[nodiscard]] std::vector<position> neighbours() const {
    std::vector<position> places;
    for (const auto& [place, each] : rows_) {
      if (!each.stored) continue;
      std::ranges::move(economy::places_of(*each.stored), std::back_inserter(places));
      if (const auto above = economy::batch_place(*each.stored)) places.push_back(*above);
    }
    return places;
  }

  /// Null unless the row is there, and its `id` is the one expected.
  copy* find(const position& place, std::string economy::entry::*id, const std::string& expected) {
    read({&place, 1});
    auto& found = rows_.at(place);
    return found.stored && (*found.stored).*id == expected ? &found : nullptr;
  }

  void involve(copy& side) {
    const auto& seen = side.stored.value();
    auto* own = find(economy::own_place(seen), &economy::entry::transaction, seen.transaction);
    auto& whole = own != nullptr ? *own : side;
    const auto& refused = seen.remarks.refusal;
    const bool is_all_its_own =
        accounts_.contains(whole.text.account) || (refused && accounts_.contains(refused->details.account));
    for (auto& step : whole.steps()) {
      if (is_all_its_own || is_named_in(step, accounts_)) text_fields{}.clear_in(step);
    }
    text_fields{}.clear_in(side.text);
    strip(whole, {});

    const auto above = economy::batch_place(seen);
    auto* parent = above ? find(*above, &economy::entry::transaction, seen.batch) : nullptr;
    if (parent == nullptr) return;
    // A refund may reach an account that it doesn't name.
    const auto places = parent->stored.value().remarks.batch.value_or(economy::batch_summary{}).steps;
    const auto number =
        static_cast<std::size_t>(std::ranges::find(places, economy::own_place(seen)) - places.begin());
    if (number < parent->steps().size()) text_fields{}.clear_in(parent->steps()[number]);
    involve(*parent);
  }

  void strip(copy& own, text_fields erased) {
    const auto& stored = own.stored.value();
    for (const auto& place : economy::places_of(stored)) {
      auto* side = find(place, &economy::entry::transaction, stored.transaction);
      if (side == nullptr) continue;
      erased.clear_in(side->text);
      side->is_touched = true;
    }
    if (!stored.remarks.batch) return;
    const auto& places = stored.remarks.batch->steps;
    read(places);
    for (std::size_t number = 0; number < places.size(); ++number) {
      auto copied = erased;
      if (number < own.steps().size()) {
        copied.reason = erased.reason && own.steps()[number].reason.empty();
        copied.metadata = erased.metadata && std::ranges::none_of(own.steps()[number].metadata, is_free_text);
      }
      if (auto* step = find(places[number], &economy::entry::batch, stored.transaction)) strip(*step, copied);
    }
  }

  store& db_;
  archived_text* archived_;
  const account_set& accounts_;
  bool keeps_staff_text_;
  bool can_be_split_;
  std::size_t bytes_ = 0;
  std::map<position, copy> rows_;
};

/// Until a reading finds nothing left: the erasure of another account may have got to a row first.
std::int64_t erase_copies(store& db, archived_text* archived, const erasure_order& order,
                          std::span<const position> involved) {
  constexpr int max_readings = 100;
  std::set<position> changed;
  for (int reading = 0; reading < max_readings; ++reading) {
    const unit_of_work transaction{db, isolation::latest};
    const text_copies copies{db, archived, order, involved};
    const auto edits = copies.edits();
    if (edits.empty()) return std::ssize(changed);
    if (std::ranges::any_of(copies.losses(edits), &doomed_text::is_open_hold))
      throw error{"an open hold would lose its text: run it again, to see which"};
    db.apply(change::edit_notes{edits});
    db.make_durable();
    for (const auto& each : edits) {
      changed.insert(each.at);
      if (archived != nullptr) archived->set_notes(each.at, each.notes);
    }
  }
  throw error{"something else keeps changing the same notes: run it again"};
}

bool involves(const economy::entry& each, const account_set& accounts) {
  const auto& refused = each.remarks.refusal;
  return is_named_in(*each.request, accounts) || (refused && accounts.contains(refused->details.account));
}

/// Also once it has no text, since an earlier erasure may have stopped before the files.
bool may_lead_to_copies(const economy::entry& each) {
  return each.remarks.batch || !each.batch.empty() || !each.remarks.sides.empty();
}

/// Inside a unit of work. An archiver that is at work, or was killed, may have drafts.
bool may_have_files(store& db) {
  return read_archive_summary(db).files != 0 ||
         db.read(query::lease{archive_lease}).holder != holder_id::none;
}

/// From the next page of other accounts' rows: those that name the accounts, and the ends of holds for them.
std::vector<position> next_involved(store& db, sifting& rows, const account_set& accounts, bool has_files) {
  const unit_of_work transaction{db, isolation::latest};
  std::vector<position> involved;
  std::vector<std::string> hold_ends;
  for (const auto& row : rows.next_rows(db)) {
    if (accounts.contains(row.account)) continue;
    auto salvaged = salvage(row);
    const auto each = salvaged ? std::move(*salvaged) : decode_for_report(row);
    if (!involves(each, accounts)) continue;
    const position place{each.account, each.sequence};
    if (!row.notes.empty() || (has_files && may_lead_to_copies(each))) involved.push_back(place);
    if (each.opened_hold() != nullptr) hold_ends.push_back(codec::digest(economy::hold_end_claim(place)));
  }
  for (const auto& end : db.read(query::by_key<claim_row>{hold_ends})) involved.push_back(end.made_by);
  return involved;
}

/// For the rows of other accounts that may name these. A hold for one, a check of it or a refused trade
/// leaves no row in it, and no index finds those.
row_sieve sieve_for(const account_set& accounts, bool has_files) {
  row_sieve sieve{.rows = has_files ? row_sieve::kind::linked_or_noted : row_sieve::kind::hold_or_noted};
  for (const auto& op : economy::op_summaries) {
    if (op.may_name_others) sieve.ops.emplace_back(op.name);
  }
  if (accounts.size() == 1) sieve.naming = codec::encode_id(*accounts.begin());
  return sieve;
}

/// Whether a line of the archive has one of the names, each `as_in_archive_line`, as a whole text.
bool has_any_text(std::string_view line, const account_set& names) {
  for (auto start = line.find('"'); start != std::string_view::npos;) {
    auto end = start + 1;
    while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2 : 1;
    if (names.contains(line.substr(start, end + 1 - start))) return true;
    start = line.find('"', end + 1);
  }
  return false;
}

}  // namespace

erasure::erasure(const store_factory& connect, erasure_order order,
                 const std::function<void(std::int64_t)>& passed, const archive_folder* folder)
    : order_(std::move(order)) {
  const auto db = connect();
  {
    const unit_of_work transaction{*db, isolation::latest};
    archive_commits_ = read_archive_summary(*db).commits;
    if (may_have_files(*db)) require_archive(folder, "nothing was erased, since some of the text");
    find_own_rows(*db);
  }
  sifting search{sieve_for(order_.accounts, folder != nullptr)};
  while (!search.is_done()) {
    std::ranges::move(next_involved(*db, search, order_.accounts, folder != nullptr),
                      std::back_inserter(others_));
    passed(search.rows_passed());
  }
  if (folder != nullptr) search_archive(connect, *folder);
}

void erasure::find_own_rows(store& db) {
  const auto all_ids = [this] {
    std::vector<const std::string*> ids;
    for (const auto& id : order_.accounts) ids.push_back(&id);
    return ids;
  };
  for (auto& row : db.read(query::by_owner<mark_row>{all_ids()})) {
    if (row.id.kind == economy::marks::merged::kind) order_.accounts.insert(std::move(row.id.name));
  }
  account_rows stored{db, all_ids()};
  std::vector<later<std::optional<position>>> after_last;
  for (const auto& id : order_.accounts)
    after_last.push_back(db.ask(query::skip_rows{{id, stored.of(id).head.sequence}, 1}));
  for (auto asked = after_last.begin(); const auto& id : order_.accounts) {
    const auto& own = stored.of(id);
    auto last = own.head.sequence;
    // The account's row may be damaged.
    for (auto next = asked++->get(); next && next->account == id; next = db.read(query::skip_rows{*next, 1}))
      last = next->sequence;
    if (last == 0) unused_.push_back(id);
    own_.push_back({id, std::min(own.archived.sequence, last), last});
    // A restore may have brought back text that the files no longer have.
    for_each_kept_row(db, id, own_.back().after, [this](const codec::row& row) {
      if (!row.notes.empty()) others_.push_back({row.account, row.sequence});
    });
  }
}

void erasure::search_archive(const store_factory& connect, const archive_folder& folder) {
  {
    const auto db = connect();
    const unit_of_work transaction{*db, isolation::patient_snapshot};
    archived_.emplace(*db, folder);
  }
  // The holds for them whose ends are yet to come.
  std::set<position> holds;
  account_set names;
  for (const auto& id : order_.accounts) names.insert(codec::as_in_archive_line(id));
  const auto may_be_involved = [&](std::string_view line) {
    return has_any_text(line, names) || codec::may_hide_its_fields(line) ||
           (!holds.empty() && line.find(R"("op":"release")") != std::string_view::npos);
  };
  archived_.value().search(may_be_involved, [&](const codec::row& row) {
    const auto each = salvage(row);
    const auto* end = each ? each->last<economy::hold_end_record>() : nullptr;
    const bool ends_one = end != nullptr && holds.erase({row.account, end->opened}) != 0;
    const bool is_own = order_.accounts.contains(row.account);
    if (!is_own && !ends_one && !(each && involves(*each, order_.accounts))) return false;
    if (!is_own && each->opened_hold() != nullptr) holds.insert({row.account, row.sequence});
    if (row.notes.empty() && !(each && may_lead_to_copies(*each))) return false;
    others_.push_back({row.account, row.sequence});
    return true;
  });
  do {
    preview(*connect(), [](const doomed_text& /*each*/) {});
  } while (archived_.value().read_wanted());
}

void erasure::for_each_stretch(const std::function<void(std::span<const position>)>& work) const {
  std::size_t count = rows_in_an_erasure;
  std::vector<position> waiting;
  const auto work_off = [&](std::size_t least) {
    while (waiting.size() >= least) {
      const auto stretch = std::span{waiting}.first(std::min(count, waiting.size()));
      try {
        work(stretch);
        waiting.erase(waiting.begin(), waiting.begin() + std::ssize(stretch));
        count = std::min(count + 1 + count / 16, rows_in_an_erasure);
      } catch (const too_many_rows&) {
        count = stretch.size() / 2;
      }
    }
  };
  const auto add = [&](position place) {
    waiting.push_back(std::move(place));
    work_off(rows_in_an_erasure);
  };
  for (const auto& [account, after, last] : own_) {
    for (auto sequence = after + 1; sequence <= last; ++sequence) add({account, sequence});
  }
  std::ranges::for_each(others_, add);
  work_off(1);
}

void erasure::preview(store& db, const std::function<void(const doomed_text&)>& tell) {
  std::set<position> told;
  for_each_stretch([&](std::span<const position> involved) {
    const unit_of_work transaction{db, isolation::latest};
    const text_copies copies{db, archived(), order_, involved};
    for (const auto& each : copies.losses(copies.edits())) {
      if (told.insert({each.row.account, each.row.sequence}).second) tell(each);
    }
  });
}

std::int64_t erasure::carry_out(const store_factory& connect, archive_custody* custody) {
  std::int64_t changed = 0;
  auto db = connect();
  for_each_stretch([&](std::span<const position> involved) {
    changed += erase_copies(*db, archived(), order_, involved);
  });
  if (archived_) archived_->write_back(*custody);
  db = connect();
  const unit_of_work transaction{*db, isolation::latest};
  if (read_archive_summary(*db).commits != archive_commits_)
    throw error{
        "an archiver has run meanwhile, and may have copied some text: run this again, with --archive DIR"};
  return changed;
}

}  // namespace bursar::books
