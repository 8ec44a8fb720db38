#pragma once

#include <memory>
#include <optional>

namespace bursar::economy {

/// An optional value that is large and rare, and so takes its room only when it is there.
template <class T>
class boxed {
 public:
  boxed() = default;
  boxed(T value) : value_(std::make_unique<T>(std::move(value))) {}
  boxed(const boxed& other) : value_(other ? std::make_unique<T>(*other) : nullptr) {}
  boxed(boxed&&) noexcept = default;
  boxed& operator=(boxed other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }
  ~boxed() = default;

  [[nodiscard]] bool has_value() const { return value_ != nullptr; }
  explicit operator bool() const { return has_value(); }
  T& emplace(T value = {}) { return *(value_ = std::make_unique<T>(std::move(value))); }

  [[nodiscard]] T value_or(T otherwise) const { return value_ ? *value_ : std::move(otherwise); }

  /// Each throws `std::bad_optional_access` if there is none.
  const T& operator*() const { return value_ ? *value_ : throw std::bad_optional_access{}; }
  T& operator*() { return value_ ? *value_ : throw std::bad_optional_access{}; }
  const T* operator->() const { return &**this; }
  T* operator->() { return &**this; }

  bool operator==(const boxed& other) const {
    return value_ && other ? *value_ == *other : value_ == other.value_;
  }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace bursar::economy
