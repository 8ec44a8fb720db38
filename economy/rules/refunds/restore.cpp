#include "economy/rules/refunds/restore.hpp"

#include "economy/catalog/stock.hpp"
#include "economy/rules/deals.hpp"
#include "economy/rules/sources.hpp"

namespace bursar::economy {
namespace {

void restore_limit(const entry& sale, const purchase& op, amount units, std::vector<record>& records,
                   const situation& s) {
  const auto lower = [&](const mark_id& id, timestamp sold_at) {
    const auto* counted = std::get_if<marks::limit>(s.owner().mark_at(id));
    if (counted == nullptr || sale.sequence < counted->first) return;
    records.emplace_back(mark_record{id, without_sale(*counted, sold_at, units, s.catalog.calendar)});
  };
  if (sale.is_of_schema_1()) lower(id_of<marks::limit>(op.offer), sale.time);
  sale.for_each<mark_record>([&](const mark_record& set) {
    if (const auto* counted = set.puts<marks::limit>()) lower(set.id, counted->at);
  });
}

void restore_stock(const entry& sale, const purchase& op, amount units, std::vector<record>& records) {
  const auto lower = [&](const std::string& key) {
    records.emplace_back(sale_record{restored_key(key), units});
  };
  if (sale.remarks.stock_units != 0) lower(op.offer);
  sale.for_each<sale_record>([&](const sale_record& each) { lower(each.offer); });
}

std::optional<refusal> free_source(const entry& claim, const reward& op, std::vector<record>& records,
                                   const situation& s) {
  if (!is_receipt(op, s.catalog)) return std::nullopt;
  const auto source = find_source(op.source, s);
  if (!source.is_taken() || source.last_claim->transaction != claim.transaction) return std::nullopt;
  if (source.links + 1 >= max_chain_length)
    return refusal{
        error_code::not_refundable, "a source is claimed at most 500 times, so this can't restore it", {}};
  records.emplace_back(claim_record{source_claim(op.source, source.links + 1)});
  return std::nullopt;
}

}  // namespace

std::optional<refusal> restore(const entry& original, unit_span units, std::vector<record>& records,
                               const situation& s) {
  if (const auto* op = std::get_if<purchase>(&original.request->op)) {
    restore_limit(original, *op, units.count, records, s);
    restore_stock(original, *op, units.count, records);
  }
  const auto* op = std::get_if<reward>(&original.request->op);
  return op != nullptr && units.left() == 0 ? free_source(original, *op, records, s) : std::nullopt;
}

}  // namespace bursar::economy
