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

// A line without a count goes with the next counted line, if that line's function has begun. Otherwise
// it goes with the function that starts nearest above it. Of several functions on one line, the result
// is the hottest.
function functionAround({ number }, source) {
	const functions = report.functionsByFile.get(source.path) ?? [];
	const counted = [...source.owners.keys()].reduce((next, line) => (line >= number && line < next ? line : next), Infinity);
	const start = source.owners.get(counted);

	return (start <= number && functions.find((row) => row.line === start)) ||
		(counted === number ? null : functions.reduce((best, row) => (row.line > (best?.line ?? 0) && row.line <= number ? row : best), null));
}

function lineDetails(line, source) {
	const owner = source.heat.size > 0 && functionAround(line, source), hottest = owner && hottestLineLink(owner);

	return [element("h2", `${baseName(source.path)}:${line.number}`,
			line.count !== null && element("span.quiet.after", `count ${formatCount(line.count)}`),
			!source.heat.size && element("span.quiet.after", "This file has no line counts."),
			owner && element("span.quiet.after",
				hottest ? ["The hottest in ", nameLink(owner.name), " is ", hottest] : [nameLink(owner.name), " has no line counts."])),
		source.text ? element("pre", line.text.trim()) : element("p.quiet", "The file could not be read."),
		element("ul", line.remarks.map((remark) => element("li", remarkLabel(remark))))];
}

// The column is wide enough for its longest line, so that the grid scrolls sideways. A character of
// the font is about 7.3 pixels wide, and those from the CJK scripts on are twice that.
function textWidth(lines) {
	const cells = ({ text }) => visible(text.slice(0, MAX_ROW_TEXT)).replace(/\t/g, "    ").replace(/[\u2e80-\uffff]/g, "  ").length;

	return `minmax(${20 + Math.ceil(7.3 * lines.reduce((most, line) => Math.max(most, cells(line)), 20))}px, 3fr)`;
}

class SourcePanel extends Panel {
	constructor(source, chooser) {
		const rows = sourceLines(source);

		super({ id: "source", noun: "line", rows, order: "Line", tools: chooser, omitted: 0,
			keys: [["h", "hottest in function"], ["n p", "next lower, higher"], ["Enter", "show in place"]],
			details: (line) => lineDetails(line, source), activate: (line) => this.showInPlace(line),
			searched: { texts: (line) => [line.text, ...line.remarks.map(({ kind, text }) => `${kind} ${text}`)] },
			columns: [
				{ ...countColumn("Line", (line) => line.number, rows), isAscending: true,
					cell: (line) => element("span.quiet", String(line.number)) },
				{ ...countColumn("Count", (line) => line.count, rows), cell: (line) => line.count !== null && formatCount(line.count) },
				{ title: "Source", width: textWidth(rows), cell: (line) => element("code", line.text.slice(0, MAX_ROW_TEXT)) },
				source.remarks.size > 0 && { title: "Remarks", width: "clamp(160px, 30vw, 520px)", isAscending: false,
					key: (line) => line.remarks.length, cell: ({ remarks }) => remarks.length > 0 &&
						[remarks.length > 1 && chip("note", `+${remarks.length - 1}`), remarkLabel(remarks[0])] },
			] });
		this.source = source;
		this.byCount = rows.filter((line) => line.count !== null).sort(falling("count"));
		this.grid.decorate = (node, line) => node.style.setProperty("--warmth", line.count ? warmth(line.count) : 0);
		this.grid.node.addEventListener("keydown", (event) => {
			const line = this.grid.selected && !isShortcut(event) && this.lineFor(event.key, this.grid.selected);

			if (line)
				this.showInPlace(line);
		});
	}

	// A line without a count is neither lower nor higher than any other, so from there "n" and "p"
	// lead to the nearest line that has one.
	lineFor(key, line) {
		const step = { n: 1, p: -1 }[key], isCounted = (other) => other.count !== null;

		if (key === "h")
			return this.find(String(functionAround(line, this.source)?.hottestLine));
		if (step && isCounted(line))
			return this.byCount[this.byCount.indexOf(line) + step];
		if (step > 0)
			return this.all.find((other) => isCounted(other) && other.number > line.number);
		return step && this.all.findLast((other) => isCounted(other) && other.number < line.number);
	}

	// Shows the line among its neighbours in the file, by clearing the search and the sort order.
	showInPlace(line) {
		this.search.value = "";
		this.sort(this.firstColumn);
		this.reveal(line);
	}

	get parts() {
		return { file: abridged(this.source.path), ...super.parts };
	}

	open(parts, state) {
		super.open({ row: parts.search ? undefined : this.byCount[0]?.number.toString(), ...parts }, state);
	}
}

// Paths are relative to where the report was made, so an address may have more or less of one.
function findSource(name) {
	const isTail = (tail, path) => path.endsWith(`/${tail}`);
	const alike = report.sources.filter(({ path }) => isTail(name, path) || isTail(path, name));

	return report.sources.find(({ path }) => abridged(path) === name) ?? (alike.length === 1 && alike[0]);
}

// This has a panel for one file at a time.
class SourceView {
	node = element("div.files");
	chooser = withAttributes(element("select", report.sources.map((source) => element("option", source.path))),
		{ "aria-label": "Source file, hottest first" });

	constructor() {
		this.chooser.addEventListener("change", () => {
			bookmark.flush();
			location.hash = sourceAddress(report.sources[this.chooser.selectedIndex].path);
		});
	}

	get parts() {
		return this.panel.parts;
	}

	get state() {
		return this.panel.state;
	}

	open(parts, state) {
		const named = parts.file && findSource(parts.file), source = named || report.sources[0];
		const isChoosing = document.activeElement === this.chooser;

		if (source !== this.panel?.source) {
			this.panel = new SourcePanel(source, this.chooser);
			this.node.replaceChildren(this.panel.node);
		}
		this.chooser.selectedIndex = report.sources.indexOf(source);
		if (named || !parts.file) {
			this.panel.open(parts, state);
		} else {
			this.panel.open({}, null);
			announce(`This report has no source file named “${parts.file}”.`);
		}
		if (isChoosing)
			this.chooser.focus();
	}
}
