// A grid with a search box above it, and the details of the selected row beside it. The page
// supplies rowName(id, row), which is how an address refers to a row.

class Panel {
	detailsOffset = 0; // an element forgets how far it is scrolled when it leaves the page
	unknown = null; // a name in the address that no row has, until another row is selected

	// `rows` must already be sorted by the column whose title is `order`. For `searched`, see
	// searchFor(). Columns that are false are left out. `omitted` is the number of rows that the
	// report has no room for.
	constructor({ id, noun, nouns = `${noun}s`, columns, rows, order, searched, details, activate, tools, keys,
		omitted = report.omitted?.[id].rows ?? 0 }) {
		Object.assign(this, { id, noun, nouns, searched, omitted, describe: details, all: rows, sorted: rows });
		this.search = withAttributes(element("input"),
			{ type: "search", placeholder: `Search ${nouns}`, "aria-label": `Search ${nouns}`, spellcheck: false });
		this.status = withAttributes(element("span.status"), { role: "status" });
		this.details = withAttributes(element("aside"), { "aria-label": "Details", tabindex: 0 });
		this.grid = new Grid(id, nouns, columns.filter(Boolean));
		this.node = element(`section.panel.${id}`,
			element("div.tools", tools, this.search, this.status,
				keyHints([["/", "search"], ["↑↓", "move"], ...(keys ?? [])])),
			this.grid.node, this.details);

		this.grid.onSelect = (row) => this.selected(row);
		this.grid.onScroll = () => bookmark.update();
		this.details.addEventListener("scroll", () => {
			this.detailsOffset = this.details.scrollTop;
			bookmark.update();
		});
		this.grid.onActivate = activate ?? (() => (this.details.querySelector("a") ?? this.details).focus());
		this.grid.onSort = (column) => {
			this.sort(column, column === this.order.column ? !this.order.isAscending : startsAscending(column));
			this.refresh(this.grid.selected);
		};
		this.search.addEventListener("input", () => this.refresh(this.search.value.trim() ? undefined : this.grid.selected));
		this.search.addEventListener("keydown", (event) => {
			if (event.key === "Enter" || event.key === "ArrowDown" || (event.key === "Escape" && !this.search.value)) {
				event.preventDefault();
				this.grid.node.focus();
			}
		});
		this.firstColumn = this.column(order);
		this.sort(this.firstColumn);
	}

	column(title) {
		return this.grid.columns.find((column) => column.key && column.title === title);
	}

	selected(row) {
		if (row && this.unknown) {
			this.unknown = null;
			announce();
		}
		this.details.replaceChildren(element("div",
			row ? this.describe(row) : element("p.quiet", this.grid.rows.length ? "No row is selected." : "Nothing matches.")));
		bookmark.update();
	}

	get hasFirstOrder() {
		return this.order.column === this.firstColumn && this.order.isAscending === startsAscending(this.firstColumn);
	}

	sort(column, isAscending = startsAscending(column)) {
		if (column === this.order?.column && isAscending === this.order.isAscending)
			return;
		this.order = { column, isAscending };
		this.grid.showOrder(column, isAscending);
		this.sorted = this.hasFirstOrder ? this.all : this.arrange(this.all);
	}

	arrange(rows) {
		return sortedBy(rows, this.order.column.key, this.order.isAscending);
	}

	// Shows the rows that match the search. See Grid.setRows() for `selected`.
	refresh(selected) {
		const test = searchFor(this.search.value, this.searched, this.grid.columns);
		const rows = test ? this.sorted.filter(test) : this.sorted;

		this.showCount(test && rows.length);
		this.grid.setRows(rows, selected);
	}

	showCount(matches) {
		const { omitted } = this;

		this.status.textContent = (matches === null ? "" : `${formatCount(matches)} of `) +
			plural(this.all.length, this.noun, this.nouns) + (omitted ? `; ${formatCount(omitted)} more are left out` : "");
	}

	find(name) {
		return this.all.find((row) => rowName(this.id, row) === name);
	}

	// Selects the row, and clears the search if that hides it.
	reveal(row) {
		this.refresh(row);
		if (row && this.grid.selected !== row) {
			this.search.value = "";
			this.refresh(row);
		}
		this.grid.centre();
	}

	get parts() {
		const { column, isAscending } = this.order, row = this.grid.selected;

		return { row: this.unknown ?? (row && rowName(this.id, row)), search: this.search.value,
			...(!this.hasFirstOrder && { sort: column.title, order: isAscending ? "ascending" : "descending" }) };
	}

	get state() {
		return { offset: this.grid.offset, left: this.grid.left, details: this.detailsOffset };
	}

	// Called whenever the panel comes into view. `state` is null for an address that is new.
	open(parts, state) {
		const row = parts.row === undefined ? undefined : this.find(parts.row) ?? null;

		this.unknown = row === null ? parts.row : null;
		this.search.value = parts.search ?? "";
		if (parts.sort && !this.column(parts.sort))
			announce(`This view has no column named “${parts.sort}”.`);
		this.sort(this.column(parts.sort) ?? this.firstColumn, { ascending: true, descending: false }[parts.order]);
		if (this.unknown)
			announce(`This report has no ${this.noun} named “${this.unknown}”.`,
				this.omitted > 0 && " It may be among those that are left out.");
		this.reveal(row);
		if (state) {
			this.grid.restore(state.offset, state.left);
			this.details.scrollTop = this.detailsOffset = state.details;
		}
		this.grid.node.focus({ preventScroll: true });
	}
}

const startsAscending = (column) => column.isAscending ?? !column.isNumber;

function keyHints(keys) {
	return element("span.keys", keys.map(([key, effect]) => element("span", element("kbd", key), ` ${effect}`)));
}

// Adds a message above the view. Without one, it removes them all.
function announce(...message) {
	const box = document.getElementById("message");

	box.replaceChildren(...(message.length ? [...box.children, element("span", message, " ")] : []));
	box.hidden = !message.length;
}
