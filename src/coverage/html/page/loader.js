// Gets the data of one file. It is in the page itself, or else in a script beside it, since a page
// that is opened from disk may run scripts but not read other files.

const scriptPolicy = globalThis.trustedTypes?.createPolicy("files", { createScriptURL: (url) => url });

// Each script calls this.
globalThis.pgokitFile = (data, stamp) => (document.currentScript.result = { data, stamp });

async function loadFile(file) {
	if (!report.scriptFolder)
		return JSON.parse(document.getElementById(`file-${file.number}`).textContent);
	const script = document.createElement("script"), path = `${report.scriptFolder}/${file.number}.js`;
	// With the stamp in the address, no cache can answer with the script of an earlier report.
	const url = `${path}?${file.stamp}`;

	await new Promise((done) => {
		script.onload = script.onerror = done;
		script.src = scriptPolicy?.createScriptURL(url) ?? url;
		document.head.append(script);
	});
	script.remove();
	if (!script.result)
		throw new Error(`Could not load ${path}, which must stay beside this page.`);
	if (script.result.stamp !== file.stamp)
		throw new Error(`${path} is from another run than this page. Reload the page, or make the report again.`);
	return script.result.data;
}
