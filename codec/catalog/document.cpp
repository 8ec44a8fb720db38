#include "codec/catalog/document.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "codec/json.hpp"

namespace bursar::codec {
namespace {

/// Any other name is taken for a section of ids, so that a misspelt one is never parsed whole.
constexpr auto plain_sections = std::to_array<std::string_view>({"calendar", "accounts"});

struct statement {
  /// With its line's end.
  std::string_view text;
  std::size_t values = 0;
  bool is_closed = true;
};

statement first_statement(std::string_view text) {
  statement found;
  std::size_t depth = 0;
  std::size_t at = 0;
  for (; at < text.size() && (text[at] != '\n' || depth != 0); ++at) {
    const char next = text[at];
    if (next == '#' || next == '"' || next == '\'') at += length_of_literal(text.substr(at)) - 1;
    if (next == '[' || next == '{') ++depth;
    if ((next == ']' || next == '}') && depth != 0) --depth;
    if (next == '[' || next == '{' || next == ',' || next == '.' || next == '=') ++found.values;
  }
  return {text.substr(0, at + 1), found.values, depth == 0};
}

std::string_view after_any(std::string_view text, std::string_view skipped) {
  return text.substr(std::min(text.find_first_not_of(skipped), text.size()));
}

std::size_t lines_ended_in(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

}  // namespace

catalog_document::catalog_document(std::string_view text, std::string file_name, std::size_t piece_bytes)
    : catalog_part(std::move(file_name)), text_(without_bom(text)), piece_bytes_(piece_bytes) {
  try {
    parse_root();
  } catch (const toml_fault& found) {
    list_syntax_faults(found);
  }
}

void catalog_document::list_syntax_faults(const toml_fault& first) {
  give_up();
  faults() = {};
  faults().add(first.line, first.fault);
  std::size_t line = 1;
  for (auto text = text_; !text.empty();) {
    const auto [own, values, is_closed] = first_statement(text);
    const auto next_line = line + lines_ended_in(own);
    const bool has_the_first = first.line >= line && (first.line < next_line || own.size() == text.size());
    try {
      if (values <= max_values && !has_the_first) std::ignore = parse_toml(own, {name(), {{1, line}}});
    } catch (const toml_fault& found) {
      faults().add(found.line, found.fault);
    }
    line = next_line;
    text.remove_prefix(own.size());
  }
}

void catalog_document::parse_root() {
  if (text_.size() <= piece_bytes_) {
    root_ = parse({{.section = {}, .id = {}, .text = text_, .header = {}, .line = 1}}, true);
    return;
  }
  split(text_);
  // With the first id of each section, the root shows any clash between the ways in which that is written.
  std::map<std::string_view, std::string_view> first_ids;
  std::vector<stretch> of_root;
  std::erase_if(stretches_, [&](const stretch& each) {
    const bool is_of_root = first_ids.try_emplace(each.section, each.id).first->second == each.id;
    if (is_of_root) of_root.push_back(each);
    return is_of_root;
  });
  root_ = parse(std::move(of_root), true);
  std::ranges::sort(stretches_, {}, [](const stretch& each) { return std::pair{each.section, each.id}; });
}

void catalog_document::add_key(std::string_view text, std::vector<std::string_view>& path) {
  while (path.size() < 2 && !(text = after_any(text, " \t")).empty()) {
    const bool is_quoted = text.front() == '"' || text.front() == '\'';
    const auto part = text.substr(0, is_quoted ? length_of_literal(text) : text.find_first_of(" \t\r\n.=]#"));
    if (part.size() < (is_quoted ? 2 : 1)) return;
    path.push_back(is_quoted ? part.substr(1, part.size() - 2) : part);
    if (part.front() == '"' && part.find('\\') != std::string_view::npos) {
      try {
        path.back() = unescaped_.emplace_back(toml::parse(fmt::format("id = {}", part))["id"].value_or(""));
      } catch (const toml::parse_error&) {
        return;  // Its piece names the line.
      }
    }
    text = after_any(text.substr(part.size()), " \t");
    if (!text.starts_with('.')) return;
    text.remove_prefix(1);
  }
}

void catalog_document::split(std::string_view text) {
  std::string_view header;
  std::vector<std::string_view> header_path;
  std::vector<std::string_view> path;
  for (std::size_t line = 1; !text.empty();) {
    const auto [own, values, is_closed] = first_statement(text);
    const auto start = after_any(own, " \t\r\n");
    const bool is_header = start.starts_with('[');
    if (is_header) {
      header = own;
      header_path.clear();
      add_key(start.substr(start.starts_with("[[") ? 2 : 1), header_path);
    }
    path = header_path;
    if (!is_header) add_key(start, path);
    if (path.size() < 2 || std::ranges::count(plain_sections, path[0]) != 0) path.assign(2, {});
    stretch next{path[0], path[1], own, is_header ? "" : header, line, values};
    if (!is_closed) {
      // It has swallowed the rest of the file, whose absence would be blamed on other lines.
      next = {{}, {}, own.substr(0, max_values), {}, line};
      std::ignore = parse({next}, true);
    }
    auto* last = stretches_.empty() ? nullptr : &stretches_.back();
    const bool says_nothing = start.empty() || start.starts_with('#');
    if (last != nullptr && (says_nothing || (last->section == next.section && last->id == next.id))) {
      last->text = {last->text.data(), last->text.size() + own.size()};
      last->values += values;
    } else {
      stretches_.push_back(next);
    }
    line += lines_ended_in(own);
    text.remove_prefix(own.size());
  }
}

std::unique_ptr<catalog_document::piece> catalog_document::parse(std::vector<stretch> parts, bool is_root) {
  std::ranges::sort(parts, {}, &stretch::line);
  auto made = std::make_unique<piece>(piece{{name(), {}, &faults()}, {}});
  std::string text;
  const char* last_header = nullptr;
  std::size_t line = 1;
  std::size_t values = 0;
  for (const auto& each : parts) {
    if ((values += each.values) > max_values) {
      throw toml_fault{name(), each.line,
                       "one id, or what is written in one statement, has over 1,000,000 values"};
    }
    // The root has every header that names no id.
    if (!is_root && !each.header.empty() &&
        std::exchange(last_header, each.header.data()) != each.header.data()) {
      made->origin.lines[line] = each.line;
      text += each.header;
      line += lines_ended_in(each.header);
    }
    made->origin.lines[line] = each.line;
    text += each.text;
    line += lines_ended_in(each.text);
  }
  made->table = parse_toml(text, made->origin);
  return made;
}

catalog_document::stretch_range catalog_document::stretches_of(std::string_view section) const {
  return {std::ranges::lower_bound(stretches_, section, {}, &stretch::section),
          std::ranges::upper_bound(stretches_, section, {}, &stretch::section)};
}

void catalog_document::for_each(std::string_view section, const economy::catalog& /*known*/,
                                const member_visitor& visit) try {
  const auto visit_all = [&](const piece& parsed) {
    parsed.value().with(section, [&](const toml_value& ids) { ids.with_each(visit); });
  };
  if (!is_readable()) return;
  visit_all(*root_);
  for (auto [next, end] = stretches_of(section); next != end;) {
    std::vector<stretch> parts;
    for (std::size_t bytes = 0; next != end && (bytes < piece_bytes_ || next->id == parts.back().id); ++next)
      bytes += parts.emplace_back(*next).text.size();
    visit_all(*parse(std::move(parts), false));
  }
} catch (const toml_fault& found) {
  list_syntax_faults(found);
}

std::size_t catalog_document::count(std::string_view section) const {
  const auto* in_root = root_->table[section].as_table();
  auto ids = in_root != nullptr ? in_root->size() : 0;
  std::optional<std::string_view> last;
  for (auto [next, end] = stretches_of(section); next != end; ++next) {
    if (std::exchange(last, next->id) != next->id) ++ids;
  }
  return ids;
}

}  // namespace bursar::codec
