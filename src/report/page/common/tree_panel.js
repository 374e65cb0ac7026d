// A panel whose rows form a tree. Each has a `parent`, `children` and a `depth`, and as its `id` its
// index in `rows`, where parents precede their children.

const MAX_INDENT = 24;

function twisty(depth) {
	const node = withAttributes(element("span.twisty"), { "aria-hidden": true });

	node.style.marginLeft = `${16 * Math.min(depth, MAX_INDENT)}px`;
	return node;
}

class TreePanel extends Panel {
	// A search has its own set of open rows, so the tree is as it was once the search is cleared.
	// Each set holds the rows that the reader has opened or closed against the default.
	toggled = new Set();
	found = null; // during a search: its `words`, the rows `above` its matches, all those `shown`, and `toggled`

	// `opened` has the rows that are open at first. The other options are those of Panel.
	constructor({ roots, opened, keys = [], ...options }) {
		super({ activate: (row) => this.toggle(row), keys: [["←→", "close, open"], ...keys], ...options });
		Object.assign(this, { roots, opened });

		this.grid.node.setAttribute("role", "treegrid");
		this.grid.decorate = (node, row) => {
			node.setAttribute("aria-level", row.depth + 1);
			if (row.children.length)
				node.setAttribute("aria-expanded", this.isOpen(row));
		};
		this.grid.node.addEventListener("keydown", (event) => this.pressed(event));
		this.grid.body.addEventListener("click", (event) => {
			if (event.target.matches(".twisty"))
				this.toggle(this.grid.selected);
		});
	}
	isOpen(row) {
		return (this.found?.above ?? this.opened).has(row) !== (this.found ?? this).toggled.has(row);
	}

	setOpen(row, isOpen) {
		const { toggled } = this.found ?? this;

		if (this.isOpen(row) !== isOpen && !toggled.delete(row))
			toggled.add(row);
	}

	toggle(row) {
		this.setOpen(row, !this.isOpen(row));
		this.layOut(row);
	}

	layOut(selected) {
		const visible = (rows) => this.arrange(this.found ? rows.filter((row) => this.found.shown.has(row)) : rows);
		const shown = [], pending = visible(this.roots).toReversed();

		while (pending.length) {
			const row = pending.pop();

			shown.push(row);
			if (this.isOpen(row))
				for (const child of visible(row.children).toReversed())
					pending.push(child);
		}
		this.grid.setRows(shown, selected === undefined ? shown.find((row) => this.found?.matches.has(row)) : selected);
	}

	findMatches(words) {
		const test = searchFor(words, this.searched, this.grid.columns);

		if (!test)
			return null;
		const matches = new Set(this.all.filter(test)), above = new Set(), below = new Set(matches);
		for (const match of matches)
			for (let row = match.parent; row && !above.has(row); row = row.parent)
				above.add(row);
		// What is below a match can be opened too. Parents precede their children, so one pass suffices.
		for (const row of this.all)
			if (below.has(row.parent))
				below.add(row);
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

	withId(id) {
		return this.all[id];
	}

	get state() {
		const ids = (toggled) => Array.from(toggled ?? [], (row) => row.id);
		return { ...super.state, rows: this.all.length, toggled: ids(this.toggled), toggledInSearch: ids(this.found?.toggled) };
	}

	open(parts, state) {
		const withIds = (ids) => new Set(ids.map((id) => this.withId(id)));

		// The numbers of the rows mean nothing if the report has been made again.
		if (state?.rows === this.all.length) {
			this.toggled = withIds(state.toggled);
			this.restored = parts.search?.trim() ? withIds(state.toggledInSearch) : null;
		}
		super.open(parts, state);
	}

	pressed(event) {
		const row = this.grid.selected, opens = event.key === "ArrowRight";

		if (!row || isShortcut(event) || (!opens && event.key !== "ArrowLeft"))
			return;
		event.preventDefault();
		if (row.children.length && this.isOpen(row) !== opens)
			this.toggle(row);
		else if (opens && row.children.length)
			this.grid.select(this.grid.index + 1);
		else if (!opens && row.parent)
			this.grid.select(this.grid.rows.indexOf(row.parent));
	}
}
