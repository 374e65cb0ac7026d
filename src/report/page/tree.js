// The inline tree: each function with the calls that were inlined into it.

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

class InliningPanel extends TreePanel {
	constructor() {
		const { all, roots } = report.tree, hottestPath = new Set();

		for (let frame = roots[0]; frame; frame = ranked(frame.children, "total")[0])
			hottestPath.add(frame);
		super({ id: "inlining", noun: "frame", rows: all, roots, opened: hottestPath, order: "Total", details: frameDetails,
			searched: { texts: (frame) => [...nameTexts(frame.name), frame.parent && siteLabel(frame)] },
			columns: [
				textColumn("Function", (frame) => frame.name.text, (frame) => [twisty(frame.depth), nameLabel(frame.name)], 3),
				{ title: "Called at", width: "120px", key: (frame) => frame.parent && siteKey(frame),
					cell: (frame) => frame.parent && siteLabel(frame) },
				shareColumn("Share", "heat", (frame) => frame.total, report.total, roots[0].total),
				countColumn("Total", (frame) => frame.total, all),
				countColumn("Self", (frame) => frame.self, all),
			] });
	}

	// The names of deep frames are costly to build, so the frame's own symbol is compared first.
	find(name) {
		return this.all.find((frame) => name.endsWith(frame.name.symbol.slice(-KEPT_END / 2)) && rowName(this.id, frame) === name);
	}

	open(parts, state) {
		super.open(parts, state);
		// A link to a function is there to show what was inlined into it.
		if (!state && parts.row && this.grid.selected?.depth === 0 && !this.isOpen(this.grid.selected))
			this.toggle(this.grid.selected);
	}
}
