#include "persistence/sifting.hpp"

#include <fmt/format.h>

namespace bursar::persistence {
namespace {

constexpr std::size_t stride_rows = 16'384;

}  // namespace

std::vector<codec::row> sifting::next_rows(store& db) {
  if (!std::exchange(is_in_a_stride_, true)) stride_end_ = db.read(query::skip_rows{after_, stride_rows});
  auto [page, is_last] = pager_.next(db, [&](std::size_t count) {
    return db.read(query::sift_rows{after_, stride_end_, sieve_, count});
  });
  if (!is_last) {
    after_ = {page.back().account, page.back().sequence};
  } else if (stride_end_) {
    after_ = *stride_end_;
    is_in_a_stride_ = false;
    rows_passed_ += stride_rows;
  } else {
    is_done_ = true;
  }
  return std::move(page);
}

economy::entry decode_for_report(const codec::row& row) try {
  return codec::decode(row);
} catch (const codec::decode_error& cause) {
  throw error{fmt::format("{}; run `bursar audit`", cause.what())};
}

}  // namespace bursar::persistence
