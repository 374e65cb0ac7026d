// A virtualised table, which creates DOM elements only for the rows in view.
//
// A column has a `title`, a CSS `width`, a `cell` function that renders a row and, if it can be
// sorted, a `key` function. A column with `isNumber` is aligned right, and sorts largest first
// unless it has `isAscending`.

const ROW_HEIGHT = 26;
// Browsers limit the height of an element. In a table taller than this, one pixel of scrolling
// moves the rows by more than one pixel (see `scale`).
const MAX_HEIGHT = 8e6;

class Grid {
	rows = [];
	index = 0; // of the selected row, or -1 for none
	offset = 0; // from the first row to the top of the view, in pixels
	left = 0; // how far the view is scrolled sideways
	drawn = new Map();
	onSelect = () => {};
	onScroll = () => {};
	onSort = () => {};
	onActivate = () => {};
	decorate = () => {};

	constructor(id, label, columns) {
		this.id = id;
		this.columns = columns;
		this.headers = columns.map((column) => this.header(column));
		this.head = withAttributes(element("div.row.head", this.headers), { role: "row", "aria-rowindex": 1 });
		this.body = withAttributes(element("div.body"), { role: "rowgroup" });
		this.node = withAttributes(element("div.grid", this.head, this.body),
			{ role: "grid", "aria-label": label, tabindex: 0 });
		this.node.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
		this.node.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
		this.node.addEventListener("scroll", () => this.scrolled());
		this.node.addEventListener("keydown", (event) => this.pressed(event));
		this.body.addEventListener("mousedown", (event) => {
			const row = event.target.closest(".row");
			if (row)
				this.select(row.getAttribute("aria-rowindex") - 2);
		});
		this.body.addEventListener("dblclick", () => this.selected && this.onActivate(this.selected));
		new ResizeObserver(() => this.scrollTo(this.offset)).observe(this.node);
	}

	header(column) {
		const label = element(column.key ? "button" : "span", column.title);

		label.addEventListener("click", (event) => {
			if (column.key)
				this.onSort(column);
			// After a click with the mouse, the keys should still move among the rows.
			if (event.detail)
				this.node.focus({ preventScroll: true });
		});
		return withAttributes(element(column.isNumber ? "div.number" : "div", label), { role: "columnheader" });
	}

	showOrder(column, isAscending) {
		this.headers.forEach((header) => header.removeAttribute("aria-sort"));
		this.headers[this.columns.indexOf(column)].setAttribute("aria-sort", isAscending ? "ascending" : "descending");
	}

	get selected() {
		return this.rows[this.index];
	}

	get viewHeight() {
		return Math.max(this.node.clientHeight - this.head.offsetHeight, 0);
	}

	get scale() {
		const height = this.rows.length * ROW_HEIGHT;
		return height > MAX_HEIGHT ? (height - this.viewHeight) / (MAX_HEIGHT - this.viewHeight) : 1;
	}

	// A `selected` of null selects nothing. Any other that is not among the rows selects the first.
	setRows(rows, selected) {
		this.rows = rows;
		this.drawn.clear();
		this.body.replaceChildren();
		this.body.style.height = `${Math.min(rows.length * ROW_HEIGHT, MAX_HEIGHT)}px`;
		this.node.setAttribute("aria-rowcount", rows.length + 1);
		this.show(selected === null ? -1 : Math.max(rows.indexOf(selected), 0));
	}

	select(index) {
		this.show(Math.max(Math.min(index, this.rows.length - 1), 0));
	}

	show(index) {
		this.index = index;
		const top = index * ROW_HEIGHT;
		this.scrollTo(Math.min(Math.max(this.offset, top + ROW_HEIGHT - this.viewHeight), top));
		this.onSelect(this.selected);
	}

	centre() {
		this.scrollTo((this.index - Math.floor(this.viewHeight / ROW_HEIGHT / 3)) * ROW_HEIGHT);
	}

	scrollTo(offset) {
		if (!this.node.isConnected)
			return;
		this.offset = Math.max(Math.min(offset, this.rows.length * ROW_HEIGHT - this.viewHeight), 0);
		this.node.scrollTop = this.offset / this.scale;
		this.scrollTop = this.node.scrollTop;
		this.draw();
	}

	restore(offset, left) {
		this.scrollTo(offset);
		this.node.scrollLeft = this.left = left;
	}

	scrolled() {
		if (!this.node.isConnected)
			return;
		this.left = this.node.scrollLeft;
		if (this.node.scrollTop !== this.scrollTop) {
			this.scrollTop = this.node.scrollTop;
			this.offset = this.scrollTop * this.scale;
			this.draw();
		}
		this.onScroll();
	}

	draw() {
		const first = Math.max(Math.floor(this.offset / ROW_HEIGHT) - 8, 0);
		const end = Math.min(Math.ceil((this.offset + this.viewHeight) / ROW_HEIGHT) + 8, this.rows.length);

		for (const [index, node] of this.drawn) {
			if (index < first || index >= end) {
				node.remove();
				this.drawn.delete(index);
			}
		}
		// Rows that stay in view keep their elements, so that a text selection survives
		// scrolling.
		for (let index = end - 1; index >= first; index--) {
			if (!this.drawn.has(index))
				this.drawn.set(index, this.body.insertBefore(this.row(index), this.drawn.get(index + 1) ?? null));
			const node = this.drawn.get(index);
			node.style.top = `${index * ROW_HEIGHT - this.offset + this.scrollTop}px`;
			node.setAttribute("aria-selected", index === this.index);
		}
		this.node.setAttribute("aria-activedescendant", this.drawn.get(this.index)?.id ?? "");
	}

	row(index) {
		const row = this.rows[index];
		const cells = this.columns.map((column) =>
			withAttributes(element(column.isNumber ? "div.number" : "div", column.cell(row)), { role: "gridcell" }));
		const node = withAttributes(element("div.row", cells),
			{ role: "row", id: `${this.id}-row-${index}`, "aria-rowindex": index + 2 });

		// Tab skips the links in rows and goes to the details pane, which has the same
		// links.
		node.querySelectorAll("a").forEach((anchor) => (anchor.tabIndex = -1));
		this.decorate(node, row);
		return node;
	}

	pressed(event) {
		const page = Math.max(Math.floor(this.viewHeight / ROW_HEIGHT) - 1, 1);
		const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page,
			End: Infinity, Home: -Infinity }[event.key];

		if (event.target !== this.node || isShortcut(event) || !this.rows.length)
			return;
		if (step)
			this.select(this.index + step);
		else if (event.key === "Enter" && this.selected)
			this.onActivate(this.selected);
		else
			return;
		event.preventDefault();
	}
}

// Key presses with these modifiers are left to the browser.
const isShortcut = (event) => event.ctrlKey || event.metaKey || event.altKey;
