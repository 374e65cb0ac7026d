// What the words in a search box mean. A row matches if each word occurs in one of its texts, in any
// case. Words in quotes are one phrase. Where rows are hot or cold, those two words ask for that
// instead, unless they are quoted, and "not" before one of them reverses it.

const TERM = /"([^"]*)"?|(not\s+)?(hot|cold)(?!\S)|\S+/gi;

// Returns a predicate on rows, or null if there are no words. `texts` gives the strings of a row, and
// `temperature`, if there is one, gives "hot", "cold" or null. In place of `texts`, `matcher` may turn
// a predicate on a list of strings into one on rows.
function searchFor(words, { texts, temperature, matcher }) {
	const tests = Array.from(words.matchAll(TERM), ([term, phrase, not, heat]) => {
		if (heat && temperature)
			return (row) => (temperature(row) === heat.toLowerCase()) !== Boolean(not);
		const pattern = new RegExp((phrase ?? term).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
		const occurs = (strings) => strings.some((text) => text && pattern.test(text));

		return matcher ? matcher(occurs) : (row) => occurs(texts(row));
	});

	return tests.length ? (row) => tests.every((test) => test(row)) : null;
}

const nameTexts = (name) => [name.readable, name.symbol];
const placeText = ({ file, line }) => (file && line ? `${file}:${line}` : file);
