#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static const struct pgokit_error no_memory = { ERROR_NO_MEMORY, ENOMEM, "out of memory" };

struct pgokit_error *error_no_memory(void)
{
	return (struct pgokit_error *)&no_memory;
}

static char *format_text(const char *format, va_list args)
{
	char *text;

	return vasprintf(&text, format, args) < 0 ? NULL : text;
}

static struct pgokit_error *join(enum error_code code, int errnum, const char *head,
                                 const char *separator, const char *tail)
{
	if (!head || !tail)
		return error_no_memory();
	size_t size = strlen(head) + strlen(separator) + strlen(tail) + 1;
	struct pgokit_error *err = malloc(sizeof(*err) + size);
	if (!err)
		return error_no_memory();
	char *message = (char *)(err + 1);
	snprintf(message, size, "%s%s%s", head, separator, tail);
	*err = (struct pgokit_error){ code, errnum, message };
	return err;
}

struct pgokit_error *error_new(enum error_code code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = format_text(format, args);
	va_end(args);
	return join(code, 0, text, "", "");
}

struct pgokit_error *error_system(int errnum, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = format_text(format, args);
	va_end(args);
	return join(ERROR_SYSTEM, errnum, text, ": ", strerror(errnum));
}

struct pgokit_error *error_prefix(struct pgokit_error *err, const char *format, ...)
{
	va_list args;

	if (!err || err->code == ERROR_NO_MEMORY)
		return err;
	va_start(args, format);
	AUTO_FREE char *text = format_text(format, args);
	va_end(args);
	struct pgokit_error *longer = join(err->code, err->errnum, text, "", err->message);
	error_free(err);
	return longer;
}

struct pgokit_error *error_suffix(struct pgokit_error *err, const char *format, ...)
{
	va_list args;

	if (!err || err->code == ERROR_NO_MEMORY)
		return err;
	va_start(args, format);
	AUTO_FREE char *text = format_text(format, args);
	va_end(args);
	struct pgokit_error *longer = join(err->code, err->errnum, err->message, "", text);
	error_free(err);
	return longer;
}

struct pgokit_error *error_copy(const struct pgokit_error *err)
{
	return join(err->code, err->errnum, err->message, "", "");
}

bool errno_is_shortage(int errnum)
{
	return errnum == EMFILE || errnum == ENFILE || errnum == ENOMEM || errnum == ENOBUFS;
}

struct pgokit_error *error_blame_shortage(struct pgokit_error *err)
{
	int errnum = errno;

	if (!err || err->errnum || !errno_is_shortage(errnum))
		return err;
	struct pgokit_error *blamed = error_system(errnum, "%s", err->message);
	error_free(err);
	return blamed;
}

bool errno_is_full_disk(int errnum)
{
	return errnum == ENOSPC || errnum == EDQUOT;
}

void error_free(struct pgokit_error *err)
{
	if (err != &no_memory)
		free(err);
}

void warning(const struct warnings *sink, const char *format, ...)
{
	va_list args;

	if (!sink)
		return;
	va_start(args, format);
	AUTO_FREE char *text = format_text(format, args);
	va_end(args);
	sink->report(sink->context, text ? text : "a warning was lost: out of memory");
}
