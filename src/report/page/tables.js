// The views that are plain lists.

const nameColumn = (title) => textColumn(title, (row) => row.name.text, (row) => nameLabel(row.name), 3);
const anyPlaced = (rows) => rows.some((row) => row.file);

function listPanel(options) {
	const columns = options.columns.filter(Boolean);
	return new Panel({ ...options, columns, order: columns.findIndex((column) => column.title === options.order) });
}

function functionDetails(row) {
	const { name } = row;

	return [nameHeading(name),
		facts(["Source", placeLink(row)],
			["Total", `${formatCount(row.total)} (${formatShare(row.total, report.total)})`],
			["Largest", [formatCount(row.max), row.isHot && chip("hot", "hot")]],
			["Entries", row.entries !== null && formatCount(row.entries)],
			["Applied", row.applied !== null && formatCount(row.applied)]),
		titled("Losses", (report.lossesByName.get(name) ?? []).map((loss) =>
			[link(`losses/${loss.id}`, loss.cause), element("span.quiet.after", formatCount(loss.count))])),
		titled("Inlining", (report.rootsByName.get(name) ?? []).map((root) =>
			link(`inlining/${root.id}`, plural(root.children.length, "inlined call")))),
		titled("Indirect calls", (report.callsByName.get(name) ?? []).map((call) =>
			[link(`calls/${call.id}`, siteLabel(call)),
				element("span.quiet.after", `${plural(call.total, "call")}, ${plural(call.targets.length, "target")}`)]))];
}

function functionsPanel() {
	const rows = report.functions;
	const appliedShare = (row) => (row.applied === null || !row.total ? null : fraction(row.applied, row.total));

	return listPanel({ id: "functions", noun: "function", rows, order: "Total", details: functionDetails,
		matcher: (test) => (row) => test(row.name.readable, row.name.symbol, row.file),
		columns: [
			{ ...nameColumn("Function"), cell: (row) => [heatDot(row.isHot), nameLabel(row.name)] },
			anyPlaced(rows) && placeColumn(),
			shareColumn("Share", "heat", (row) => row.total, report.total, rows[0].total),
			countColumn("Total", (row) => row.total, rows),
			countColumn("Largest", (row) => row.max, rows),
			rows.some((row) => row.entries !== null) && countColumn("Entries", (row) => row.entries, rows),
			report.isJudged && { title: "Applied", width: "84px", isNumber: true, isAscending: true, key: appliedShare,
				cell: (row) => (appliedShare(row) === null ? "–" :
					element(row.applied < row.total ? "span.warning" : "span", formatShare(row.applied, row.total))) },
		] });
}

function heatDot(isHot) {
	return isHot ? withAttributes(element("span.dot.heat"), { role: "img", "aria-label": "hot", title: "hot" }) : element("span.dot");
}

const lossLabel = (row) => (row.name.symbol ? nameLabel(row.name) : row.file || "The whole profile");

function lossesPanel() {
	const rows = report.losses;

	return listPanel({ id: "losses", noun: "loss", nouns: "losses", rows, order: "Lost",
		matcher: (test) => (row) => test(row.name.readable, row.name.symbol, row.file, row.cause, row.detail),
		columns: [
			{ ...nameColumn("Function"), cell: lossLabel },
			textColumn("Cause", (row) => row.cause, (row) => row.cause, 2),
			anyPlaced(rows) && placeColumn(),
			shareColumn("Share", "lost-0", (row) => row.count, report.judged, rows[0].count),
			countColumn("Lost", (row) => row.count, rows),
		],
		details: (row) => [row.name.symbol ? nameHeading(row.name) : element("h2", lossLabel(row)),
			facts(["Source", placeLink(row)],
				["Lost", `${formatCount(row.count)} (${formatShare(row.count, report.judged)})`],
				["Profile", row.name.function && link(`functions/${row.name.function.id}`, "in Functions")]),
			titled("Cause", [element("strong", row.cause), row.detail].filter(Boolean)),
			titled("Fix", [row.fix].filter(Boolean))] });
}

function gapsPanel() {
	const rows = report.gaps;

	return listPanel({ id: "unprofiled", noun: "file", rows, order: "Without a profile",
		matcher: (test) => (row) => test(row.file),
		columns: [
			textColumn("File", (row) => row.file, placeLink, 3),
			{ title: "Share", width: "140px", isAscending: false, key: (row) => fraction(row.unprofiled, row.functions),
				cell: (row) => shareBar("lost-0", row.unprofiled, row.functions) },
			countColumn("Without a profile", (row) => row.unprofiled, rows),
			countColumn("Functions", (row) => row.functions, rows),
		],
		details: (row) => [element("h2", placeLink(row)),
			element("p", `The profile has nothing on ${formatCount(row.unprofiled)} of its ${plural(row.functions, "function")}.`)] });
}

const targetLabel = (target, label) => (target.name.symbol ? label(target.name) : element("span.quiet", "outside the program"));

