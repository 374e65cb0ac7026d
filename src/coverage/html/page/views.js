// What main.js needs to know about this page.

const VIEWS = [
	{ id: "files", title: "Files", make: () => new FilesPanel() },
	{ id: "source", title: "Source", make: () => new SourceView() },
];

function setUpTitle() {
	const title = report.title || "Coverage";

	document.title = `${visible(title)} – pgokit`;
	document.querySelector("h1").append(element("span", title));
	if (report.time)
		document.getElementById("kind").textContent =
			`Profile of ${new Date(1000 * report.time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })}`;
}

document.body.classList.toggle("plain", !report.hasColors);
document.body.style.setProperty("--tab-size", report.tabSize);
