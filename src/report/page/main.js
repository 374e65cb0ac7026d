// The views, and navigation between them. A route is a URL fragment: "#view/number/number".

const VIEWS = [
	{ id: "overview", title: "Overview", make: overview },
	{ id: "losses", title: "Losses", rows: report.losses, make: lossesPanel },
	{ id: "unprofiled", title: "Unprofiled", rows: report.gaps, make: gapsPanel },
	{ id: "functions", title: "Functions", rows: report.functions, make: functionsPanel },
	{ id: "source", title: "Source", rows: report.sources, make: sourceView },
	{ id: "inlining", title: "Inline tree", rows: report.tree.roots, make: () => new TreePanel() },
	{ id: "calls", title: "Call targets", rows: report.calls, make: callsPanel },
	{ id: "data", title: "Data", rows: report.data, make: dataPanel },
	{ id: "heap", title: "Heap", rows: report.allocations, make: heapPanel },
].filter(({ rows }) => !rows || rows.length);

function route() {
	const [id, ...numbers] = location.hash.slice(1).split("/");
	const view = VIEWS.find((candidate) => candidate.id === id) ?? VIEWS[0];

	view.made ??= view.make();
	if (!view.made.node.isConnected)
		document.querySelector("main").replaceChildren(view.made.node);
	for (const other of VIEWS)
		other.tab.setAttribute("aria-current", other === view && "page");
	view.made.open(...numbers.map(Number));
}

function setUpTabs() {
	VIEWS.forEach((view, index) => {
		view.tab = withAttributes(link(view.id, view.title, view.rows && element("span.quiet.after", formatCount(view.rows.length))),
			{ "aria-keyshortcuts": index + 1, title: `Key ${index + 1}` });
		document.querySelector("nav").append(view.tab);
	});
}

function setUpTheme() {
	const button = document.getElementById("theme"), system = matchMedia("(prefers-color-scheme: dark)");

	function show(isDark) {
		document.documentElement.className = isDark ? "dark" : "light";
		button.textContent = isDark ? "Light theme" : "Dark theme";
	}
	show(system.matches);
	system.addEventListener("change", () => show(system.matches));
	button.addEventListener("click", () => show(document.documentElement.className !== "dark"));
}

function pressed(event) {
	if (isShortcut(event) || event.target.matches(event.key === "Escape" ? "input" : "input, select"))
		return;
	if (/^[1-9]$/.test(event.key))
		VIEWS[event.key - 1]?.tab.click();
	else if (event.key === "/")
		document.querySelector("main input")?.focus();
	else if (event.key === "t")
		document.getElementById("theme").click();
	else if (event.key === "Escape")
		document.querySelector(".grid")?.focus();
	else
		return;
	event.preventDefault();
}

document.title = `${visible(baseName(report.title))} – pgokit`;
document.querySelector("h1").textContent = visible(report.title);
document.getElementById("kind").textContent =
	report.kind === KINDS[0] && !report.data.length && !report.allocations.length ? "" : report.kind.title;
setUpTabs();
setUpTheme();
addEventListener("keydown", pressed);
addEventListener("hashchange", route);
route();
