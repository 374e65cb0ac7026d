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
