// The views that are plain lists.

const nameColumn = (title) => textColumn(title, (row) => row.name.text, (row) => nameLabel(row.name), 3);
const anyPlaced = (rows) => rows.some((row) => row.file);

// The details of a function list at most this many of the places where it is inlined.
const MAX_COPIES = 20;

function inliningLinks(name) {
	const frames = report.framesByName.get(name) ?? [];
	const copies = ranked(frames.filter((frame) => frame.parent), "total");

	return [...frames.filter((frame) => !frame.parent).map((root) => rowLink("inlining", root, plural(root.children.length, "inlined call"))),
		...copies.slice(0, MAX_COPIES).map((copy) =>
			[rowLink("inlining", copy, "into ", element("code", copy.parent.name.text)),
				element("span.quiet.after", `${siteLabel(copy)}, ${formatCount(copy.total)}`)]),
		copies.length > MAX_COPIES && link(addressOf("inlining", { search: `"${name.symbol}"` }), `all ${formatCount(copies.length)} copies`),
	].filter(Boolean);
}

function functionDetails(row) {
	const { name } = row;

	return [nameHeading(name),
		row.isOnlyInlined && element("p.quiet", "It has no record of its own, so the totals of other functions include its own."),
		facts(["Source", placeLink(row)],
			["Hottest", hottestLineLink(row) || (row.line > 0 && row.total > 0 && "unknown, as it has no line counts")],
			["Total", `${formatCount(row.total)} (${formatShare(row.total, report.total)})`],
			["Inlined", !row.isOnlyInlined && row.inlined > 0 && `${formatCount(row.inlined)} more (${formatShare(row.inlined, report.total)})`],
			["Largest", [formatCount(row.max), row.isHot && chip("hot", "hot")]],
			["Entries", row.entries !== null && formatCount(row.entries)],
			["Applied", row.applied !== null && formatCount(row.applied)]),
		titled("Losses", (report.lossesByName.get(name) ?? []).map((loss) =>
			[rowLink("losses", loss, loss.cause), element("span.quiet.after", formatCount(loss.count))])),
		titled("Inlining", inliningLinks(name)),
		titled("Indirect calls", report.callsByName.get(name) ?? [], (call) =>
			[rowLink("calls", call, siteLabel(call)),
				element("span.quiet.after", `${plural(call.total, "call")}, ${plural(call.targets.length, "target")}`)])];
}

