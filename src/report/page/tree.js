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
			["Profile", frame.name.function && link(`functions/${frame.name.function.id}`, "in Functions")]),
		titled("Inlined into", chain)];
}

function frameLabel(frame) {
	const twisty = withAttributes(element("span.twisty"), { "aria-hidden": true });

	twisty.style.marginLeft = `${16 * Math.min(frame.depth, MAX_INDENT)}px`;
	return [twisty, nameLabel(frame.name)];
}

class TreePanel extends Panel {
	found = null; // during a search, the matching frames with their ancestors and descendants

	constructor() {
		const { all, roots } = report.tree;

		super({ id: "inlining", noun: "frame", rows: all, details: frameDetails,
			activate: (frame) => this.toggle(frame), keys: [["←→", "close, open"]],
			columns: [
				textColumn("Function", null, frameLabel, 3),
				{ title: "Called at", width: "120px", cell: (frame) => frame.parent && siteLabel(frame) },
				shareColumn("Share", "heat", (frame) => frame.total, report.total, roots[0].total),
				{ ...countColumn("Total", (frame) => frame.total, all), key: null },
				{ ...countColumn("Self", (frame) => frame.self, all), key: null },
			] });
		all.forEach((frame) => frame.children.sort(falling("total")));
		for (let frame = roots[0]; frame; frame = frame.children[0])
			frame.isOpen = true;

		this.grid.node.setAttribute("role", "treegrid");
		this.grid.decorate = (node, frame) => {
			node.setAttribute("aria-level", frame.depth + 1);
			if (this.shown(frame.children).length)
				node.setAttribute("aria-expanded", frame.isOpen);
		};
		this.grid.node.addEventListener("keydown", (event) => this.pressed(event));
		this.grid.body.addEventListener("click", (event) => {
			if (event.target.matches(".twisty"))
				this.toggle(this.grid.selected);
		});
	}

	shown(frames) {
		return this.found ? frames.filter((frame) => this.found.has(frame)) : frames;
	}

	layOut(selected) {
		const rows = [], pending = [...this.shown(report.tree.roots)].reverse();

		while (pending.length) {
			const frame = pending.pop();

			rows.push(frame);
			if (frame.isOpen)
				for (const child of [...this.shown(frame.children)].reverse())
					pending.push(child);
		}
		this.grid.setRows(rows, rows.indexOf(selected));
	}

	refresh(selected) {
		const test = this.textTest;
		const matches = test ? this.all.filter(({ name }) => test(name.readable, name.symbol)) : [];
		const above = new Set();

		for (const match of matches)
			for (let frame = match.parent; frame && !above.has(frame); frame = frame.parent)
				above.add(frame);
		above.forEach((frame) => (frame.isOpen = true));
		this.found = test && new Set([...above, ...matches]);
		// Descendants of a match can be opened too. Parents precede their children, so one
		// pass suffices.
		const below = new Set(matches);
		for (const frame of test ? this.all : []) {
			if (below.has(frame.parent)) {
				below.add(frame);
				this.found.add(frame);
			}
		}
		this.showCount(test && matches.length);
		this.layOut(selected);
	}

	reveal(frame) {
		for (let outer = frame; outer; outer = outer.parent)
			outer.isOpen = true;
		super.reveal(frame);
	}

	toggle(frame) {
		frame.isOpen = !frame.isOpen;
		this.layOut(frame);
	}

	pressed(event) {
		const frame = this.grid.selected, opens = event.key === "ArrowRight";

		if (!frame || isShortcut(event) || (!opens && event.key !== "ArrowLeft"))
			return;
		event.preventDefault();
		if (frame.children.length && frame.isOpen !== opens)
			this.toggle(frame);
		else if (opens && frame.children.length)
			this.grid.select(this.grid.index + 1);
		else if (!opens && frame.parent)
			this.grid.select(this.grid.rows.indexOf(frame.parent));
	}
}
