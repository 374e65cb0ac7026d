// Helpers that build columns and the details pane.

function countColumn(title, key, rows) {
	const largest = rows.reduce((most, row) => (key(row) > most ? key(row) : most), 0);
	const width = Math.max(formatCount(largest).length, title.length + 2);

	return { title, key, isNumber: true, isCount: true, width: `calc(${width}ch + 20px)`, cell: (row) => formatCount(key(row)) };
}

function shareColumn(title, kind, key, whole, longest) {
	return { title, key, isAscending: false, width: "140px", cell: (row) => shareBar(kind, key(row), whole, longest) };
}

function textColumn(title, key, cell = key, weight = 1) {
	return { title, key, cell, width: `minmax(${60 + 50 * weight}px, ${weight}fr)` };
}

function nameLabel(name) {
	return [element("code", name.text), name.file && element("span.quiet.after", baseName(name.file))];
}

const nameLink = (name) => (name.function ? rowLink("functions", name.function, nameLabel(name)) : nameLabel(name));

function nameHeading(name) {
	return [element("h2", element("code", name.text)),
		name.symbol !== name.text && element("p.quiet", element("code", name.symbol))];
}

// Without a line, the link leads to the file's hottest one.
function sourceLink({ file, line }, text) {
	return report.sourceByPath.has(file) ? link(sourceAddress(file, line), text) : text;
}

function placeLink(place, shorten = (path) => path) {
	return sourceLink(place, place.file && shorten(place.file) + (place.line ? `:${place.line}` : ""));
}

function hottestLineLink({ file, hottestLine }) {
	const count = report.sourceByPath.get(file)?.heat.get(hottestLine);

	return count > 0 && [sourceLink({ file, line: hottestLine }, `line ${hottestLine}`), element("span.quiet", `, with ${formatCount(count)}`)];
}

function placeColumn() {
	return textColumn("Source", (row) => (row.file ? `${baseName(row.file)}:${String(row.line).padStart(10)}` : null),
		(row) => placeLink(row, baseName), 1);
}

const siteLabel = (row) => `${report.kind.site}${site(row)}`;
const siteKey = (row) => row.offset * 2 ** 32 + row.discriminator;

// A sample's line offset is relative to the function's first line, and is a signed 16-bit number.
function sitePlace(name, { offset }) {
	const caller = name.function, line = caller?.line && caller.line + ((offset << 16) >> 16);
	return report.kind.hasLines && line > 0 ? placeLink({ file: caller.file, line }) : "";
}

const nameTexts = (name) => [name.readable, name.symbol];
const placeText = ({ file, line }) => (file && line ? `${file}:${line}` : file);
