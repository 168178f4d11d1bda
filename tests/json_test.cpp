#include "utils/json.h"

#include <random>

#include "tests/support.h"
#include "utils/text.h"

namespace tcbench {
namespace {

const std::string kDocument =
    R"( {"a": [1, -2.5e+3, true, null, {"b": []}], "c\u0041": "x\"\n\u00e9"} )";

TEST(Json, ReadsValuesAndKeepsTheirText) {
  const Json::Members members = Json::parse(kDocument).members();
  const std::vector<Json> items = members.at("a").items();
  ASSERT_EQ(items.size(), 5);
  EXPECT_EQ(items[1].number(), -2500);
  EXPECT_EQ(items[4].text(), R"({"b": []})");
  EXPECT_EQ(members.at("cA").string(), "x\"\n?");
  EXPECT_CONTAINS(input_error([&] { items[2].number(); }), "not a number");
  EXPECT_CONTAINS(input_error([&] { items[0].members(); }), "not an object");
}

TEST(Json, RefusesWhatIsNotJson) {
  for (const std::string& text :
       split(R"(|[1,]|{"a"}|{1:2}|NaN|01|1.|[1 2]|"\x"|"\u12"|{} x)", '|'))
    EXPECT_THROW(Json::parse(text), InputError) << text;
  EXPECT_THROW(Json::parse(std::string(100000, '[')), InputError);
  for (std::size_t size = 0; size + 1 < kDocument.size(); ++size)
    EXPECT_THROW(Json::parse(kDocument.substr(0, size)), InputError) << size;
}

TEST(Json, ADamagedDocumentIsReadOrRefused) {
  std::mt19937 generator(1);
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = kDocument;
    text[generator() % text.size()] = static_cast<char>(generator());
    refused += static_cast<int>(input_error([&] { Json::parse(text).members(); }) != "no error");
  }
  EXPECT_GT(refused, 2500);
  EXPECT_LT(refused, 5000);
}

}  // namespace
}  // namespace tcbench
