// Builds the tree of folders and files from the main data, which report.c writes.

// `index` is the place in enum metric.
const METRICS = [
	{ index: 3, title: "Lines" },
	{ index: 1, title: "Functions" },
	{ index: 2, title: "Instantiations" },
	{ index: 0, title: "Regions" },
	{ index: 4, title: "Branches" },
	{ index: 5, title: "MC/DC" },
];
const [LINES, , , REGIONS, BRANCHES] = METRICS;

// In the order of enum source_state.
const SOURCE_STATES = [
	null,
	{ mark: "no source", message: "The source could not be read, so only its counts are shown. " +
		"If the sources have moved, make the report with --path-equivalence." },
	{ message: "The source is newer than the program. If it has changed, counts may be on the wrong lines." },
];

const tallyOf = (row, { index }) => ({ covered: row.tallies[2 * index], total: row.tallies[2 * index + 1] });

function readTree(files) {
	const newFolder = (name, path) => ({ name, path, folders: new Map(), files: [] });
	const top = newFolder("", ""), all = [];

	for (const file of files) {
		let folder = top;

		for (const name of file.path.match(/[^/]*\//g) ?? []) {
			if (!folder.folders.has(name))
				folder.folders.set(name, newFolder(name, folder.path + name));
			folder = folder.folders.get(name);
		}
		folder.files.push(file);
	}

	// A folder that holds only one other folder shares its row with that.
	function place(row, parent) {
		while (row.folders?.size === 1 && !row.files.length) {
			const [only] = row.folders.values();
			row = { ...only, name: row.name + only.name };
		}
		Object.assign(row, { parent, depth: parent ? parent.depth + 1 : 0, id: all.length, children: [] });
		all.push(row);
		if (row.folders) {
			row.children = [...row.folders.values(), ...row.files].map((child) => place(child, row));
			row.tallies = Array.from({ length: 2 * METRICS.length }, (_, index) =>
				row.children.reduce((total, child) => total + child.tallies[index], 0));
		}
		return row;
	}
	const root = place(top, null);
	root.name ||= "All files";
	return { root, all };
}

function readReport(data) {
	const files = data.files.map(([path, state, stamp, ...tallies], number) =>
		({ path, name: baseName(path), number, state: SOURCE_STATES[state], stamp, tallies }));

	return { ...data, ...readTree(files), files, metrics: METRICS.filter(({ index }) => data.columns[index]) };
}

const report = readReport(JSON.parse(document.getElementById("report-data").textContent));

// Addresses leave out the folder that all files are in, so they hold wherever the project is built.
const shortPath = (row) => row.path.slice(report.root.path.length);
const rowName = (view, row) => (view === "files" ? abridged(shortPath(row) || ".") : row.id);
const sourceAddress = (file, line) => addressOf("source", { file: rowName("files", file), row: line });
