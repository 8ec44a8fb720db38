// The sample loop of docs/guides/embedding.md.
#include "examples/settle.hpp"

#include <gtest/gtest.h>

namespace bursar::test {
namespace {

/// Answers with these statuses in turn.
class scripted_service final : public service {
 public:
  explicit scripted_service(std::vector<status> answers) : answers_(std::move(answers)) {}

  [[nodiscard]] bool has_given_all() const { return next_ == answers_.size(); }

 private:
  void accept(request /*asked*/, callback done) override { done({.status = answers_.at(next_++)}); }

  std::vector<status> answers_;
  std::size_t next_ = 0;
};

TEST(SampleSettle, NeverSaysThatAnOrderWhichMayHaveLandedFailed) {
  using enum status;
  scripted_service economy{{unknown, unavailable, unavailable, unavailable, unavailable}};
  EXPECT_EQ(settle(economy, {}).status, unknown);
  EXPECT_TRUE(economy.has_given_all());
}

TEST(SampleSettle, EndsAtAFinalResult) {
  scripted_service economy{{status::unknown, status::refused}};
  EXPECT_EQ(settle(economy, {}).status, status::refused);
}

}  // namespace
}  // namespace bursar::test
