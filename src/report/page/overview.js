// The first view. It shows how much of the profile applies, and the top entries of each list.

const LEADERS = 12;
const COLOURS = 5;

const colour = (kind, rank) => `${kind}-${Math.min(rank, COLOURS - 1)}`;

function verdict() {
	const causes = Array.from(groupBy(report.losses, "cause"), ([cause, losses]) =>
		({ cause, losses, count: sum(losses, "count") })).sort(falling("count"));
	const { applied, judged } = report;

	return element("section.card.verdict",
		element("h2", element("strong", formatShare(applied, judged)), " of the profile applies",
			element("span.quiet", `${formatCount(applied)} of ${formatCount(judged)} ${report.kind.unit}`)),
		element("div.bar", segment("applied", applied, judged),
			causes.map(({ count }, rank) => segment(colour("lost", rank), count, judged))),
		causes.length > 0 && element("table.causes", causes.map(({ cause, losses, count }, rank) => element("tr",
			element("td", element(`span.swatch.${colour("lost", rank)}`), link(`losses/${losses[0].id}`, cause)),
			element("td.number", formatShare(count, judged)),
			element("td.number.quiet", plural(losses.length, "loss", "losses")),
			element("td", losses[0].fix)))));
}

function tiles() {
	const { functions, data, allocations } = report;
	const having = (rows, test) => rows.filter(test).length;
	const figures = [
		functions.length > 0 && [
			[report.total, `${report.kind.unit} in function totals`],
			[functions.length, "functions"],
			[having(functions, (row) => row.total > 0), `with ${report.kind.unit}`],
			[having(functions, (row) => row.isHot), `hot, at ${formatCount(report.hotThreshold)} or more`],
		],
		report.gaps.length > 0 && [[sum(report.gaps, "unprofiled"), "without a profile"]],
		data.length > 0 && [
			[sum(data, "accesses"), "data accesses"],
			[having(data, (row) => row.accesses > 0), "hot data objects"],
			[having(data, (row) => !row.accesses), "cold data objects"],
		],
		allocations.length > 0 && [
			[sum(allocations, "bytes"), "bytes allocated"],
			[sum(allocations.filter((row) => row.isCold), "bytes"), "cold bytes"],
		],
	].filter(Boolean).flat();

	return figures.length > 0 && element("section.tiles", figures.map(([count, label]) =>
		element("div.card", element("strong", formatCount(count)), element("span.quiet", label))));
}

function leaders(title, view, rows, key, whole, kind, label) {
	const top = rows.slice(0, LEADERS).filter((row) => row[key] > 0);

	return top.length > 0 && element("section.card.leaders",
		element("h2", title, link(view, `All ${formatCount(rows.length)}`)),
		element("ol", top.map((row) => element("li", link(`${view}/${row.id}`, label(row)),
			shareBar(kind, row[key], whole, top[0][key])))));
}

function overview() {
	const { losses, functions, calls, data, allocations } = report;
	const lists = [
		leaders("Largest losses", "losses", losses, "count", report.judged, "lost-0",
			(row) => [lossLabel(row), element("span.quiet.after", row.cause)]),
		leaders("Hottest functions", "functions", functions, "total", report.total, "heat", (row) => nameLabel(row.name)),
		leaders("Busiest indirect calls", "calls", calls, "total", sum(calls, "total"), "target-0",
			(row) => [element("code", row.name.text), element("span.quiet.after", siteLabel(row))]),
		leaders("Hottest data", "data", data, "accesses", sum(data, "accesses"), "heat", datumLabel),
		leaders("Most allocated", "heap", allocations, "bytes", sum(allocations, "bytes"), "heat",
			(row) => stackLabel(row.stack)),
	].filter(Boolean);
	const node = element("div.overview", element("div",
		report.isJudged && verdict(),
		report.notes.length > 0 && element("ul.card.notes", report.notes.map((note) => element("li", note))),
		tiles() || element("p.empty", "The profile has no counts."),
		element("div.lists", lists)));

	node.tabIndex = -1;
	return { node, open: () => node.focus() };
}
