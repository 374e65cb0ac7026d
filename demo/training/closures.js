// Calls, closures and the array built-ins that take a function.

function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function range(length) {
	var items = [];
	while (items.length < length)
		items.push(items.length);
	return items;
}

function scrambler(factor) {
	return function (n) { return (n * factor ^ n >> 3) & 1023; };
}

function sumOfMedians(rounds) {
	return range(rounds).reduce(function (sum, round) {
		var items = range(500)
			.map(scrambler(2 * round + 3))
			.filter(function (n) { return n % 3 !== 0; })
			.sort(function (a, b) { return a - b; });
		return sum + items[items.length >> 1];
	}, 0);
}

[fibonacci(26), sumOfMedians(50)].join(" ");
