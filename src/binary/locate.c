#include "binary/locate.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"

#define SYSTEM_DIRECTORY "/usr/lib/debug"
#define CLIENT_LIBRARY "libdebuginfod.so.1"

static struct pgokit_error *look_in(const char *directory, struct str build_id, char **out)
{
	AUTO(buffer_free) struct buffer path = { 0 };

	buffer_printf(&path, "%s/.build-id/", directory);
	for (size_t i = 0; i < build_id.len; i++)
		buffer_printf(&path, "%02x%s", (uint8_t)build_id.data[i], i ? "" : "/");
	buffer_text(&path, ".debug");
	buffer_char(&path, '\0');
	if (!path.failed && access(path.data, F_OK) == 0)
		*out = TAKE(path.data);
	return buffer_error(&path);
}

#ifdef PGOKIT_STATIC
static struct pgokit_error *ask_servers(struct str build_id, char **path)
{
	(void)build_id;
	(void)path;
	return error_new(ERROR_UNSUPPORTED, "the static pgokit cannot ask debuginfod servers");
}
#else
// The debuginfod client is loaded on demand. It depends on curl and TLS libraries, and linking
// those would slow down every start of pgokit.
static struct pgokit_error *ask_servers(struct str build_id, char **path)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	if (!servers || !*servers)
		return error_new(ERROR_USAGE, "DEBUGINFOD_URLS names no server to ask");

	// The library is never unloaded, because curl leaves handlers installed.
	void *library = dlopen(CLIENT_LIBRARY, RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return error_new(ERROR_UNSUPPORTED, "debuginfod needs elfutils' client library: %s",
		                 dlerror());
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *, const char *, int, char **) =
		dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	void *client = begin && find && end ? begin() : NULL;
	if (!client)
		return error_new(ERROR_SYSTEM, "cannot start the client in " CLIENT_LIBRARY);

	int result = find(client, build_id.data, (int)build_id.len, path);
	end(client);
	if (result >= 0)
		close(result);
	return result >= 0 || result == -ENOENT ? NULL : error_system(-result, "debuginfod");
}
#endif

struct pgokit_error *binary_locate(const struct binary_search *search, struct str build_id,
                                   char **path)
{
	struct pgokit_error *err = NULL;

	*path = NULL;
	if (!search->directory_count)
		err = look_in(SYSTEM_DIRECTORY, build_id, path);
	for (size_t i = 0; !err && !*path && i < search->directory_count; i++)
		err = look_in(search->directories[i], build_id, path);
	if (err || *path || !search->use_debuginfod)
		return err;
	return ask_servers(build_id, path);
}