function distribution({ targets, total }) {
	const rest = sum(targets.slice(COLOURS - 1), "count");

	return element("span.bar.wide",
		targets.slice(0, COLOURS - 1).map((target, rank) => segment(colour("target", rank), target.count, total)),
		rest > 0 && segment(colour("target", COLOURS), rest, total));
}

function callsPanel() {
	const rows = report.calls;

	return listPanel({ id: "calls", noun: "call site", rows, order: "Calls",
		matcher: (test) => (row) => test(row.name.readable, row.name.symbol) ||
			row.targets.some(({ name }) => test(name.readable, name.symbol)),
		columns: [
			{ ...nameColumn("Caller"), cell: (row) => element("code", row.name.text) },
			{ title: "Site", width: "100px", cell: siteLabel },
			countColumn("Calls", (row) => row.total, rows),
			countColumn("Targets", (row) => row.targets.length, rows),
			{ title: "Distribution", width: "140px", isAscending: false, cell: distribution,
				key: (row) => fraction(row.targets[0].count, row.total) },
			textColumn("Main target", (row) => row.targets[0].name.text, (row) => targetLabel(row.targets[0], nameLabel), 3),
		],
		details: (row) => [element("h2", nameLink(row.name)),
			facts(["Site", siteLabel(row)], ["Source", sitePlace(row.name, row)], ["Calls", formatCount(row.total)]),
			titled("Targets", row.targets.map((target, rank) => [targetLabel(target, nameLink),
				element("div.measure", shareBar(colour("target", rank), target.count, row.total), formatCount(target.count))]))] });
}

const datumLabel = (row) => [row.isLiteral && element("span.quiet", "string literal "), nameLabel(row.name)];
const temperature = (row) => (row.accesses ? chip("hot", "hot") : chip("cold", "cold"));

function dataPanel() {
	const rows = report.data, total = sum(rows, "accesses");

	return listPanel({ id: "data", noun: "object", rows, order: "Accesses",
		matcher: (test) => (row) => test(row.name.readable, row.name.symbol, row.file,
			row.isLiteral ? "string literal" : "", row.accesses ? "hot" : "cold"),
		columns: [
			{ ...nameColumn("Object"), cell: datumLabel },
			anyPlaced(rows) && placeColumn(),
			{ title: "Use", width: "70px", cell: temperature },
			shareColumn("Share", "heat", (row) => row.accesses, total, rows[0].accesses),
			countColumn("Accesses", (row) => row.accesses, rows),
		],
		details: (row) => [nameHeading(row.name),
			facts(["Kind", row.isLiteral ? "string literal, known by its hash" : "variable"],
				["Source", placeLink(row)], ["Accesses", [formatCount(row.accesses), temperature(row)]])] });
}

const framePosition = (frame) => `line +${frame.offset}:${frame.column}${frame.isInline ? ", inlined" : ""}`;

function stackLabel(stack) {
	return stack ? [element("code", stack.name.text), element("span.quiet.after", framePosition(stack)),
		stack.caller && element("span.quiet.after", "from ", element("code", stack.caller.name.text))] : "No stack";
}

function stackFrames(stack) {
	const frames = [];

	for (let frame = stack; frame; frame = frame.caller)
		frames.push([nameLink(frame.name), element("span.quiet.after", framePosition(frame))]);
	return frames;
}

// Callers come first in the list of stacks, so one pass finds all those with a matching frame.
function stackMatcher(test) {
	const matches = new Set();

	for (const stack of report.stacks)
		if (matches.has(stack.caller) || test(stack.name.readable, stack.name.symbol))
			matches.add(stack);
	return (row) => matches.has(row.stack);
}

function heapPanel() {
	const rows = report.allocations;
	const lifetime = (row) => (row.count ? Math.round(fraction(row.lifetime, row.count)) : null);
	const coldness = (row) => (row.isCold ? chip("cold", "cold") : "not cold");

	return listPanel({ id: "heap", noun: "context", rows, order: "Bytes", matcher: stackMatcher,
		columns: [
			textColumn("Allocated in", (row) => row.stack?.name.text ?? null, (row) => stackLabel(row.stack), 3),
			{ title: "Use", width: "84px", isAscending: false, key: (row) => row.isCold, cell: coldness },
			shareColumn("Share", "heat", (row) => row.bytes, sum(rows, "bytes"), rows[0].bytes),
			countColumn("Bytes", (row) => row.bytes, rows),
			countColumn("Blocks", (row) => row.count, rows),
			countColumn("Mean life (ms)", lifetime, rows),
			rows.some((row) => row.accesses !== null) && countColumn("Accesses", (row) => row.accesses, rows),
		],
		details: (row) => [element("h2", `${plural(row.bytes, "byte")} in ${plural(row.count, "block")}`),
			facts(["Use", coldness(row)]), titled("Call stack", stackFrames(row.stack))] });
}
