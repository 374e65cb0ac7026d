// Source files, with counts and remarks beside the lines.

// A row shows at most this many characters, which is more than fit. The details pane has the rest.
const MAX_ROW_TEXT = 400;

function sourceLines(source) {
	const texts = source.text ? source.text.replace(/^\ufeff/, "").split(/\r\n|\r|\n/) : [];

	if (texts.at(-1) === "")
		texts.pop();
	// Counts and remarks may refer to lines that the file lacks, if it is missing or has
	// shrunk.
	const outside = new Set([...source.heat.keys(), ...source.remarks.keys()]
		.filter((number) => number < 1 || number > texts.length));
	return [...texts.keys()].map((index) => index + 1).concat([...outside]).sort(compare).map((number) =>
		({ number, text: texts[number - 1] ?? "", count: source.heat.get(number) ?? null,
			remarks: source.remarks.get(number) ?? [] }));
}

// Maps a count to a colour intensity from 0 to 1. Counts span many orders of magnitude, so the
// fourth root keeps the smaller ones visible.
const warmth = (count) => fraction(count, report.sources[0].max) ** 0.25;

const remarkLabel = (remark) => [chip(remark.kind, remark.kind), remark.text];

function lineDetails(line, source) {
	return [element("h2", `${baseName(source.path)}:${line.number}`,
			line.count !== null && element("span.quiet.after", `count ${formatCount(line.count)}`)),
		source.text ? element("pre", line.text.trim()) : element("p.quiet", "The file could not be read."),
		element("ul", line.remarks.map((remark) => element("li", remarkLabel(remark))))];
}

class SourcePanel extends Panel {
	constructor(source, chooser) {
		const rows = sourceLines(source);

		super({ id: "source", noun: "line", rows, order: 0, tools: chooser,
			keys: [["n p", "next, previous by count"], ["Enter", "show in place"]],
			details: (line) => lineDetails(line, source), activate: (line) => this.reveal(line),
			matcher: (test) => (line) => test(line.text, ...line.remarks.map(({ kind, text }) => `${kind} ${text}`)),
			columns: [
				{ ...countColumn("Line", (line) => line.number, rows), isAscending: true,
					cell: (line) => element("span.quiet", String(line.number)) },
				{ ...countColumn("Count", (line) => line.count, rows), cell: (line) => line.count !== null && formatCount(line.count) },
				textColumn("Source", null, (line) => element("code", line.text.slice(0, MAX_ROW_TEXT)), 3),
				source.remarks.size > 0 && { ...textColumn("Remarks", (line) => line.remarks.length, ({ remarks }) => remarks.length > 0 &&
					[remarks.length > 1 && chip("note", `+${remarks.length - 1}`), remarkLabel(remarks[0])], 2), isAscending: false },
			].filter(Boolean) });
		this.byCount = rows.filter((line) => line.count > 0).sort(falling("count"));
		this.rank = 0;
		this.grid.decorate = (node, line) => node.style.setProperty("--warmth", line.count ? warmth(line.count) : 0);
		this.grid.node.addEventListener("keydown", (event) => {
			const step = { n: 1, p: -1 }[event.key];

			if (step && !isShortcut(event) && this.byCount[this.rank + step])
				this.reveal(this.byCount[(this.rank += step)]);
		});
	}

	// Shows the line among its neighbours in the file, by clearing the search and the sort
	// order.
	reveal(line) {
		this.search.value = "";
		this.sorted = this.all;
		this.setOrder(this.grid.columns[0], true);
		super.reveal(line);
	}

	open(number) {
		const line = this.all.find((row) => row.number === number) ?? (!this.grid.rows.length && this.byCount[0]);

		if (line)
			this.reveal(line);
		super.open();
	}
}

function sourceView() {
	const node = element("div.files");
	const chooser = withAttributes(element("select", report.sources.map((source) => element("option", source.path))),
		{ "aria-label": "Source file, hottest first" });
	let shown, panel;

	function open(id, number) {
		const source = report.sources[id] ?? shown ?? report.sources[0];
		const isChoosing = document.activeElement === chooser;

		if (source !== shown) {
			panel = new SourcePanel((shown = source), chooser);
			chooser.selectedIndex = source.id;
			node.replaceChildren(panel.node);
		}
		panel.open(number);
		if (isChoosing)
			chooser.focus();
	}
	chooser.addEventListener("change", () => (location.hash = `source/${chooser.selectedIndex}`));
	return { node, open };
}
