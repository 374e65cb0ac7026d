// A grid with a search box above it, and the details of the selected row beside it.

class Panel {
	// `matcher` takes a predicate on strings, and returns a predicate on rows. `rows` must
	// already be sorted by the column whose index is `order`.
	constructor({ id, noun, nouns = `${noun}s`, columns, rows, order, matcher, details, activate, tools, keys }) {
		Object.assign(this, { noun, nouns, matcher, all: rows, sorted: rows });
		this.search = withAttributes(element("input"),
			{ type: "search", placeholder: `Search ${nouns}`, "aria-label": `Search ${nouns}`, spellcheck: false });
		this.status = withAttributes(element("span.status"), { role: "status" });
		this.details = withAttributes(element("aside"), { "aria-label": "Details", tabindex: 0 });
		this.grid = new Grid(id, nouns, columns);
		this.node = element(`section.panel.${id}`,
			element("div.tools", tools, this.search, this.status,
				keyHints([["/", "search"], ["↑↓", "move"], ...(keys ?? [])])),
			this.grid.node, this.details);

		this.grid.onSelect = (row) => this.details.replaceChildren(
			element("div", row ? details(row) : element("p.quiet", "Nothing matches.")));
		this.grid.onActivate = activate ?? (() => (this.details.querySelector("a") ?? this.details).focus());
		this.grid.onSort = (column) => this.sort(column);
		this.search.addEventListener("input", () => this.refresh());
		this.search.addEventListener("keydown", (event) => {
			if (event.key === "Enter" || event.key === "ArrowDown" || (event.key === "Escape" && !this.search.value)) {
				event.preventDefault();
				this.grid.node.focus();
			}
		});
		if (order !== undefined)
			this.setOrder(columns[order], startsAscending(columns[order]));
	}

	setOrder(column, isAscending) {
		this.order = { column, isAscending };
		this.grid.showOrder(column, isAscending);
	}

	sort(column) {
		const isAscending = column === this.order.column ? !this.order.isAscending : startsAscending(column);
		const keys = this.all.map(column.key), sign = isAscending ? 1 : -1;

		// Unknown values sort last in both directions.
		this.sorted = Array.from(keys.keys())
			.sort((a, b) => (keys[a] === null) - (keys[b] === null) || sign * compare(keys[a], keys[b]))
			.map((index) => this.all[index]);
		this.setOrder(column, isAscending);
		this.refresh();
	}

	// A predicate that checks whether each word in the search box occurs in one of its
	// arguments, ignoring case. It is null if the box is empty.
	get textTest() {
		const words = this.search.value.split(/\s+/).filter(Boolean)
			.map((word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"));

		return words.length ? (...texts) => words.every((word) => texts.some((text) => word.test(text))) : null;
	}

	refresh(selected) {
		const test = this.textTest, rows = test ? this.sorted.filter(this.matcher(test)) : this.sorted;

		this.showCount(test ? rows.length : null);
		this.grid.setRows(rows, selected ? rows.indexOf(selected) : 0);
	}

	showCount(matches) {
		this.status.textContent = (matches === null ? "" : `${formatCount(matches)} of `) +
			plural(this.all.length, this.noun, this.nouns);
	}

	reveal(row) {
		if (!this.grid.rows.includes(row))
			this.search.value = "";
		this.refresh(row);
		this.grid.centre();
	}

	// Called whenever the panel comes into view, with the rest of the route.
	open(id) {
		if (this.all[id])
			this.reveal(this.all[id]);
		else if (!this.grid.rows.length)
			this.refresh();
		this.grid.scrollTo(this.grid.offset);
		this.grid.node.focus();
	}
}

const startsAscending = (column) => column.isAscending ?? !column.isNumber;

function keyHints(keys) {
	return element("span.keys", keys.map(([key, effect]) => element("span", element("kbd", key), ` ${effect}`)));
}

// Helpers that build columns and the details pane.

function countColumn(title, key, rows) {
	const largest = rows.reduce((most, row) => (key(row) > most ? key(row) : most), 0);
	const width = Math.max(formatCount(largest).length, title.length + 2);

	return { title, key, isNumber: true, width: `calc(${width}ch + 20px)`, cell: (row) => formatCount(key(row)) };
}

function shareColumn(title, kind, key, whole, longest) {
	return { title, width: "140px", cell: (row) => shareBar(kind, key(row), whole, longest) };
}

function textColumn(title, key, cell = key, weight = 1) {
	return { title, key, cell, width: `minmax(${60 + 50 * weight}px, ${weight}fr)` };
}

function nameLabel(name) {
	return [element("code", name.text), name.file && element("span.quiet.after", baseName(name.file))];
}

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const nameLink = (name) => (name.function ? link(`functions/${name.function.id}`, nameLabel(name)) : nameLabel(name));

function nameHeading(name) {
	return [element("h2", element("code", name.text)),
		name.symbol !== name.text && element("p.quiet", element("code", name.symbol))];
}

function sourceRoute({ file, line }) {
	const source = report.sourceByPath.get(file);
	return source && `source/${source.id}${line ? `/${line}` : ""}`;
}

function placeLink(place, shorten = (path) => path) {
	const text = place.file && shorten(place.file) + (place.line ? `:${place.line}` : "");
	return sourceRoute(place) ? link(sourceRoute(place), text) : text;
}

function placeColumn() {
	return textColumn("Source", (row) => (row.file ? `${baseName(row.file)}:${String(row.line).padStart(10)}` : null),
		(row) => placeLink(row, baseName), 1);
}

// Builds a definition list from [term, value] pairs, leaving out those without a value.
function facts(...pairs) {
	return element("dl", pairs.filter(([, value]) => value).map(([term, value]) => [element("dt", term), element("dd", value)]));
}

function titled(title, items) {
	return items.length > 0 && [element("h3", title), element("ul", items.map((item) => element("li", item)))];
}

function siteLabel({ offset, discriminator }) {
	return `${report.kind.site}${offset}${discriminator ? `.${discriminator}` : ""}`;
}

// A sample's line offset is relative to the function's first line, and is a signed 16-bit number.
function sitePlace(name, site) {
	const caller = name.function, line = caller?.line && caller.line + ((site.offset << 16) >> 16);
	return report.kind.hasLines && line > 0 ? placeLink({ file: caller.file, line }) : "";
}
