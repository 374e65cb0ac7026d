// The inline tree: each function with the calls that were inlined into it.

const MAX_INDENT = 24;

function frameDetails(frame) {
	const chain = [];

	for (let inner = frame; inner.parent; inner = inner.parent)
		chain.push([nameLink(inner.parent.name), element("span.quiet.after", siteLabel(inner))]);
	return [nameHeading(frame.name),
		facts(["Total", `${formatCount(frame.total)} (${formatShare(frame.total, report.total)})`],
			["Self", formatCount(frame.self)],
			["Called at", frame.parent && sitePlace(frame.parent.name, frame)],
			["Profile", frame.name.function && rowLink("functions", frame.name.function, "in Functions")]),
		titled("Inlined into", chain)];
}

function frameLabel(frame) {
	const twisty = withAttributes(element("span.twisty"), { "aria-hidden": true });

	twisty.style.marginLeft = `${16 * Math.min(frame.depth, MAX_INDENT)}px`;
	return [twisty, nameLabel(frame.name)];
}

class TreePanel extends Panel {
	// A search has its own set of open frames, so the tree is as it was once the search is cleared.
	// Each set holds the frames that the reader has opened or closed against the default.
	toggled = new Set();
	found = null; // during a search: its `words`, the frames `above` its matches, all those `shown`, and `toggled`

	constructor() {
		const { all, roots } = report.tree;

		super({ id: "inlining", noun: "frame", rows: all, order: "Total", details: frameDetails,
			searched: { texts: (frame) => [...nameTexts(frame.name), frame.parent && siteLabel(frame)] },
			activate: (frame) => this.toggle(frame), keys: [["←→", "close, open"]],
			columns: [
				textColumn("Function", (frame) => frame.name.text, frameLabel, 3),
				{ title: "Called at", width: "120px", key: (frame) => frame.parent && siteKey(frame),
					cell: (frame) => frame.parent && siteLabel(frame) },
				shareColumn("Share", "heat", (frame) => frame.total, report.total, roots[0].total),
				countColumn("Total", (frame) => frame.total, all),
				countColumn("Self", (frame) => frame.self, all),
			] });
		this.hottestPath = new Set();
		for (let frame = roots[0]; frame; frame = ranked(frame.children, "total")[0])
			this.hottestPath.add(frame);

		this.grid.node.setAttribute("role", "treegrid");
		this.grid.decorate = (node, frame) => {
			node.setAttribute("aria-level", frame.depth + 1);
			if (frame.children.length)
				node.setAttribute("aria-expanded", this.isOpen(frame));
		};
		this.grid.node.addEventListener("keydown", (event) => this.pressed(event));
		this.grid.body.addEventListener("click", (event) => {
			if (event.target.matches(".twisty"))
				this.toggle(this.grid.selected);
		});
	}

	isOpen(frame) {
		return (this.found?.above ?? this.hottestPath).has(frame) !== (this.found ?? this).toggled.has(frame);
	}

	setOpen(frame, isOpen) {
		const { toggled } = this.found ?? this;

		if (this.isOpen(frame) !== isOpen && !toggled.delete(frame))
			toggled.add(frame);
	}

	toggle(frame) {
		this.setOpen(frame, !this.isOpen(frame));
		this.layOut(frame);
	}

	layOut(selected) {
		const visible = (frames) => this.arrange(this.found ? frames.filter((frame) => this.found.shown.has(frame)) : frames);
		const rows = [], pending = visible(report.tree.roots).reverse();

		while (pending.length) {
			const frame = pending.pop();

			rows.push(frame);
			if (this.isOpen(frame))
				for (const child of visible(frame.children).reverse())
					pending.push(child);
		}
		this.grid.setRows(rows, selected === undefined ? rows.find((frame) => this.found?.matches.has(frame)) : selected);
	}

	findMatches(words) {
		const test = searchFor(words, this.searched, this.grid.columns);

		if (!test)
			return null;
		const matches = new Set(this.all.filter(test)), above = new Set(), below = new Set(matches);
		for (const match of matches)
			for (let frame = match.parent; frame && !above.has(frame); frame = frame.parent)
				above.add(frame);
		// What is below a match can be opened too. Parents precede their children, so one pass suffices.
		for (const frame of this.all)
			if (below.has(frame.parent))
				below.add(frame);
		return { words, matches, above, shown: new Set([...above, ...below]), toggled: new Set() };
	}

	refresh(selected) {
		if (this.found?.words !== this.search.value)
			this.found = this.findMatches(this.search.value);
		if (this.restored)
			(this.found ?? this).toggled = this.restored;
		this.restored = null;
		for (let outer = selected?.parent; outer; outer = outer.parent)
			this.setOpen(outer, true);
		this.showCount(this.found && this.found.matches.size);
		this.layOut(selected);
	}

	// The names of deep frames are costly to build, so the frame's own symbol is compared first.
	find(name) {
		return this.all.find((frame) => name.endsWith(frame.name.symbol.slice(-KEPT_END / 2)) && rowName(this.id, frame) === name);
	}

	get state() {
		const ids = (toggled) => Array.from(toggled ?? [], (frame) => frame.id);
		return { ...super.state, frames: this.all.length, toggled: ids(this.toggled), toggledInSearch: ids(this.found?.toggled) };
	}

	open(parts, state) {
		const frames = (ids) => new Set(ids.map((id) => this.all[id]));

		// The numbers of the frames mean nothing if the report has been made again.
		if (state?.frames === this.all.length) {
			this.toggled = frames(state.toggled);
			this.restored = parts.search?.trim() ? frames(state.toggledInSearch) : null;
		}
		super.open(parts, state);
		// A link to a function is there to show what was inlined into it.
		if (!state && parts.row && this.grid.selected?.depth === 0 && !this.isOpen(this.grid.selected))
			this.toggle(this.grid.selected);
	}

	pressed(event) {
		const frame = this.grid.selected, opens = event.key === "ArrowRight";

		if (!frame || isShortcut(event) || (!opens && event.key !== "ArrowLeft"))
			return;
		event.preventDefault();
		if (frame.children.length && this.isOpen(frame) !== opens)
			this.toggle(frame);
		else if (opens && frame.children.length)
			this.grid.select(this.grid.index + 1);
		else if (!opens && frame.parent)
			this.grid.select(this.grid.rows.indexOf(frame.parent));
	}
}
