#include "economy/rules/receipts/sources.hpp"

#include <set>

#include "economy/moves/forms.hpp"

namespace bursar::economy {
namespace {

/// Under release 1.1, a notice that came first took the source with a reward of no goods.
bool is_a_void(const entry& claim) {
  return claim.lines.empty() &&
         (deal_names_of(*claim.request).reward == "void_receipt" || claim.account.starts_with("notice:"));
}

}  // namespace

const entry* source_state::paid_claim() const {
  return is_taken && !is_a_void(*last_claim) ? last_claim : nullptr;
}

source_state find_source(const std::string& source, const situation& s) {
  source_state found{source,
                     s.books.find_chain([&](std::size_t link) { return source_claim(source, link); })};
  for (const auto* link : found.links) {
    if (link->remarks.refusal) continue;
    if (const auto* notice = std::get_if<chargeback>(&link->request->op)) {
      found.last_notice = *notice;
      found.is_taken = found.paid_claim() != nullptr;
      continue;
    }
    found.is_taken = is_any_of<reward, move_in>(*link->request);
    if (found.is_taken) found.last_claim = link;
    if (const auto* carried = link->last<carried_record>()) found.last_notice = notice_of(*carried->receipt);
  }
  // So that the commit compares that account, and adds no link to one that a restored database has lost.
  if (is_write(s.request) && !found.is_taken && !found.links.empty())
    s.books.account(found.links.back()->account);
  return found;
}

std::vector<record> links_to_refusal(const situation& s) {
  std::set<std::string> named;
  const auto add = [&](const request& asked) {
    const auto* claim = std::get_if<reward>(&asked.op);
    if (claim != nullptr && is_receipt(*claim, s.catalog)) named.insert(claim->source);
  };
  add(s.request);
  std::ranges::for_each(steps_in(s.request), add);
  std::vector<record> made;
  for (const auto& name : named) {
    const auto source = find_source(name, s);
    const auto* last = source.links.empty() ? nullptr : source.links.back();
    const bool is_known = last != nullptr && last->remarks.refusal && last->account == s.request.account;
    if (!source.is_taken && !is_known && source.has_spare_links()) made.emplace_back(source.next_link());
  }
  return made;
}

}  // namespace bursar::economy
