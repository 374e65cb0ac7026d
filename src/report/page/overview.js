// The first view. It shows how much of the profile applies, and the top entries of each list.

const LEADERS = 12;
const COLOURS = 5;

const colour = (kind, rank) => `${kind}-${Math.min(rank, COLOURS - 1)}`;

// Groups the losses by `key`, largest group first.
function lossesBy(losses, key) {
	return ranked(Array.from(groupBy(losses, key), ([label, members]) => ({ label, losses: members, count: sum(members, "count") })), "count");
}

// One cause may have several fixes, each for a part of it.
function fixesOf(losses) {
	const fixes = lossesBy(losses, "fix");

	return fixes.length === 1 ? fixes[0].label : element("ul", fixes.map(({ label, losses: [largest], count }) =>
		element("li", rowLink("losses", largest, formatShare(count, report.judged)), " ", label)));
}

function causeRow({ label, losses, count }, rank) {
	return element("tr",
		element("td", element(`span.swatch.${colour("lost", rank)}`), rowLink("losses", losses[0], label)),
		element("td.number", formatShare(count, report.judged)),
		element("td.number.quiet", plural(losses.length, "loss", "losses")),
		element("td", fixesOf(losses)));
}

function verdict() {
	const causes = lossesBy(report.losses, "cause");
	const { applied, judged, recovered, functionsRun, programFunctions } = report;

	return element("section.card.verdict",
		element("h2", element("strong", formatShare(applied, judged)), " of the profile applies",
			element("span.quiet", `${formatCount(applied)} of ${formatCount(judged)} ${report.kind.unit}`)),
		element("div.bar", segment("applied", Number(applied) - Number(recovered), judged), segment("recovered", recovered, judged),
			causes.map(({ count }, rank) => segment(colour("lost", rank), count, judged))),
		recovered > 0 && element("p", element("span.swatch.recovered"),
			`That includes ${formatShare(recovered, judged)} which is stale, but which clang recovers.`),
		element("p.reach", `${formatCount(functionsRun)} of the program's ${plural(programFunctions, "function")} ${report.kind.unit === "samples" ? "were seen to run" : "ran"}.`),
		causes.length > 0 && element("table.causes", causes.map(causeRow)));
}

function problems() {
	return element("ul.card.problems", report.problems.map(({ title, detail, fix }) =>
		element("li", element("strong.warning", title), `: ${detail}`, element("p", element("span.quiet", "Fix: "), fix))));
}

function omissions() {
	const nouns = { functions: "functions", losses: "losses", unprofiled: "unprofiled files", source: "source files",
		inlining: "inline frames", calls: "call sites", data: "data objects", heap: "heap contexts" };
	const wholes = { functions: report.total, losses: report.judged };

	return Object.entries(report.omitted).filter(([, { rows }]) => rows).map(([list, { rows, weight }]) =>
		`To stay small enough to open, this page leaves out ${formatCount(rows)} of the ${nouns[list]}, those with the lowest counts` +
			(list in wholes ? `. They have ${formatShare(weight, wholes[list])} of the ${report.kind.unit}.` : "."));
}

function tiles() {
	const { functions, gaps, data, allocations, omitted } = report;
	const having = (rows, test) => rows.filter(test).length;
	const figures = [
		functions.length > 0 && [
			[report.total, `${report.kind.unit} in function totals`],
			[functions.length + omitted.functions.rows, "functions listed"],
			[having(functions, (row) => row.total > 0) + omitted.functions.weightedRows, `with ${report.kind.unit}`],
			[having(functions, (row) => row.isHot) + omitted.functions.marked, `hot, at ${formatCount(report.hotThreshold)} or more`],
		],
		gaps.length > 0 && [[wholeOf("unprofiled", gaps, "unprofiled"), "without a profile"]],
		data.length > 0 && [
			[wholeOf("data", data, "accesses"), "data accesses"],
			[having(data, (row) => row.accesses > 0) + omitted.data.weightedRows, "hot data objects"],
			[having(data, (row) => !row.accesses) + omitted.data.rows - omitted.data.weightedRows, "cold data objects"],
		],
		allocations.length > 0 && [
			[wholeOf("heap", allocations, "bytes"), "bytes allocated"],
			[add(sum(allocations.filter((row) => row.isCold), "bytes"), omitted.heap.marked), "cold bytes"],
		],
	].filter(Boolean).flat();

	return figures.length > 0 && element("section.tiles", figures.map(([count, label]) =>
		element("div.card", element("strong", formatCount(count)), element("span.quiet", label))));
}

function leaders(title, view, rows, key, whole, kind, label) {
	const top = rows.filter((row) => row[key] > 0 && !row.isOnlyInlined).slice(0, LEADERS);

	return top.length > 0 && element("section.card.leaders",
		element("h2", title, link(addressOf(view), `All ${formatCount(rows.length)}`)),
		element("ol", top.map((row) => element("li", rowLink(view, row, label(row)),
			shareBar(kind, row[key], whole, top[0][key])))));
}

function overview() {
	const { losses, functions, calls, data, allocations } = report;
	const lists = [
		leaders("Largest losses", "losses", losses, "count", report.judged, "lost-0",
			(row) => [lossLabel(row), element("span.quiet.after", row.cause)]),
		leaders("Hottest functions", "functions", functions, "total", report.total, "heat", (row) => nameLabel(row.name)),
		leaders("Busiest indirect calls", "calls", calls, "total", wholeOf("calls", calls, "total"), "target-0",
			(row) => [element("code", row.name.text), element("span.quiet.after", siteLabel(row))]),
		leaders("Hottest data", "data", data, "accesses", wholeOf("data", data, "accesses"), "heat", datumLabel),
		leaders("Most allocated", "heap", allocations, "bytes", wholeOf("heap", allocations, "bytes"), "heat",
			(row) => stackLabel(row.stack)),
	].filter(Boolean);
	const notes = [...report.notes, ...omissions()];
	const node = element("div.overview", element("div",
		report.problems.length > 0 && problems(),
		report.isJudged && verdict(),
		notes.length > 0 && element("ul.card.notes", notes.map((note) => element("li", note))),
		tiles() || element("p.empty", "The profile has no counts."),
		element("div.lists", lists)));
	const view = { node, parts: {}, state: { offset: 0 },
		open(parts, state) {
			view.state = state ?? { offset: 0 };
			node.scrollTop = view.state.offset;
			node.focus({ preventScroll: true });
		} };

	node.tabIndex = -1;
	node.addEventListener("scroll", () => {
		view.state = { offset: node.scrollTop };
		bookmark.update();
	});
	return view;
}
