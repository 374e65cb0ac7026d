// The rows of a file's listing, from the data that file_data.c writes. Below a line come headings,
// for the macros that it uses and the instantiations that start on it, and below each of those its
// own lines. Rows below the first level are made only when they are needed.

const NOTHING = Object.freeze([]);
const ENTRY = 1, GAP = 2; // kinds of segment

// A byte that is not UTF-8 becomes a lone surrogate, which no valid text has.
const STRAY_BYTES = 0xdc00;

function readText(line) {
	return Array.isArray(line)
		? line.map((piece) => (typeof piece === "string" ? piece : String.fromCharCode(STRAY_BYTES + piece))).join("")
		: line;
}

const readRange = ([line, column, endLine, endColumn]) => ({ line, column, endLine, endColumn });
const readBranch = (item) => ({ ...readRange(item), counts: item.slice(4).map(exact) });
const readUse = (item, owner) => ({ ...readRange(item), view: item[4], owner });

function readDecision(item) {
	const [conditions, vectors, falseCount, owner] = item.slice(4);

	return { ...readRange(item), vectors, falseCount, owner, conditions: conditions.map(([line, column, isFolded, ...pair]) =>
		({ line, column, isFolded, pair: pair[0] ? pair : null })) };
}

// Returns the index of the first record that is not before the line. `flat` has `size` values for
// each, and the one at `field` is its line.
function firstFrom(flat, size, field, line) {
	let low = 0, high = flat.length / size;

	while (low < high) {
		const middle = (low + high) >>> 1;

		if (flat[middle * size + field] < line)
			low = middle + 1;
		else
			high = middle;
	}
	return low * size;
}

function groupBy(items, key) {
	const groups = new Map();

	for (const item of items)
		groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
	return groups;
}

const byLine = (items) => groupBy(items, (item) => item.line);

// The coverage of a whole file, of one instantiation, or of one use of a macro.
class Listing {
	constructor(data, [runs, segments, branches, decisions, uses = NOTHING, text = null]) {
		Object.assign(this, { data, runs, segments });
		[this.path, this.firstLine, this.text] = text === null ? [null, 1, data.text] : data.pieces[text];
		this.branches = byLine(branches.map(readBranch).sort((a, b) => a.column - b.column));
		this.decisions = byLine(decisions.map(readDecision));
		this.uses = byLine(uses.map((use) => readUse(use)));
		this.instantiations = new Map();
	}

	// It is undefined where the source has no such line.
	textAt(number) {
		return readText(this.text[number - this.firstLine]);
	}

	countAt(number) {
		const at = firstFrom(this.runs, 3, 1, number);
		return this.runs[at] <= number ? exact(this.runs[at + 2]) : null;
	}

	// Returns the segments that start on the line, after the one that is carried into it, which has
	// column 0. Each `isMissed` if its code never ran; a gap is so only after such code.
	segmentsAt(number) {
		const { segments } = this, found = [];

		for (let at = Math.max(firstFrom(segments, 4, 0, number) - 4, 0); segments[at] <= number; at += 4) {
			const isCarried = segments[at] < number, count = exact(segments[at + 2]), kind = segments[at + 3];

			found.push({ column: isCarried ? 0 : segments[at + 1], count, isEntry: !isCarried && kind === ENTRY && count !== null,
				isMissed: count === 0 && (kind !== GAP || Boolean(found.at(-1)?.isMissed)) });
		}
		return found;
	}

	// Where the text is missing or too short, the lines on which counts change stand in for it.
	lines(parent, first, last) {
		const end = Math.min(last, this.firstLine + this.text.length - 1), numbers = [];

		for (let number = first; number <= end; number++)
			numbers.push(number);
		for (let at = firstFrom(this.segments, 4, 0, Math.max(first, end + 1)); this.segments[at] <= last; at += 4)
			if (this.segments[at] !== numbers.at(-1) && this.countAt(this.segments[at]) !== null)
				numbers.push(this.segments[at]);
		return numbers.map((number) => new Line(this, number, parent));
	}

