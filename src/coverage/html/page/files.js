// The tree of folders and files, with the share of each that is covered.

function grade({ covered, total }) {
	const reaches = (percent) => 100 * covered >= percent * total;
	return reaches(report.highPercent) ? "good" : reaches(report.lowPercent) ? "fair" : "poor";
}

const formatTally = ({ covered, total }) => `${formatCount(covered)}/${formatCount(total)}`;

function tallyLabel(tally) {
	if (!tally.total)
		return element("span.quiet", "–");
	return element(`span.tally.${grade(tally)}`, element("b", formatShare(tally.covered, tally.total)), " ",
		element("span.quiet", formatTally(tally)), element("span.bar", segment("filled", tally.covered, tally.total)));
}

function metricColumn(metric) {
	const { total } = tallyOf(report.root, metric);

	return { title: metric.title, width: `calc(${Math.max(2 * formatCount(total).length + 8, 14)}ch + 20px)`,
		cell: (row) => tallyLabel(tallyOf(row, metric)),
		key(row) {
			const tally = tallyOf(row, metric);
			return tally.total ? tally.covered / tally.total : null;
		} };
}

function fileLabel(row) {
	return [twisty(row.depth), row.folders ? element("b", row.name) : link(sourceAddress(row), row.name),
		row.state?.mark && element("span.after", chip("missed", row.state.mark))];
}

function fileDetails(row) {
	return [element("h2", row.folders ? row.path || row.name : link(sourceAddress(row), row.path)),
		element("div.tiles", report.metrics.map((metric) => {
			const { covered, total } = tallyOf(row, metric);

			return element("div.card", element("span.quiet", metric.title),
				element("strong", total ? formatShare(covered, total) : "–"),
				total ? `${formatCount(total - covered)} of ${formatCount(total)} missed` : "nothing to cover");
		}))];
}

// Returns the first of the rows after the selected one that passes the test, or of those before it
// if `step` is -1. It goes on at the other end.
function findAround({ rows, index }, step, test) {
	for (let distance = 1; distance <= rows.length; distance++) {
		const at = (Math.max(index, step > 0 ? -1 : 0) + step * distance + rows.length) % rows.length;

		if (test(rows[at], at))
			return rows[at];
	}
	return undefined;
}

class FilesPanel extends TreePanel {
	constructor() {
		super({ id: "files", noun: "file or folder", nouns: "files", rows: report.all, roots: [report.root], order: "Name",
			opened: { has: (row) => !row.parent || !report.closesFolders }, details: fileDetails,
			searched: { texts: (row) => [!row.folders && shortPath(row)] },
			keys: [["Enter", "open"], ["n p", "next, previous with uncovered lines"]],
			activate: (row) => (row.folders ? this.toggle(row) : this.details.querySelector("a").click()),
			columns: [
				{ title: "Name", width: "minmax(240px, 1fr)", key: (row) => `${row.folders ? 0 : 1}${row.name}`, cell: fileLabel },
				...report.metrics.map(metricColumn),
			] });
	}

	showCount(matches) {
		this.status.textContent = (matches === null ? "" : `${formatCount(matches)} of `) + plural(report.files.length, "file");
	}

	open(parts, state) {
		super.open(parts, state);
		if (report.mismatches)
			announce(`The figures leave out ${plural(report.mismatches, "function")} that the profile does not fit.`);
	}

	pressed(event) {
		const step = !isShortcut(event) && { n: 1, p: -1 }[event.key];

		if (!step) {
			super.pressed(event);
			return;
		}
		const found = findAround(this.grid, step, (row) => {
			const { covered, total } = tallyOf(row, LINES);
			return covered < total && !(row.folders && this.isOpen(row));
		});
		if (found)
			this.grid.select(this.grid.rows.indexOf(found));
	}
}
