#include <inttypes.h>

#include "explain/findings/symbols.h"
#include "explain/losses.h"
#include "explain/problems.h"
#include "explain/write/write.h"
#include "report/demangle.h"

#define INDENT "          "

struct writer {
	const struct findings *findings;
	size_t limit;
	struct buffer *out;
};

const char *change_word(enum change_kind kind)
{
	static const char *const words[CHANGE_KIND_COUNT] = { "converted", "renamed", "realigned",
		                                              "declined" };

	return words[kind];
}

// Control characters in a name must not reach the terminal.
static void write_safely(struct buffer *out, struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = (unsigned char)text.data[i];
		if (c < ' ' || c == 0x7f)
			buffer_printf(out, "\\x%02x", c);
		else
			buffer_char(out, (char)c);
	}
}

// Writes the demangled name, followed by the file and line if they are known.
static void write_function(struct buffer *out, struct str name, const struct code_function *code)
{
	AUTO(buffer_free) struct buffer readable = { 0 };
	bool has_place = code && code->file.len;

	demangle(has_place ? symbol_split(name).symbol : name, &readable);
	out->failed |= readable.failed;
	write_safely(out, buffer_contents(&readable));
	if (!has_place)
		return;
	buffer_text(out, "  ");
	write_safely(out, code->file);
	if (code->line)
		buffer_printf(out, ":%" PRIu32, code->line);
}

static void write_share(const struct writer *writer, uint64_t count)
{
	unsigned share = share_of(count, writer->findings->total);

	if (count && !share)
		buffer_text(writer->out, "   <0.1%  ");
	else
		buffer_printf(writer->out, "  %3u.%u%%  ", share / 10, share % 10);
}

static void write_verdict(const struct writer *writer, const char *what, uint64_t applied,
                          uint64_t total)
{
	unsigned share = share_of(applied, total);

	buffer_printf(writer->out, "%u.%u%% of the %s applies (%" PRIu64 " of %" PRIu64 " %s)\n",
	              share / 10, share % 10, what, applied, total,
	              writer->findings->profile.samples ? "samples" : "counts");
}

// Whether to show item `index` of `len`. For the first item past the limit, this writes an "and N
// more" line instead.
static bool is_shown(const struct writer *writer, size_t index, size_t len)
{
	if (writer->limit && index == writer->limit)
		buffer_printf(writer->out, "  and %zu more; --top=0 lists all\n", len - index);
	return !writer->limit || index < writer->limit;
}

static void write_problems(const struct writer *writer)
{
	const struct findings *findings = writer->findings;
	struct buffer *out = writer->out;

	if (findings->problems.len)
		buffer_text(out, "\nProblems, each of which fails --check-build:\n");
	for (size_t i = 0;
	     i < findings->problems.len && is_shown(writer, i, findings->problems.len); i++) {
		const struct problem *problem = &findings->problems.items[i];
		buffer_printf(out, "  %s: ", problem_names[problem->kind].phrase);
		write_safely(out, problem->detail);
		buffer_printf(out, "\n" INDENT "fix: %s\n", problem->fix);
	}
}

static void write_causes(const struct writer *writer)
{
	uint64_t counts[CAUSE_COUNT] = { 0 };
	size_t functions[CAUSE_COUNT] = { 0 };

	FOR_EACH(loss, &writer->findings->losses) {
		add_count(&counts[loss->cause], loss->count);
		functions[loss->cause] += loss->name.len != 0;
	}
	buffer_text(writer->out, "\nLost, by cause:\n");
	for (;;) {
		enum cause worst = 0;
		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
			worst = counts[cause] > counts[worst] ? cause : worst;
		if (!counts[worst])
			return;
		write_share(writer, counts[worst]);
		buffer_text(writer->out, cause_names[worst].phrase);
		if (functions[worst])
			buffer_printf(writer->out, ", in %zu function%s", functions[worst],
			              functions[worst] == 1 ? "" : "s");
		buffer_char(writer->out, '\n');
		counts[worst] = 0;
	}
}

static void write_losses(const struct writer *writer)
{
	const struct findings *findings = writer->findings;
	struct buffer *out = writer->out;

	if (findings->losses.len > 1)
		write_causes(writer);
	if (findings->losses.len)
		buffer_text(out, "\nLosses:\n");
	for (size_t i = 0; i < findings->losses.len && is_shown(writer, i, findings->losses.len);
	     i++) {
		const struct loss *loss = &findings->losses.items[i];
		write_share(writer, loss->count);
		if (loss->name.len) {
			write_function(out, loss->name, loss->function);
			buffer_text(out, "\n" INDENT);
		}
		buffer_printf(out, "%s: ", cause_names[loss->cause].phrase);
		write_safely(out, loss->detail);
		buffer_printf(out, "\n" INDENT "fix: %s\n", loss->fix);
	}
	if (findings->unplaced) {
		buffer_text(out, "\nTo be expected:\n");
		write_share(writer, findings->unplaced);
		buffer_text(out,
		            "samples that optimisation has left without a place in the source\n");
	}
}

