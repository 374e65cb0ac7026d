// The names by which addresses refer to rows.

const site = ({ offset, discriminator }) => `${offset}${discriminator ? `.${discriminator}` : ""}`;

// A context is written as in a sample profile, outermost first: "main:4.1 @ outer:7 @ inner".
function frameName(frame) {
	let name = frame.name.symbol;

	for (let inner = frame; inner.parent; inner = inner.parent)
		name = `${inner.parent.name.symbol}:${site(inner)} @ ${name}`;
	return name;
}

function stackName(stack) {
	return framesOf(stack).reverse().map((frame) => `${frame.name.symbol}:${frame.offset}:${frame.column}`).join(" @ ") || "none";
}

// For each view, the name of one of its rows.
const ROW_NAMES = {
	losses: (row) => `${row.name.symbol || row.detail}: ${row.cause}`,
	unprofiled: (row) => row.file,
	functions: (row) => row.name.symbol,
	source: (line) => String(line.number),
	inlining: frameName,
	calls: (row) => `${row.name.symbol}:${site(row)}`,
	data: (row) => row.name.symbol,
	heap: (row) => stackName(row.stack),
};

const rowName = (view, row) => abridged(ROW_NAMES[view](row));
const rowLink = (view, row, ...children) => link(addressOf(view, { row: rowName(view, row) }), children);
const sourceAddress = (file, line) => addressOf("source", { file: abridged(file), row: line });
