// Builds the page's data model from the JSON rows that html.c writes.

// These lists are in the order of enum report_kind, enum report_remark_kind and enum report_list in
// report.h.
const KINDS = [
	{ title: "Memory profile", unit: "counts" },
	{ title: "Instrumentation profile", unit: "counts", site: "call #" },
	{ title: "Sample profile", unit: "samples", site: "line +", hasLines: true },
	{ title: "Sample profile with pseudo-probes", unit: "samples", site: "probe " },
];
const REMARK_KINDS = ["passed", "missed", "note"];
const LISTS = ["functions", "losses", "unprofiled", "source", "inlining", "calls", "data", "heap"];

const ranked = (rows, key) => rows.sort(falling(key));

// "dir/a.c;helper" is shown as "helper" and then its file, since long paths would hide the name.
function readName([symbol, readable = symbol]) {
	const fileEnd = symbol.lastIndexOf(";") + 1;

	return { symbol, readable, file: symbol.slice(0, Math.max(fileEnd - 1, 0)),
		text: readable.slice(fileEnd), function: null };
}

function readTree(frames, names) {
	const roots = [], path = [];

	const all = frames.map(([name, depth, offset, discriminator, total, self], id) => {
		const parent = depth ? path[depth - 1] : null;
		const frame = { id, name: names[name], depth, offset, discriminator, parent,
			total: exact(total), self: exact(self), children: [] };

		(parent ? parent.children : roots).push(frame);
		path[depth] = frame;
		return frame;
	});
	return { all, roots: roots.sort(falling("total")) };
}

// `owners` has the first line of the function that each count is in.
function readSource([path, text, heat, remarks], owners, texts) {
	const source = { path: texts[path], text, heat: new Map(), owners: new Map(), remarks: new Map(), max: 0 };

	for (const [index, [line, written]] of heat.entries()) {
		const count = exact(written);

		if (!(source.heat.get(line) > count)) {
			source.heat.set(line, count);
			source.owners.set(line, owners[index]);
		}
		if (count > source.max)
			source.max = count;
	}
	const seen = new Set();
	for (const remark of remarks) {
		const [line, kind, text] = remark, key = remark.join();

		if (!seen.has(key))
			append(source.remarks, line, { kind: REMARK_KINDS[kind], text: texts[text] });
		seen.add(key);
	}
	return source;
}

// Returns the frames of a call stack, innermost first.
function framesOf(stack) {
	const frames = [];

	for (let frame = stack; frame; frame = frame.caller)
		frames.push(frame);
	return frames;
}

function append(map, key, value) {
	if (!map.has(key))
		map.set(key, []);
	map.get(key).push(value);
}

function groupBy(rows, key) {
	const groups = new Map();

	for (const row of rows)
		append(groups, row[key], row);
	return groups;
}

function readReport(json) {
	const { texts } = json, names = json.names.map(readName);
	const [title, kind, total, hotThreshold, isJudged, applied, judged, recovered, programFunctions, functionsRun] = json.summary;
	const read = { title, kind: KINDS[kind], total: exact(total), hotThreshold: exact(hotThreshold), isJudged,
		applied: exact(applied), judged: exact(judged), recovered: exact(recovered), programFunctions, functionsRun,
		notes: json.notes, problems: json.problems.map(([title, detail, fix]) => ({ title, detail, fix })) };
	const readFunction = (isOnlyInlined) => ([name, file, line, total, max, entries, applied, hottestLine, isHot, inlined]) =>
		(names[name].function = { name: names[name], file: texts[file], line, total: exact(total), max: exact(max),
			entries: exact(entries), applied: exact(applied), hottestLine, isHot, inlined: exact(inlined), isOnlyInlined });

	read.omitted = Object.fromEntries(json.omitted.map(([rows, weight, weightedRows, marked], index) =>
		[LISTS[index], { rows, weight: exact(weight), weightedRows, marked: exact(marked) }]));
	read.functions = ranked(json.functions.map(readFunction(false)).concat(json.inlined.map(readFunction(true))), "total");
	read.losses = ranked(json.losses.map(([name, file, line, count, cause, detail, fix]) =>
		({ name: names[name], file: texts[file], line, count: exact(count), cause: texts[cause],
			detail: texts[detail], fix: texts[fix] })), "count");
	read.gaps = ranked(json.gaps.map(([file, functions, unprofiled]) =>
		({ file: texts[file], functions, unprofiled })), "unprofiled");
	read.sources = ranked(json.sources.map((row, index) => readSource(row, json.owners[index], texts)), "max");
	read.tree = readTree(json.frames, names);
	read.calls = ranked(json.calls.map(([name, offset, discriminator, rows]) => {
		const targets = rows.map(([target, count]) => ({ name: names[target], count: exact(count) }));
		return { name: names[name], offset, discriminator, targets, total: sum(targets, "count") };
	}), "total");
	read.data = ranked(json.data.map(([name, isLiteral, file, line, accesses]) =>
		({ name: names[name], isLiteral, file: texts[file], line, accesses: exact(accesses) })), "accesses");

	const stacks = [null];
	for (const [name, offset, column, isInline, callers] of json.stacks)
		stacks.push({ name: names[name], offset, column, isInline, caller: stacks[callers] });
	read.stacks = stacks.slice(1);
	read.allocations = ranked(json.allocations.map(([stack, count, bytes, lifetime, accesses, isCold]) =>
		({ stack: stacks[stack], count: exact(count), bytes: exact(bytes), lifetime: exact(lifetime),
			accesses: exact(accesses), isCold })), "bytes");

	read.sourceByPath = new Map(read.sources.map((source) => [source.path, source]));
	read.lossesByName = groupBy(read.losses, "name");
	read.callsByName = groupBy(read.calls, "name");
	read.framesByName = groupBy(read.tree.all, "name");
	read.functionsByFile = groupBy(read.functions, "file");
	return read;
}

const report = readReport(JSON.parse(document.getElementById("report-data").textContent));

// The sum of a list's weights, including the rows that the page leaves out.
const wholeOf = (list, rows, key) => add(sum(rows, key), report.omitted[list].weight);
