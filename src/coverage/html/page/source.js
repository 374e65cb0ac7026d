// The listing of one file, and the keys that lead to what is not covered.

const isIncomplete = ({ covered, total }) => covered < total;

// Uncovered lines that follow each other are one stop, even with lines between them that have no code.
function startsUncoveredLines(rows, index) {
	const { count, listing } = rows[index];
	let before = index - 1;

	if (count !== 0)
		return false;
	while (rows[before]?.count === null)
		before--;
	return !(rows[before] instanceof Line && rows[before].listing === listing && rows[before].count === 0);
}

// The first key of each leads to the next such line, and the second to the previous one.
const JUMPS = [
	{ keys: ["n", "p"], noun: "uncovered line", metric: LINES, test: (line, rows, index) => startsUncoveredLines(rows, index) },
	{ keys: ["r", "R"], noun: "missed region", metric: REGIONS,
		test: (line) => line.segments.some(({ isEntry, isMissed }) => isEntry && isMissed) },
	{ keys: ["b", "B"], noun: "missed branch", metric: BRANCHES,
		test: (line) => line.branches.some(lacksOutcome) || (line.decisions.length > 0 && isIncomplete(line.conditionTally)) },
];

function tallyColumn(title, tallyFor) {
	return { title, isNumber: true, width: `calc(${title.length + 1}ch + 20px)`, cell(row) {
		const tally = row instanceof Line && tallyFor(row);
		return tally.total > 0 && chip(isIncomplete(tally) ? "missed" : "passed", formatTally(tally));
	} };
}

function headingLabel(heading) {
	const { isMacro, subject, parent, listing } = heading;
	const isShared = isMacro && parent.uses.some((use) => use !== subject && use.column === subject.column);

	return [chip("note", isMacro ? "macro" : "instantiation"),
		listing.missedLines > 0 && chip("missed", `${plural(listing.missedLines, "line")} uncovered`),
		element("code", headingName(heading)), isMacro && element("span.quiet.after", `${baseName(listing.path)}:${listing.firstLine}`),
		isShared && subject.owner && element("span.quiet.after", `in ${subject.owner.name}`)];
}

// The counts of a template's lines are sums, which hide what only some instantiations have missed.
function instantiationsLabel({ instantiations, listing }) {
	const lacking = instantiations.filter(({ view }) => missedLines(listing.data.pieces[view][0])).length;

	return instantiations.length > 0 && element("span.after", chip("note", plural(instantiations.length, "instantiation")),
		lacking > 0 && chip("missed", `${formatCount(lacking)} with uncovered lines`));
}

function sourceCell(row) {
	return [twisty(row.depth), row instanceof Line ? [codeOf(row), instantiationsLabel(row)] : headingLabel(row)];
}

function listingColumns(lines, data) {
	const views = [data.view, ...data.pieces.filter((piece) => typeof piece[0] !== "string")];
	const largest = lines.reduce((most, { count }) => (count > most ? count : most), 0);

	return [
		{ title: "Line", isNumber: true, isAscending: true, width: "calc(7ch + 20px)", key: (row) => row.number,
			cell: (row) => row instanceof Line && element("span.quiet", String(row.number)) },
		report.showsLineCounts && { title: "Count", isNumber: true, width: `calc(${Math.max(formatCount(largest).length, 7)}ch + 20px)`,
			key: (row) => row.count, cell: ({ count }) => count !== null && element("span.count", formatCount(count)) },
		views.some((view) => view[2].length) && tallyColumn("Branches", (line) => line.branchTally),
		views.some((view) => view[3].length) && tallyColumn("MC/DC", (line) => line.conditionTally),
		{ title: "Source", width: codeWidth(lines), cell: sourceCell },
	];
}

function jumpButtons(jump) {
	return element("span.jumps", JUMPS.map((kind) => element("span", kind.keys.map((key, index) => {
		const label = `${index ? "Previous" : "Next"} ${kind.noun}`;
		const button = withAttributes(element("button", element("kbd", key), index ? " previous" : ` next ${kind.noun}`),
			{ type: "button", title: label, "aria-label": label, "aria-keyshortcuts": key });

		button.addEventListener("click", () => jump(key));
		return button;
	}))));
}

function fileHeader(file) {
	return element("div.file", element("h2", link(addressOf("files", { row: rowName("files", file) }), shortPath(file))),
		element("div.metrics", report.metrics.filter((metric) => tallyOf(file, metric).total).map((metric) =>
			element("span.metric", element("span.quiet", metric.title), tallyLabel(tallyOf(file, metric))))));
}

