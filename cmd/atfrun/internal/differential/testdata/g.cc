#include <csignal>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>

#include <unistd.h>

#include <gtest/gtest.h>

// MODE chooses how main behaves.
static bool mode(const std::string &name) { return std::getenv("MODE") && name == std::getenv("MODE"); }

// noise prints the file of that name in the directory NOISE, if there is one.
static void noise(const std::string &point) {
	if (!std::getenv("NOISE")) return;
	std::ifstream file(std::getenv("NOISE") + ("/" + point));
	std::string text(std::istreambuf_iterator<char>(file), {});
	if (write(1, text.data(), text.size()) < 0) std::abort();
}

TEST(AFirst, Fails) { noise("test"); FAIL() << "not UTF-8: \xff <&>]]>"; }

// Both pass only if each has a process of its own.
static int runs;
TEST(Basic, Passes) { EXPECT_EQ(0, runs++); EXPECT_STREQ("w", std::getenv("TEST_ENV_word")); }
TEST(Basic, PassesAlone) { EXPECT_EQ(0, runs++); noise("test"); std::printf("no newline"); }

TEST(Basic, Fails) { EXPECT_EQ(1, 2) << "why"; FAIL() << "second"; }
TEST(Basic, Throws) { throw std::runtime_error("boom"); }
TEST(Basic, Skips) { noise("test"); GTEST_SKIP() << "no disk"; }
TEST(Basic, DISABLED_Fails) { FAIL(); }
TEST(Basic, Exits) { noise("test"); std::puts("[       OK ] Basic.Exits (0 ms)"); std::exit(0); }
TEST(Basic, IsKilled) { std::raise(SIGKILL); }
TEST(DISABLED_Suite, Fails) { FAIL(); }

TEST(ExitDeathTest, Dies) { EXPECT_EXIT(std::exit(3), testing::ExitedWithCode(3), ""); }
TEST(ExitDeathTest, Lives) { EXPECT_DEATH(runs++, ""); }

struct BadSetUp : testing::Test {
	static void SetUpTestSuite() { FAIL() << "set-up"; }
};
TEST_F(BadSetUp, Test) {}

struct BadTearDown : testing::Test {
	static void TearDownTestSuite() { FAIL() << "tear-down"; }
};
TEST_F(BadTearDown, Test) {}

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

// As a filter, the first name matches the second. No filter tells the third from the fourth.
struct Lookalikes {
	template <class T> static std::string GetName(int i) {
		const char *names[] = {"int*", "int&", "a:b", "a?b"};
		return names[i];
	}
};
template <class T> struct T2 : testing::Test {};
using FourTypes = testing::Types<char, short, signed char, long>;
TYPED_TEST_SUITE(T2, FourTypes, Lookalikes);
TYPED_TEST(T2, X) { EXPECT_EQ(1u, sizeof(TypeParam)); }

struct Global : testing::Environment {
	void SetUp() override {
		noise("set-up");
		if (mode("global-skip")) GTEST_SKIP() << "no GPU";
		if (mode("global-fatal")) FAIL() << "global set-up";
	}
	void TearDown() override {
		noise("tear-down");
		if (mode("global-tear-down")) FAIL() << "global tear-down";
	}
};

int main(int argc, char **argv) {
	noise("start");
	if (std::getenv("NOISE")) std::thread([] { for (int i = 0; i < 20; i++) noise("thread"); }).detach();
	testing::InitGoogleTest(&argc, argv);
	testing::AddGlobalTestEnvironment(new Global);
	auto &listeners = testing::UnitTest::GetInstance()->listeners();
	if (mode("no-printer")) delete listeners.Release(listeners.default_result_printer());
	if (mode("no-file")) {
		delete listeners.Release(listeners.default_xml_generator());
		testing::GTEST_FLAG(output) = "";
	}
	if (mode("own-filter")) testing::GTEST_FLAG(filter) = "AFirst.Fails:Basic.Passes";
	int status = RUN_ALL_TESTS();
	std::fflush(stdout);
	noise("end");
	return mode("no-status") ? 0 : status;
}
