// What main.js needs to know about this page.

const VIEWS = [
	{ id: "overview", title: "Overview", make: overview },
	{ id: "losses", title: "Losses", rows: report.losses, make: lossesPanel },
	{ id: "unprofiled", title: "Unprofiled", rows: report.gaps, make: gapsPanel },
	{ id: "functions", title: "Functions", rows: report.functions, make: functionsPanel },
	{ id: "source", title: "Source", rows: report.sources, make: () => new SourceView() },
	{ id: "inlining", title: "Inline tree", rows: report.tree.roots, make: () => new InliningPanel() },
	{ id: "calls", title: "Call targets", rows: report.calls, make: callsPanel },
	{ id: "data", title: "Data", rows: report.data, make: dataPanel },
	{ id: "heap", title: "Heap", rows: report.allocations, make: heapPanel },
].filter(({ rows }) => !rows || rows.length);

// Where the path does not fit, its folder gives way to the file's name.
function setUpTitle() {
	const name = baseName(report.title), heading = document.querySelector("h1");

	document.title = `${visible(name)} – pgokit`;
	heading.title = visible(report.title);
	heading.append(element("span.folder", report.title.slice(0, report.title.length - name.length)), element("span", name));
	document.getElementById("kind").textContent =
		report.kind === KINDS[0] && !report.data.length && !report.allocations.length ? "" : report.kind.title;
}