class ListingPanel extends TreePanel {
	constructor(file, data) {
		const { functions, lines } = readFile(data);

		super({ id: "listing", noun: "line", rows: lines, roots: lines, order: "Line", opened: { has: (row) => Boolean(row.isMacro) },
			columns: listingColumns(lines, data), searched: { texts: (line) => [line.text] },
			details: (row) => (row instanceof Line ? lineDetails(row, functions) : headingDetails(row)),
			activate: (row) => (this.found || !this.hasFirstOrder ? this.showInPlace(row) : this.toggle(row)) });
		this.file = file;
		this.isCutShort = data.text.length > 0 && lines.at(-1)?.number > data.text.length;
		this.node.prepend(fileHeader(file));
		this.status.after(jumpButtons((key) => this.jump(key)));
		this.node.addEventListener("keydown", (event) => {
			if (!isShortcut(event) && event.target !== this.search)
				this.jump(event.key);
		});

		const { decorate } = this.grid;
		this.grid.decorate = (node, row) => {
			decorate(node, row);
			node.classList.toggle("nested", row.depth > 0);
			if (row instanceof Line && row.count !== null)
				node.classList.add(row.count ? "covered" : "uncovered");
		};
	}

	// Only the lines of the file itself are searched and sorted.
	arrange(rows) {
		return this.hasFirstOrder || rows[0]?.parent ? rows : super.arrange(rows);
	}

	findMatches(words) {
		const test = searchFor(words, this.searched, this.grid.columns), matches = test && new Set(this.all.filter(test));
		return test && { words, matches, above: this.opened, shown: { has: (row) => row.parent || matches.has(row) }, toggled: new Set() };
	}

	find(id) {
		return id.split("/").reduce((row, number) => row?.children.find((child) => String(child.number) === number), { children: this.all });
	}

	withId(id) {
		return this.find(id);
	}

	showInPlace(row) {
		this.search.value = "";
		this.sort(this.firstColumn);
		this.reveal(row);
	}

	jump(key) {
		const kind = JUMPS.find(({ keys }) => keys.includes(key)), { grid } = this;

		if (!kind)
			return;
		if (this.found || !this.hasFirstOrder)
			this.showInPlace(grid.selected);
		const found = findAround(grid, key === kind.keys[0] ? 1 : -1, (row, index) => row instanceof Line && kind.test(row, grid.rows, index));
		if (found) {
			grid.select(grid.rows.indexOf(found));
			grid.centre();
			this.showCount(null);
		} else {
			this.status.textContent = isIncomplete(tallyOf(this.file, kind.metric))
				? `Each ${kind.noun} is within an instantiation, a macro or a line that other code shares`
				: `No ${kind.noun}`;
		}
		grid.node.focus({ preventScroll: true });
	}

	get parts() {
		return { file: rowName("files", this.file), ...super.parts };
	}

	open(parts, state) {
		if (this.isCutShort)
			announce("The source has changed since the build: the program has code past its end. Counts may be on the wrong lines.");
		else if (this.file.state)
			announce(this.file.state.message);
		super.open(parts, state);
	}
}

// Without a name, it is the file that is selected in the tree, or else the first.
function findFile(name) {
	const selected = VIEWS[0].made?.grid.selected;

	if (name === undefined)
		return selected && !selected.folders ? selected : report.files[0];
	return report.files.find((file) => rowName("files", file) === name);
}

// Shows the file that the address names, once its data has come. It keeps only that file.
class SourceView {
	node = element("div");
	panel = null;
	asked = null; // the `parts` and `state` that are waiting for data

	get parts() {
		return (this.asked ?? this.panel).parts;
	}

	get state() {
		return (this.asked ?? this.panel).state;
	}

	async open(parts, state) {
		const file = findFile(parts.file);
		const asked = this.asked = { parts, state };
		const say = (text, role = "alert") => this.node.replaceChildren(withAttributes(element("p.empty", text), { role }));

		if (!file || file !== this.panel?.file) {
			this.panel = null;
			if (!file) {
				say(`This report has no file${parts.file ? ` named “${parts.file}”` : ""}.`);
				return;
			}
			say(`Loading ${file.name}`, "status");
			const data = await loadFile(file).catch((error) => this.asked === asked && say(error.message));
			// The reader may have gone elsewhere in the meantime.
			if (!data || this.asked !== asked || !this.node.isConnected)
				return;
			this.panel = new ListingPanel(file, data);
			this.node.replaceChildren(this.panel.node);
		}
		this.panel.open(parts, state);
		this.asked = null;
		bookmark.update();
	}
}
