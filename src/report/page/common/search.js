// What the words in a search box mean. A row matches if each word occurs in one of its texts, in any
// case, or is one of its counts. Words in quotes are one phrase. Where rows are hot or cold, those two
// words ask for that instead, unless they are quoted, and "not" before one of them reverses it.

const TERM = /"([^"]*)"?|(not\s+)?(hot|cold)(?!\S)|\S+/gi;

// Returns a predicate on rows, or null if there are no words. `texts` gives the strings of a row, and
// `temperature`, if there is one, gives "hot", "cold" or null. In place of `texts`, `matcher` may turn
// a predicate on a list of strings into one on rows.
function searchFor(words, { texts, temperature, matcher }, columns) {
	const tests = Array.from(words.matchAll(TERM), ([term, phrase, not, heat]) => {
		if (heat && temperature)
			return (row) => (temperature(row) === heat.toLowerCase()) !== Boolean(not);
		const pattern = new RegExp((phrase ?? term).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
		const occurs = (strings) => strings.some((text) => text && pattern.test(text));
		const hasText = matcher ? matcher(occurs) : (row) => occurs(texts(row));
		const digits = /^\d[\d,]*$/.test(term) && term.replaceAll(",", "");
		const hasCount = (row) => columns.some((column) => column.isCount && String(column.key(row)) === digits);

		return digits ? (row) => hasText(row) || hasCount(row) : hasText;
	});

	return tests.length ? (row) => tests.every((test) => test(row)) : null;
}