static void write_recoveries(const struct writer *writer)
{
	const struct findings *findings = writer->findings;
	size_t len = findings->recoveries.len;

	if (len)
		buffer_text(writer->out, "\nStale, but recovered by clang:\n");
	for (size_t i = 0; i < len && is_shown(writer, i, len); i++) {
		AUTO(buffer_free) struct buffer detail = { 0 };
		const struct subject *subject = findings->recoveries.items[i];
		write_share(writer, subject->stale.recovered);
		write_function(writer->out, name_str(subject->name), subject->stale.function);
		buffer_text(writer->out, "\n" INDENT);
		describe_recovery(subject, &detail);
		writer->out->failed |= detail.failed;
		write_safely(writer->out, buffer_contents(&detail));
		buffer_char(writer->out, '\n');
	}
}

static void write_gaps(const struct writer *writer)
{
	const struct findings *findings = writer->findings;

	if (findings->gaps.len)
		buffer_printf(writer->out, "\nCode without a profile (%s):\n",
		              findings->profile.samples
		                      ? "new, or not in the profiled program"
		                      : "new, not instrumented, or not linked in");
	for (size_t i = 0; i < findings->gaps.len && is_shown(writer, i, findings->gaps.len); i++) {
		const struct gap *gap = &findings->gaps.items[i];
		buffer_text(writer->out, "  ");
		write_safely(writer->out, gap->file);
		buffer_printf(writer->out, ": %" PRIu64 " of %" PRIu64 " function%s\n",
		              gap->unprofiled, gap->functions, gap->functions == 1 ? "" : "s");
	}
}

static void write_implausible(const struct writer *writer)
{
	size_t len = writer->findings->implausible.len;

	if (len)
		buffer_text(writer->out,
		            "\nImplausibly large counts, left out of the shares (find the damaged "
		            "run, and merge without it):\n");
	for (size_t i = 0; i < len && is_shown(writer, i, len); i++) {
		const struct implausible_count *item = &writer->findings->implausible.items[i];
		buffer_printf(writer->out, "  %" PRIu64 "  ", item->count);
		write_function(writer->out, name_str(item->subject->name), item->subject->function);
		buffer_char(writer->out, '\n');
	}
}

static void write_mismatches(const struct writer *writer, bool placeholders, const char *title)
{
	size_t len = 0, index = 0;

	FOR_EACH(function, &writer->findings->mismatches)
		len += (*function)->is_placeholder == placeholders;
	if (len)
		buffer_printf(writer->out, "\n%s (%zu):\n", title, len);
	FOR_EACH(function, &writer->findings->mismatches) {
		if ((*function)->is_placeholder != placeholders || !is_shown(writer, index++, len))
			continue;
		buffer_text(writer->out, "  ");
		write_function(writer->out, (*function)->name, *function);
		buffer_char(writer->out, '\n');
	}
}

static void write_changes(const struct writer *writer, const struct change *changes, size_t len)
{
	for (size_t i = 0; i < len && is_shown(writer, i, len); i++) {
		buffer_printf(writer->out, "  %s ", change_word(changes[i].kind));
		write_safely(writer->out, changes[i].name);
		if (changes[i].name.len)
			buffer_text(writer->out, changes[i].kind == CHANGE_RENAMED ? " to " : ": ");
		write_safely(writer->out, changes[i].detail);
		buffer_char(writer->out, '\n');
	}
}

static void write_repair(const struct writer *writer, const struct repair *repair)
{
	const struct change *changes = repair->changes.items;

	buffer_printf(writer->out, "\nWrote %s%s\n", repair->path,
	              repair->changes.len ? ":" : ", with nothing to change");
	for (size_t first = 0, end = 0; first < repair->changes.len; first = end) {
		while (end < repair->changes.len && changes[end].kind == changes[first].kind)
			end++;
		write_changes(writer, changes + first, end - first);
	}
	if (repair->dropped)
		buffer_printf(writer->out,
		              "  left out %" PRIu64
		              " samples, on the lines with no certain place\n",
		              repair->dropped);
	write_verdict(writer, "profile now", repair->applied, repair->total);
}

void findings_write_text(const struct findings *findings, const struct repair *repair, size_t limit,
                         struct buffer *out)
{
	const struct writer writer = { findings, limit, out };

	if (!findings->profile.counters && !findings->profile.samples) {
		buffer_text(out, "There is no profile to judge.\n");
		write_problems(&writer);
		return;
	}
	write_verdict(&writer, "profile", findings->applied, findings->total);
	if (findings->recovered) {
		unsigned share = share_of(findings->recovered, findings->total);
		buffer_printf(out,
		              "That includes %u.%u%% which is stale, but which clang recovers.\n",
		              share / 10, share % 10);
	}
	buffer_printf(out, "%zu of the program's %zu functions %s.\n", findings->functions_run,
	              findings->functions,
	              findings->profile.samples ? "were seen to run" : "ran in training");
	FOR_EACH(note, &findings->notes) {
		write_safely(out, *note);
		buffer_char(out, '\n');
	}
	write_problems(&writer);
	write_losses(&writer);
	write_recoveries(&writer);
	write_mismatches(&writer, false, "Functions with mismatched data");
	write_mismatches(&writer, true,
	                 "Harmless placeholders of unused functions, which llvm-cov also calls "
	                 "mismatched");
	write_gaps(&writer);
	write_implausible(&writer);
	if (repair)
		write_repair(&writer, repair);
}
