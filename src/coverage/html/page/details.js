// What the pane beside a listing says about the selected row.

function ranText(count) {
	if (!count)
		return element("span.warning", "never ran");
	return report.hasBinaryCounts ? "ran" : `ran ${plural(count, "time")}`;
}

const placeLabel = ({ line, column }) => element("span.quiet", `${line}:${column} `);

function branchItem(listing, branch) {
	const total = add(branch.counts[0] ?? 0, branch.counts[1] ?? 0);
	const outcome = (title, count) => (count === null ? chip("note", `${title}: folded`)
		: chip(count ? "passed" : "missed", `${title}: ${report.showsBranchShares ? formatShare(count, total) : formatCount(count)}`));

	return [element("div", placeLabel(branch), !branch.endLine && "in ", element("code", excerpt(listing, branch))),
		outcome("True", branch.counts[0]), outcome("False", branch.counts[1])];
}

function vectorTable({ conditions, vectors, falseCount }) {
	const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));

	if (!vectors.length)
		return element("p.quiet", "No test vector ran.");
	return [element("div.vectors", element("table",
		row("th", ["Vector", ...conditions.map((_, index) => `C${index + 1}`), "Result"]),
		vectors.slice(0, MAX_ITEMS).map((vector, index) => row("td", [String(index + 1),
			...conditions.map(({ isFolded }, column) => (isFolded ? "C" : vector[column])), index < falseCount ? "F" : "T"])))),
	vectors.length > MAX_ITEMS && element("p.quiet", `and ${formatCount(vectors.length - MAX_ITEMS)} more`)];
}

function conditionItem(listing, condition, index) {
	const { line, column, isFolded, pair } = condition;
	// A condition has the text of the branch that starts where it does. The place of one within a
	// macro is in the definition of that, perhaps in another file.
	const branch = listing.branches.get(line)?.find((other) => other.endLine && other.column === column);

	return element("p", element("b", `C${index + 1} `),
		isFolded ? chip("note", "constant") : pair ? chip("passed", `pair ${pair.join(", ")}`) : chip("missed", "no pair"),
		branch ? element("code", excerpt(listing, branch)) : element("span.quiet", `${isFolded ? "" : "in a macro, "}at ${line}:${column}`));
}

function decisionItem({ listing, decisions }, decision) {
	const isShared = decisions.some((other) => other !== decision && other.column === decision.column);

	return element("div.decision", element("div", placeLabel(decision), element("code", excerpt(listing, decision))),
		isShared && decision.owner && element("p.quiet", "in ", element("code", decision.owner)),
		decision.conditions.map((condition, index) => conditionItem(listing, condition, index)), vectorTable(decision));
}

// The instantiations of the innermost function that the line is in.
function functionsAround(number, functions) {
	const inner = functions.findLast(({ line, lastLine }) => line <= number && number <= lastLine);
	return inner ? functions.filter(({ line, column }) => line === inner.line && column === inner.column) : NOTHING;
}

function functionFacts(alike) {
	const unused = alike.filter(({ count }) => !count).length;

	return alike.length > 0 && [element("h3", "Function"), element("p", element("code", alike[0].name),
		alike.length > 1 && ` and ${plural(alike.length - 1, "other instantiation")}`, " ", ranText(sum(alike, "count")),
		unused > 0 && unused < alike.length && ["; ", element("span.warning", `${formatCount(unused)} of them never ran`)])];
}

function lineDetails(line, functions) {
	const regions = line.segments.filter(({ isEntry }) => isEntry);

	return [element("h2", `Line ${line.number} `, line.count === null ? element("span.quiet", "has no code") : ranText(line.count)),
		titled("Branches", line.branches, (branch) => branchItem(line.listing, branch)),
		titled("MC/DC decisions", line.decisions, (decision) => decisionItem(line, decision)),
		titled("Regions that start here", regions, ({ column, count }) => [placeLabel({ line: line.number, column }), ranText(count)]),
		!line.parent && functionFacts(functionsAround(line.number, functions))];
}

const headingName = ({ isMacro, subject, parent }) => (isMacro ? excerpt(parent.listing, subject) : subject.name);

function headingDetails(heading) {
	const { listing, subject } = heading, file = report.files.find(({ path }) => path === listing.path);
	const place = `${listing.path}:${listing.firstLine}`;

	return [element("h2", element("code", headingName(heading))),
		facts([heading.isMacro ? "Macro" : "Instantiation", ranText(heading.count)],
			["Defined at", heading.isMacro && (file ? link(sourceAddress(file, listing.firstLine), place) : place)],
			["Used in", subject.owner && element("code", subject.owner.name)],
			["Uncovered", plural(listing.missedLines, "line")])];
}