function functionsPanel() {
	const rows = report.functions;
	const appliedShare = (row) => (row.applied === null || !row.total ? null : fraction(row.applied, row.total));

	return new Panel({ id: "functions", noun: "function", rows, order: "Total", details: functionDetails,
		searched: { texts: (row) => [...nameTexts(row.name), placeText(row), row.isOnlyInlined && "inlined"],
			temperature: (row) => (row.isHot ? "hot" : row.total || row.inlined ? null : "cold") },
		columns: [
			{ ...nameColumn("Function"), cell: (row) => [heatDot(row.isHot), row.isOnlyInlined && chip("note", "inlined"), nameLabel(row.name)] },
			anyPlaced(rows) && placeColumn(),
			shareColumn("Share", "heat", (row) => row.total, report.total, rows[0].total),
			countColumn("Total", (row) => row.total, rows),
			rows.some((row) => row.inlined > 0) && countColumn("Inlined", (row) => row.inlined, rows),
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

	return new Panel({ id: "losses", noun: "loss", nouns: "losses", rows, order: "Lost",
		searched: { texts: (row) => [...nameTexts(row.name), placeText(row), row.cause, row.detail, row.fix] },
		columns: [
			{ ...nameColumn("Function"), cell: lossLabel },
			textColumn("Cause", (row) => row.cause, (row) => row.cause, 2),
			anyPlaced(rows) && placeColumn(),
			shareColumn("Share", "lost-0", (row) => row.count, report.judged, rows[0].count),
			countColumn("Lost", (row) => row.count, rows),
		],
		details: (row) => [row.name.symbol ? nameHeading(row.name) : element("h2", lossLabel(row)),
			titled("Fix", [row.fix].filter(Boolean)),
			facts(["Source", placeLink(row)],
				["Lost", `${formatCount(row.count)} (${formatShare(row.count, report.judged)})`],
				["Profile", row.name.function && rowLink("functions", row.name.function, "in Functions")]),
			titled("Cause", [element("strong", row.cause), row.detail].filter(Boolean))] });
}

function gapsPanel() {
	const rows = report.gaps;

	return new Panel({ id: "unprofiled", noun: "file", rows, order: "Without a profile",
		searched: { texts: (row) => [row.file] },
		columns: [
			textColumn("File", (row) => row.file, (row) => placeLink(row), 3),
			{ title: "Share", width: "140px", isAscending: false, key: (row) => fraction(row.unprofiled, row.functions),
				cell: (row) => shareBar("lost-0", row.unprofiled, row.functions) },
			countColumn("Without a profile", (row) => row.unprofiled, rows),
			countColumn("Functions", (row) => row.functions, rows),
		],
		details: (row) => [element("h2", placeLink(row)),
			element("p", `The profile has nothing on ${formatCount(row.unprofiled)} of its ${plural(row.functions, "function")}.`)] });
}

const OUTSIDE = "outside the program";
const targetLabel = (target, label) => (target.name.symbol ? label(target.name) : element("span.quiet", OUTSIDE));

function distribution({ targets, total }) {
	const rest = sum(targets.slice(COLOURS - 1), "count");

	return element("span.bar.wide",
		targets.slice(0, COLOURS - 1).map((target, rank) => segment(colour("target", rank), target.count, total)),
		rest > 0 && segment(colour("target", COLOURS), rest, total));
}

function callsPanel() {
	const rows = report.calls;

	return new Panel({ id: "calls", noun: "call site", rows, order: "Calls",
		searched: { texts: (row) => [siteLabel(row), ...[row, ...row.targets].flatMap(({ name }) => (name.symbol ? nameTexts(name) : OUTSIDE))] },
		columns: [
			{ ...nameColumn("Caller"), cell: (row) => element("code", row.name.text) },
			{ title: "Site", width: "100px", key: siteKey, cell: siteLabel },
			countColumn("Calls", (row) => row.total, rows),
			countColumn("Targets", (row) => row.targets.length, rows),
			{ title: "Distribution", width: "140px", isAscending: false, cell: distribution,
				key: (row) => fraction(row.targets[0].count, row.total) },
			textColumn("Main target", (row) => row.targets[0].name.text, (row) => targetLabel(row.targets[0], nameLabel), 3),
		],
		details: (row) => [element("h2", nameLink(row.name)),
			facts(["Site", siteLabel(row)], ["Source", sitePlace(row.name, row)], ["Calls", formatCount(row.total)]),
			titled("Targets", row.targets, (target, rank) => [targetLabel(target, nameLink),
				element("div.measure", shareBar(colour("target", rank), target.count, row.total), formatCount(target.count))])] });
}

const datumLabel = (row) => [row.isLiteral && element("span.quiet", "string literal "), nameLabel(row.name)];
const datumUse = (row) => (row.accesses ? "hot" : "cold");
const datumChip = (row) => chip(datumUse(row), datumUse(row));

function dataPanel() {
	const rows = report.data, total = wholeOf("data", rows, "accesses");

	return new Panel({ id: "data", noun: "object", rows, order: "Accesses",
		searched: { texts: (row) => [...nameTexts(row.name), placeText(row), row.isLiteral && "string literal"], temperature: datumUse },
		columns: [
			{ ...nameColumn("Object"), cell: datumLabel },
			anyPlaced(rows) && placeColumn(),
			{ title: "Use", width: "70px", isAscending: false, key: datumUse, cell: datumChip },
			shareColumn("Share", "heat", (row) => row.accesses, total, rows[0].accesses),
			countColumn("Accesses", (row) => row.accesses, rows),
		],
		details: (row) => [nameHeading(row.name),
			facts(["Kind", row.isLiteral ? "string literal, known by its hash" : "variable"],
				["Source", placeLink(row)], ["Accesses", [formatCount(row.accesses), datumChip(row)]])] });
}

const framePosition = (frame) => `line +${frame.offset}:${frame.column}${frame.isInline ? ", inlined" : ""}`;

function stackLabel(stack) {
	return stack ? [element("code", stack.name.text), element("span.quiet.after", framePosition(stack)),
		stack.caller && element("span.quiet.after", "from ", element("code", stack.caller.name.text))] : "No stack";
}

const stackFrame = (frame) => [nameLink(frame.name), element("span.quiet.after", framePosition(frame))];

// Callers come first in the list of stacks, so one pass finds all those with a matching frame.
function stackMatcher(occurs) {
	const matches = new Set();

	for (const stack of report.stacks)
		if (matches.has(stack.caller) || occurs([...nameTexts(stack.name), framePosition(stack)]))
			matches.add(stack);
	return (row) => matches.has(row.stack);
}

function heapPanel() {
	const rows = report.allocations;
	const lifetime = (row) => (row.count ? Math.round(fraction(row.lifetime, row.count)) : null);
	const coldness = (row) => (row.isCold ? chip("cold", "cold") : "not cold");

	return new Panel({ id: "heap", noun: "context", rows, order: "Bytes",
		searched: { matcher: stackMatcher, temperature: (row) => (row.isCold ? "cold" : "hot") },
		columns: [
			textColumn("Allocated in", (row) => row.stack?.name.text ?? null, (row) => stackLabel(row.stack), 3),
			{ title: "Use", width: "84px", isAscending: false, key: (row) => row.isCold, cell: coldness },
			shareColumn("Share", "heat", (row) => row.bytes, wholeOf("heap", rows, "bytes"), rows[0].bytes),
			countColumn("Bytes", (row) => row.bytes, rows),
			countColumn("Blocks", (row) => row.count, rows),
			countColumn("Mean life (ms)", lifetime, rows),
			rows.some((row) => row.accesses !== null) && countColumn("Accesses", (row) => row.accesses, rows),
		],
		details: (row) => [element("h2", `${plural(row.bytes, "byte")} in ${plural(row.count, "block")}`),
			facts(["Use", coldness(row)]), titled("Call stack", framesOf(row.stack), stackFrame)] });
}
