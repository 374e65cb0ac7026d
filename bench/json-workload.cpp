// A C++ workload for bench/sampling: builds documents, then prints, parses and walks them.
// "train" and "test" use documents of different shapes and contents.

#include <cstdio>
#include <nlohmann/json.hpp>
#include <random>
#include <string>

using nlohmann::json;

static std::mt19937 dice;

static std::string word(unsigned longest)
{
	std::string text;

	for (unsigned left = 1 + dice() % longest; left; left--)
		text += dice() % 40 ? std::string(1, char('a' + dice() % 26)) : dice() % 2 ? "\n" : "é";
	return text;
}

static json any_value(int depth)
{
	json value;

	switch (dice() % (depth ? 9 : 6)) {
	case 0:
		return dice() % 3 ? json(dice() % 2 == 0) : json();
	case 1:
	case 2:
		return int(dice() % 100000) - 1000;
	case 3:
		return dice() % 1000000 / 128.0;
	case 4:
	case 5:
		return word(24);
	case 6:
		for (unsigned left = dice() % 10; left; left--)
			value.push_back(any_value(depth - 1));
		return value;
	default:
		for (unsigned left = dice() % 10; left; left--)
			value[word(10)] = any_value(depth - 1);
		return value;
	}
}

static json order(unsigned number)
{
	json items = json::array();

	for (unsigned left = 1 + dice() % 5; left; left--)
		items.push_back({ { "name", word(30) }, { "count", dice() % 20 }, { "price", dice() % 9999 / 100.0 } });
	return { { "id", number }, { "customer", { { "name", word(16) }, { "street", word(40) } } },
		 { "paid", dice() % 4 != 0 }, { "items", items } };
}

static size_t weigh(const json &value)
{
	size_t sum = value.is_string() ? value.get_ref<const std::string &>().size() : 1;

	if (value.is_structured())
		for (const json &member : value)
			sum += weigh(member);
	return sum;
}

int main(int argc, char **argv)
{
	bool trains = argc > 1 && argv[1] == std::string("train");
	json document;
	size_t sum = 0;

	dice.seed(trains ? 1 : 2);
	for (unsigned i = 0; i < 200; i++)
		document.push_back(trains ? any_value(3) : order(i));
	for (int round = 0; round < 200; round++) {
		json copy = json::parse(document.dump(round % 2 ? -1 : 2));
		sum += weigh(copy) + (copy == document);
	}
	std::printf("%zu\n", sum);
}
