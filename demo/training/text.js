// Strings, regular expressions, objects used as maps, and JSON.

var SYLLABLES = ["ka", "lo", "mi", "ne", "ru", "sha", "ti", "vo"];

function makeText(words) {
	var parts = [], state = 7;
	for (var i = 0; i < words; i++) {
		var word = "";
		do {
			state = state * 16807 % 2147483647;
			word += SYLLABLES[state >> 8 & 7];
		} while (state % 3 !== 0 && word.length < 8);
		parts.push(i % 9 === 8 ? word + "." : word);
	}
	return parts.join(" ");
}

function countWords(text) {
	var counts = {};
	text.replace(/\./g, "").split(" ").forEach(function (word) {
		var key = word.charAt(0).toUpperCase() + word.substring(1);
		counts[key] = (counts[key] || 0) + 1;
	});
	return counts;
}

function checksum(text) {
	var sum = 0;
	for (var i = 0; i < text.length; i++)
		sum = (sum << 5) - sum + text.charCodeAt(i) | 0;
	return sum;
}

var text = makeText(40000);
var counts = JSON.parse(JSON.stringify(countWords(text)));
[Object.keys(counts).length, checksum(text)].join(" ");
