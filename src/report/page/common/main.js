// Navigation between views. The page supplies VIEWS and setUpTitle(). A view has a `node`, the
// `parts` of its address, its `state`, and an open() that takes those two back.

let shown = null;

const describe = ({ id, made }) => ({ address: addressOf(id, made.parts), state: made.state });

function route() {
	const { view: id, parts } = readAddress(location.hash);
	const view = VIEWS.find((candidate) => candidate.id === id) ?? VIEWS[0];

	// The history has moved on, so nothing more may be written for the view that is being left.
	bookmark.cancel();
	bookmark.describe = null;
	if (shown) {
		shown.left = describe(shown);
		shown.tab.setAttribute("href", shown.left.address);
	}
	announce();
	if (id && id !== view.id)
		announce(`This report has no view named “${id}”.`);
	view.made ??= view.make();
	if (!view.made.node.isConnected)
		document.querySelector("main").replaceChildren(view.made.node);
	for (const other of VIEWS)
		other.tab.setAttribute("aria-current", other === view && "page");
	view.tab.scrollIntoView({ block: "nearest", inline: "nearest" });
	view.made.open(parts, history.state ?? (location.hash === view.left?.address ? view.left.state : null));
	shown = view;
	bookmark.describe = () => describe(view);
	bookmark.update();
}

// A tab leads to its view as that was left.
function setUpTabs() {
	VIEWS.forEach((view, index) => {
		view.tab = withAttributes(link(addressOf(view.id), view.title, view.rows && element("span.quiet.after", formatCount(view.rows.length))),
			{ "aria-keyshortcuts": index + 1, title: `Key ${index + 1}` });
		view.tab.addEventListener("click", () => view === shown && view.tab.setAttribute("href", describe(view).address));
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

setUpTitle();
setUpTabs();
setUpTheme();
addEventListener("keydown", pressed);
addEventListener("click", () => bookmark.flush(), { capture: true });
addEventListener("beforeunload", () => bookmark.flush());
// Unlike "hashchange", this comes at once, and also between two entries with the same address.
addEventListener("popstate", route);
route();
