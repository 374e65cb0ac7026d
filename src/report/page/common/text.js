// Helpers that create elements and format text and numbers. No string is ever parsed as HTML.

// Control and bidirectional characters can hide or reorder nearby text, so they are shown escaped.
const INVISIBLE = /[\0-\x08\x0a-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

function visible(text) {
	return text.replace(INVISIBLE, (character) => {
		const digits = character.charCodeAt(0).toString(16).toUpperCase();
		return digits.length > 2 ? `\\u${digits.padStart(4, "0")}` : `\\x${digits.padStart(2, "0")}`;
	});
}

// `kind` is a tag with any classes: "span.chip.hot". Children may be arrays; false ones are skipped.
function element(kind, ...children) {
	const [tag, ...classes] = kind.split(".");
	const node = document.createElement(tag);

	node.classList.add(...classes);
	for (const child of children.flat(Infinity))
		if (child)
			node.append(typeof child === "string" ? visible(child) : child);
	return node;
}

function withAttributes(node, attributes) {
	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	return node;
}

function link(address, ...children) {
	return withAttributes(element("a", children), { href: address });
}

// A count is a number, a BigInt where a number would round, or null if it is unknown.
const exact = (count) => (typeof count === "string" ? BigInt(count) : count);
const grouped = new Intl.NumberFormat("en-US");
const formatCount = (count) => (count === null ? "–" : grouped.format(count));
const plural = (count, noun, nouns = `${noun}s`) => `${formatCount(count)} ${count === 1 ? noun : nouns}`;
const fraction = (part, whole) => (whole ? Number(part) / Number(whole) : 0);
const compare = (a, b) => (a > b) - (a < b);
const falling = (key) => (a, b) => compare(b[key], a[key]);

// Unknown values sort last in both directions.
function sortedBy(rows, key, isAscending) {
	const keys = rows.map((row) => key(row)).map((value) => (typeof value === "string" ? value.toLowerCase() : value));

	return Array.from(keys.keys())
		.sort((a, b) => (keys[a] === null) - (keys[b] === null) || (isAscending ? 1 : -1) * compare(keys[a], keys[b]))
		.map((index) => rows[index]);
}

function add(a, b) {
	const isExact = typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b);
	return isExact ? a + b : BigInt(a) + BigInt(b);
}

const sum = (rows, key) => rows.reduce((total, row) => add(total, row[key]), 0);

// Formats a percentage, rounded down as `explain` prints it. It is 100% only for the whole, and 0%
// only for zero.
function formatShare(part, whole) {
	if (!part || !whole)
		return "0%";
	if (compare(part, whole) === 0)
		return "100%";
	const percent = 100 * fraction(part, whole);
	if (percent < 0.1)
		return "<0.1%";
	const tenths = BigInt(part) * 1000n / BigInt(whole);
	return `${tenths / 10n}.${tenths % 10n}%`;
}

function segment(kind, part, whole) {
	const node = element(`span.${kind}`);

	node.style.width = `${100 * Math.min(fraction(part, whole), 1)}%`;
	return node;
}

// The bar is scaled to `longest`, not `whole`, so that small shares can still be compared.
function shareBar(kind, part, whole, longest = whole) {
	return element("span.share", element("span.figure", formatShare(part, whole)),
		element("span.bar", segment(kind, part, longest)));
}

const chip = (kind, text) => element(`span.chip.${kind}`, text);
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

// Builds a definition list from [term, value] pairs, leaving out those without a value.
function facts(...pairs) {
	return element("dl", pairs.filter(([, value]) => value).map(([term, value]) => [element("dt", term), element("dd", value)]));
}

// A list in the details shows at most this many items.
const MAX_ITEMS = 300;

function titled(title, items, show = (item) => item) {
	return items.length > 0 && [element("h3", title), element("ul",
		items.slice(0, MAX_ITEMS).map((item, index) => element("li", show(item, index))),
		items.length > MAX_ITEMS && element("li.quiet", `and ${formatCount(items.length - MAX_ITEMS)} more`))];
}
