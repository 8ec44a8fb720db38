#include "codec/zstd_lines.hpp"

#include <array>

#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>
#include <zstd.h>

#include "codec/decode_error.hpp"
#include "codec/files.hpp"

namespace bursar::codec {
namespace {

constexpr std::size_t zstd_buffer_bytes = std::size_t{128} * 1024;
/// Past any row that a server can store, in any form.
constexpr std::size_t max_zstd_line_bytes = std::size_t{256} << 20U;

std::size_t zstd_result(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw decode_error{fmt::format("zstd says: {}", ZSTD_getErrorName(result))};
  return result;
}

/// Visits the whole lines, and leaves the rest. The first `searched` bytes have no line feed.
bool visit_lines(std::string& text, std::size_t searched,
                 const std::function<bool(std::string_view)>& visit) {
  std::size_t start = 0;
  for (auto end = text.find('\n', searched); end != std::string::npos; end = text.find('\n', start)) {
    if (!visit(std::string_view{text}.substr(start, end - start))) return false;
    start = end + 1;
  }
  text.erase(0, start);
  if (text.size() > max_zstd_line_bytes) throw decode_error{"it has a line of over 256 MiB"};
  return true;
}

}  // namespace

class running_digest {
 public:
  running_digest() { check(context_ && EVP_DigestInit(context_.get(), EVP_sha256()) == 1); }

  void add(std::string_view bytes) {
    check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
  }

  std::string hex() {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
    check(EVP_DigestFinal(context_.get(), hash.data(), nullptr) == 1);
    return absl::BytesToHexString(std::string{hash.begin(), hash.end()});
  }

 private:
  static void check(bool worked) {
    if (!worked) throw error{"OpenSSL gives no SHA-256: check its configuration"};
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

struct zstd_line_writer::state {
  std::filesystem::path path;
  descriptor file;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string output = std::string(zstd_buffer_bytes, '\0');
  running_digest written{};
  std::size_t lines = 0;

  void compress(std::string_view text, ZSTD_EndDirective how) {
    ZSTD_inBuffer in{text.data(), text.size(), 0};
    for (bool has_more = true; has_more;) {
      ZSTD_outBuffer out{output.data(), output.size(), 0};
      const auto left = zstd_result(ZSTD_compressStream2(context.get(), &out, &in, how));
      write_whole(file, {output.data(), out.pos}, path.native());
      written.add({output.data(), out.pos});
      has_more = how == ZSTD_e_end ? left != 0 : in.pos != in.size;
    }
  }
};

zstd_line_writer::zstd_line_writer(const std::filesystem::path& path)
    : state_(new state{path, make_file(path)}) {
  zstd_result(ZSTD_CCtx_setParameter(state_->context.get(), ZSTD_c_checksumFlag, 1));
}

zstd_line_writer::~zstd_line_writer() = default;

void zstd_line_writer::add(std::string_view line) {
  state_->compress(line, ZSTD_e_continue);
  state_->compress("\n", ZSTD_e_continue);
  ++state_->lines;
}

std::string zstd_line_writer::finish() {
  auto& path = state_->path;
  state_->compress("", ZSTD_e_end);
  make_durable(state_->file, path);
  // Or the reading would only show the kernel's copy.
  posix_fadvise(state_->file.get(), 0, 0, POSIX_FADV_DONTNEED);
  auto checksum = state_->written.hex();
  try {
    std::size_t lines = 0;
    if (read_zstd_lines(path, [&](std::string_view) { return ++lines != 0; }) != checksum ||
        lines != state_->lines)
      throw decode_error{"its bytes differ"};
  } catch (const decode_error& cause) {
    throw error{fmt::format("{} doesn't read back as it was written: {}", path.string(), cause.what())};
  }
  return checksum;
}

std::string read_zstd_lines(const std::filesystem::path& path,
                            const std::function<bool(std::string_view)>& visit) {
  const descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC), "can't open " + path.string()};
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  running_digest checksum;
  std::string input(zstd_buffer_bytes, '\0');
  std::string output(zstd_buffer_bytes, '\0');
  std::string text;
  bool is_in_a_frame = true;
  while (const auto count = read(file.get(), input.data(), input.size())) {
    if (count < 0) throw error{with_errno("can't read " + path.string())};
    ZSTD_inBuffer in{input.data(), static_cast<std::size_t>(count), 0};
    checksum.add({input.data(), in.size});
    // A frame's last byte is taken only once all its text has been given.
    while (in.pos != in.size) {
      ZSTD_outBuffer out{output.data(), output.size(), 0};
      is_in_a_frame = zstd_result(ZSTD_decompressStream(context.get(), &out, &in)) != 0;
      const auto searched = text.size();
      if (!visit_lines(text.append(output, 0, out.pos), searched, visit)) return "";
    }
  }
  if (is_in_a_frame || !text.empty()) throw decode_error{"it is cut short"};
  return checksum.hex();
}

}  // namespace bursar::codec
