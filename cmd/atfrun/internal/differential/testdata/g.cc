#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include <gtest/gtest.h>

// Both pass only if each has a process of its own.
static int runs;
TEST(Basic, Passes) { EXPECT_EQ(0, runs++); EXPECT_STREQ("w", std::getenv("TEST_ENV_word")); }
TEST(Basic, PassesAlone) { EXPECT_EQ(0, runs++); std::printf("no newline"); }

TEST(Basic, Fails) { EXPECT_EQ(1, 2) << "why"; FAIL() << "second"; }
TEST(Basic, Throws) { throw std::runtime_error("boom"); }
TEST(Basic, Skips) { GTEST_SKIP() << "no disk"; }
TEST(Basic, DISABLED_Fails) { FAIL(); }
TEST(Basic, Exits) { std::exit(0); }
TEST(Basic, IsKilled) { std::raise(SIGKILL); }
TEST(DISABLED_Suite, Fails) { FAIL(); }

TEST(ExitDeathTest, Dies) { EXPECT_EXIT(std::exit(3), testing::ExitedWithCode(3), ""); }
TEST(ExitDeathTest, Lives) { EXPECT_DEATH(runs++, ""); }

struct BadSetUp : testing::Test {
	static void SetUpTestSuite() { FAIL() << "set-up"; }
};
TEST_F(BadSetUp, Test) {}

struct Number : testing::TestWithParam<int> {};
TEST_P(Number, IsOdd) { EXPECT_EQ(1, GetParam() % 2); }
INSTANTIATE_TEST_SUITE_P(Small, Number, testing::Values(1, 2));

// These names hold characters that mean something in a filter.
struct Names {
	template <class T> static std::string GetName(int) { return sizeof(T) == 1 ? "std::byte" : "long-int"; }
};
template <class T> struct Typed : testing::Test {};
using Types = testing::Types<char, long>;
TYPED_TEST_SUITE(Typed, Types, Names);
TYPED_TEST(Typed, IsOneByte) { EXPECT_EQ(1u, sizeof(TypeParam)); }
