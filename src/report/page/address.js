// The address of the page says what it shows: "#view?row=NAME&search=WORDS&sort=COLUMN&order=ORDER".
// Rows go by their names, so an address keeps its meaning when the report is made again. What is of
// no use to another reader, such as the scroll position, is kept in the history's state instead.

function addressOf(view, parts = {}) {
	const query = new URLSearchParams(Object.entries(parts).filter(([, value]) => value)).toString();
	return `#${view}${query && `?${query}`}`;
}

function readAddress(address) {
	const [, view, query] = /^#?([^?]*)\??(.*)$/s.exec(address);
	return { view, parts: Object.fromEntries(new URLSearchParams(query)) };
}

const site = ({ offset, discriminator }) => `${offset}${discriminator ? `.${discriminator}` : ""}`;

// A context is written as in a sample profile, outermost first: "main:4.1 @ outer:7 @ inner".
function frameName(frame) {
	let name = frame.name.symbol;

	for (let inner = frame; inner.parent; inner = inner.parent)
		name = `${inner.parent.name.symbol}:${site(inner)} @ ${name}`;
	return name;
}

function stackName(stack) {
	return framesOf(stack).reverse().map((frame) => `${frame.name.symbol}:${frame.offset}:${frame.column}`).join(" @ ") || "none";
}

// For each view, the name of one of its rows.
const ROW_NAMES = {
	losses: (row) => `${row.name.symbol || row.detail}: ${row.cause}`,
	unprofiled: (row) => row.file,
	functions: (row) => row.name.symbol,
	source: (line) => String(line.number),
	inlining: frameName,
	calls: (row) => `${row.name.symbol}:${site(row)}`,
	data: (row) => row.name.symbol,
	heap: (row) => stackName(row.stack),
};

// Browsers limit the length of an address, so a very long name gives way to its hash and its end.
const LONGEST_NAME = 4000, KEPT_END = 200;

function abridged(name) {
	let hash = 0;

	if (name.length <= LONGEST_NAME)
		return name;
	for (let index = 0; index < name.length; index++)
		hash = Math.imul(hash ^ name.charCodeAt(index), 16777619) >>> 0;
	return `${hash}…${name.slice(-KEPT_END).toWellFormed()}`;
}

const rowName = (view, row) => abridged(ROW_NAMES[view](row));
const rowLink = (view, row, ...children) => link(addressOf(view, { row: rowName(view, row) }), children);
const sourceAddress = (file, line) => addressOf("source", { file: abridged(file), row: line });

// Writes the current view into the history. Browsers allow about 200 writes in ten seconds, which a
// held key would exceed, so after a burst the writes are spaced out.
const bookmark = {
	BURST: 80,
	INTERVAL: 125, // in milliseconds
	describe: null, // returns the view's `address` and `state`; null while the view is being changed
	busyUntil: 0,
	timer: null,

	update() {
		const wait = this.busyUntil - performance.now() - this.BURST * this.INTERVAL;

		if (wait <= 0)
			this.write();
		else
			this.timer ??= setTimeout(() => this.write(), wait);
	},

	flush() {
		if (this.timer)
			this.write();
	},

	write() {
		this.cancel();
		const { address, state } = this.describe?.() ?? {};
		if (!address || (address === location.hash && JSON.stringify(state) === JSON.stringify(history.state)))
			return;
		this.busyUntil = Math.max(this.busyUntil, performance.now()) + this.INTERVAL;
		history.replaceState(state, "", address);
	},

	cancel() {
		clearTimeout(this.timer);
		this.timer = null;
	},
};
