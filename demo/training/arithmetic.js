// Loops, arrays and number crunching.

function countPrimes(limit) {
	var composite = [], count = 0;
	for (var i = 0; i <= limit; i++)
		composite.push(false);
	for (var n = 2; n <= limit; n++) {
		if (composite[n])
			continue;
		count++;
		for (var multiple = n * n; multiple <= limit; multiple += n)
			composite[multiple] = true;
	}
	return count;
}

function collatzSteps(n) {
	var steps = 0;
	for (; n !== 1; steps++)
		n = n % 2 === 0 ? n / 2 : 3 * n + 1;
	return steps;
}

function circleArea(slices) {
	var area = 0;
	for (var i = 0; i < slices; i++) {
		var x = (i + 0.5) / slices;
		area += Math.sqrt(1 - x * x);
	}
	return 4 * area / slices;
}

function longestCollatz(limit) {
	var longest = 0;
	for (var n = 1; n < limit; n++)
		longest = Math.max(longest, collatzSteps(n));
	return longest;
}

[countPrimes(200000), longestCollatz(8000), circleArea(100000).toFixed(5)].join(" ");