	get missedLines() {
		return missedLines(this.runs);
	}
}

function missedLines(runs) {
	let missed = 0;

	for (let at = 0; at < runs.length; at += 3)
		missed += runs[at + 2] ? 0 : runs[at + 1] - runs[at] + 1;
	return missed;
}

// The `id` of a row is the way to it: "12" for a line, "12/1" for its first heading, and so on.
class Line {
	#children = null;

	constructor(listing, number, parent) {
		this.listing = listing;
		this.number = number;
		this.parent = parent;
		this.depth = parent ? parent.depth + 1 : 0;
		this.count = listing.countAt(number);
	}

	get id() {
		return this.parent ? `${this.parent.id}/${this.number}` : String(this.number);
	}

	get text() {
		return this.listing.textAt(this.number);
	}

	get segments() {
		return this.listing.segmentsAt(this.number);
	}

	get branches() {
		return this.listing.branches.get(this.number) ?? NOTHING;
	}

	get decisions() {
		return this.listing.decisions.get(this.number) ?? NOTHING;
	}

	get uses() {
		return this.listing.uses.get(this.number) ?? NOTHING;
	}

	get instantiations() {
		return this.listing.instantiations.get(this.number) ?? NOTHING;
	}

	get children() {
		return this.#children ??= [...this.uses.toSorted((a, b) => a.column - b.column), ...this.instantiations]
			.map((subject, index) => new Heading(subject, index + 1, this));
	}

	get branchTally() {
		const counts = this.branches.flatMap((branch) => branch.counts).filter((count) => count !== null);
		return { covered: counts.filter(Boolean).length, total: counts.length };
	}

	// As in the totals, a decision counts as in its best instantiation, unless those are merged.
	get conditionTally() {
		const tally = { covered: 0, total: 0 };
		const place = ({ column, endLine, endColumn }) => `${column} ${endLine} ${endColumn}`;

		for (const alike of groupBy(this.decisions, place).values()) {
			for (const [key, test] of [["covered", ({ isFolded, pair }) => !isFolded && pair], ["total", ({ isFolded }) => !isFolded]]) {
				const passing = alike.map(({ conditions }) => conditions.flatMap((condition, index) => (test(condition) ? [index] : [])));

				tally[key] += report.mergesInstantiations
					? new Set(passing.flat()).size : passing.reduce((most, { length }) => Math.max(most, length), 0);
			}
		}
		return tally;
	}
}

// Its `subject` is the use of a macro, or an instantiation.
class Heading {
	#listing = null;
	#children = null;

	constructor(subject, number, parent) {
		Object.assign(this, { subject, number, parent, depth: parent.depth + 1, id: `${parent.id}/${number}` });
		this.isMacro = subject.name === undefined;
	}

	get listing() {
		const { data } = this.parent.listing;
		return this.#listing ??= new Listing(data, data.pieces[this.subject.view]);
	}

	get count() {
		return this.isMacro ? exact(this.listing.segments[2]) ?? null : this.subject.count;
	}

	get children() {
		return this.#children ??= this.listing.lines(this, this.listing.segments[0], this.listing.segments.at(-4));
	}
}

// Returns the `functions` of a file, by where they start, and its `lines`.
function readFile(data) {
	const listing = new Listing(data, data.view);
	const functions = data.functions.map(([name, line, column, lastLine, count, view, uses]) =>
		({ name, line, column, lastLine, count: exact(count), view, uses }));

	listing.uses = byLine(functions.flatMap((owner) => owner.uses.map((use) => readUse(use, owner))));
	listing.instantiations = byLine(functions.filter(({ view }) => view !== null));
	if (!report.isByFunction)
		return { functions, lines: listing.lines(null, 1, Infinity) };
	let end = 0;
	return { functions, lines: functions.flatMap(({ line, lastLine }) => {
		const first = Math.max(line, end + 1);

		end = Math.max(end, lastLine);
		return listing.lines(null, first, lastLine);
	}) };
}
