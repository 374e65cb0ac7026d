// Draws source text. Its places come in bytes, while strings are indexed by UTF-16 units.

// A row shows at most this many units of a line, since generated code may have millions.
const MAX_ROW_TEXT = 2000;

// Returns a function from a column of the line to an index in its text.
function indexer(text) {
	if (/^[\0-\x7f]*$/.test(text))
		return (column) => Math.min(Math.max(column - 1, 0), text.length);
	const indexes = [0];
	let index = 0;

	for (const character of text) {
		const code = character.codePointAt(0), isStray = code >> 8 === STRAY_BYTES >> 8;

		for (let bytes = code < 0x80 || isStray ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4; bytes; bytes--)
			indexes.push(index);
		index += character.length;
	}
	return (column) => indexes[column] ?? text.length;
}

const showStrayBytes = (text) => text.replace(/[\udc80-\udcff]/gu,
	(stray) => `\\x${(stray.charCodeAt(0) - STRAY_BYTES).toString(16).toUpperCase()}`);

const lacksOutcome = (branch) => branch.counts.includes(0);

// Code that never ran is `missed`, and a condition that went only one way is `partial`.
function codeOf(line) {
	const whole = line.text, { segments } = line;

	if (whole === undefined)
		return element("span.quiet", "no source text");
	const text = whole.slice(0, MAX_ROW_TEXT), indexOf = indexer(text);
	const kinds = new Array(text.length).fill(""), badges = new Map(), parts = [];

	for (const { column, endLine, endColumn } of line.branches.filter((branch) => branch.endLine && lacksOutcome(branch)))
		kinds.fill("partial", indexOf(column), endLine === line.number ? indexOf(endColumn) : text.length);
	segments.forEach(({ column, count, isEntry, isMissed }, at) => {
		const start = indexOf(column);

		if (isMissed)
			kinds.fill("missed", Math.max(start, text.search(/\S|$/)), indexOf(segments[at + 1]?.column ?? Infinity));
		if (report.showsRegionCounts && isEntry && (count !== line.count || !report.showsLineCounts))
			badges.set(start, count);
	});
	for (let start = 0, end = 1; start < text.length; start = end++) {
		while (end < text.length && kinds[end] === kinds[start] && !badges.has(end))
			end++;
		const piece = showStrayBytes(text.slice(start, end));
		// The count is drawn by a style, so that it is not copied with the code.
		parts.push(badges.has(start) && withAttributes(element("span.badge"), { "data-count": formatCount(badges.get(start)) }),
			kinds[start] ? element(`mark.${kinds[start]}`, piece) : piece);
	}
	return element("code", parts, whole.length > text.length && chip("note", `${formatCount(whole.length - text.length)} more characters`));
}

// Returns the start of the text of a range. Without an end, it is the word that starts there.
function excerpt(listing, { line, column, endLine, endColumn }) {
	const LONGEST = 120, text = (listing.textAt(line) ?? "").slice(0, MAX_ROW_TEXT), indexOf = indexer(text);
	const rest = text.slice(indexOf(column), endLine === line ? indexOf(endColumn) : undefined);
	const shown = endLine ? rest.slice(0, LONGEST) : /^[\p{L}\p{N}_$]*/u.exec(rest)[0];

	return showStrayBytes(shown) + (endLine > line || (endLine && rest.length > LONGEST) ? " …" : "") || `column ${column}`;
}

// An estimate of the widest row, with room for the indentation and the counts of regions.
function codeWidth(lines) {
	const widthOf = (text) => text.length + (text.includes("\t") ? text.match(/\t/g).length * report.tabSize : 0);
	const longest = lines.reduce((most, { text }) => Math.max(most, widthOf(text?.slice(0, MAX_ROW_TEXT) ?? "")), 0);

	return `minmax(${Math.ceil(7.3 * longest) + 40}px, 1fr)`;
}
