// Listing a source tree, and making and updating copies of it.
#include "unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/input.h"
#include "base/io/output.h"
#include "base/io/path.h"
#include "optimize/tree/copy.h"
#include "optimize/tree/files.h"
#include "optimize/tree/neighbours.h"
#include "process/temporary.h"

#define ARCHIVE "!<arch>\n"
// An ELF header as far as its type: 1 for an object file, and 2 for a program.
#define ELF(type) "\177ELF\2\1\1........." type

enum {
	NOBODY = 65534,
	PAST = 1000000000
};

// Each test works in a new folder, with the tree in "src" and its copy in "copy".
static char *scratch;
static struct arena arena;
static struct tree_listing before, now;
static struct buffer warned;

static const char *absolute(const char *path)
{
	return path_join_in(&arena, str_from(scratch), path);
}

static int enter_scratch(void **state)
{
	(void)state;
	assert_ok(temporary_folder_create(&scratch));
	return chdir(scratch);
}

static int leave_scratch(void **state)
{
	(void)state;
	assert_ok(folder_remove(scratch));
	free(scratch);
	tree_listing_free(&before);
	tree_listing_free(&now);
	arena_free(&arena);
	buffer_free(&warned);
	warned = (struct buffer){ 0 };
	return chdir("/");
}

static void set_time(const char *path, time_t seconds, long nanoseconds)
{
	const struct timespec times[] = { { seconds, nanoseconds }, { seconds, nanoseconds } };

	assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static void put(const char *path, const char *text)
{
	assert_ok(folder_create_all(arena_text(&arena, path_folder(absolute(path)))));
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
	set_time(path, PAST, 0);
}

static struct stat status_of(const char *path)
{
	struct stat status;

	assert_int_equal(lstat(path, &status), 0);
	return status;
}

static bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

static void assert_holds(const char *path, const char *expected)
{
	AUTO(input_free) struct input file = { 0 };
	struct str text;

	assert_ok(input_read_file(&file, path, &text));
	assert_string_equal(arena_text(&arena, text), expected);
}

// Also empties the list.
static void assert_names(struct text_list *names, const char *expected)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	FOR_EACH(name, names)
		buffer_printf(&text, "%s%s", text.len ? " " : "", *name);
	assert_string_equal(arena_text(&arena, buffer_contents(&text)), expected);
	free(names->items);
	*names = (struct text_list){ 0 };
}

static void assert_listed(const char *expected)
{
	struct text_list names = { 0 };

	FOR_EACH(entry, &now.entries)
		assert_true(TEXT_LIST_APPEND(&names, entry->path));
	assert_names(&names, expected);
}

static void assert_changes(const char *added, const char *changed, const char *removed)
{
	AUTO(tree_changes_free) struct tree_changes changes;

	assert_ok(tree_compare(&before, &now, &changes));
	assert_names(&changes.added, added);
	assert_names(&changes.changed, changed);
	assert_names(&changes.removed, removed);
}

static void note_warning(void *context, const char *message)
{
	buffer_text(context, message);
}

static void list(void)
{
	const struct warnings warnings = { note_warning, &warned };

	tree_listing_free(&before);
	before = now;
	assert_ok(tree_list("src", absolute("src/pgo"), &before, &warnings, &now));
}

static void update(void)
{
	list();
	assert_ok(tree_copy(&before, &now, "copy"));
}

static void what_is_not_source_is_left_out(void **state)
{
	(void)state;
	put("src/CACHEDIR.TAG", "");
	put("src/a.gcda", "");
	put("src/pgo/a", "");
	put("src/other-pgo/work/CACHEDIR.TAG", "");
	put("src/cmake/CMakeCache.txt", "");
	put("src/meson/meson-private/a", "");
	put("src/target/CACHEDIR.TAG", "");
	put("src/lib/CMakeCache.txt", "");
	put("src/lib/CMakeLists.txt", "");
	put("src/log", "");
	assert_int_equal(mkfifo("src/fifo", S_IRWXU), 0);

	int errors = dup(STDERR_FILENO), log = open("src/log", O_WRONLY);
	dup2(log, STDERR_FILENO);
	list();
	dup2(errors, STDERR_FILENO);
	close(errors);
	close(log);
	assert_listed("CACHEDIR.TAG lib lib/CMakeCache.txt lib/CMakeLists.txt");
	assert_int_equal(warned.len, 0);
}

static void what_cannot_be_read_gets_a_warning(void **state)
{
	(void)state;
	put("src/closed/a", "");
	put("src/open", "");
	put("src/secret", "");
	chmod("src/closed", 0);
	chmod("src/secret", 0);
	list();
	assert_listed("open");
	assert_true(str_contains(buffer_contents(&warned), "src/closed: Permission denied"));
	assert_true(str_contains(buffer_contents(&warned), "src/secret: Permission denied"));
}

static void only_contents_and_the_executable_bit_are_changes(void **state)
{
	(void)state;
	put("src/edited", "1");
	put("src/gone/a", "1");
	put("src/script", "1");
	put("src/touched", "1");
	list();
	put("src/edited", "2");
	put("src/new/a", "1");
	chmod("src/script", S_IRWXU);
	set_time("src/touched", PAST + 1, 0);
	assert_ok(folder_remove("src/gone"));
	list();
	assert_changes("new/a", "edited script", "gone/a");
}

static void a_hash_is_reused_only_if_the_file_had_settled(void **state)
{
	(void)state;
	put("src/a", "1");
	list();
	uint64_t hash = now.entries.items[0].hash++;
	now.started = now.entries.items[0].status_changed.tv_sec;
	list();
	assert_int_equal(now.entries.items[0].hash, hash);

	now.entries.items[0].hash++;
	now.started += 60;
	list();
	assert_int_equal(now.entries.items[0].hash, hash + 1);

	now.entries.items[0].status_changed.tv_nsec ^= 1;
	now.started += 60;
	list();
	assert_int_equal(now.entries.items[0].hash, hash);
}

static void a_listing_is_loaded_whole_or_not_at_all(void **state)
{
	AUTO(input_free) struct input file = { 0 };
	struct str saved;
	bool is_found;

	(void)state;
	put("src/odd \n\xff/lib.a", ARCHIVE);
	assert_ok(link_replace("nowhere", "src/link"));
	list();
	assert_ok(tree_listing_load("saved", &before, &is_found));
	assert_false(is_found);

	assert_ok(tree_listing_save(&now, "saved"));
	assert_ok(tree_listing_load("saved", &before, &is_found));
	assert_true(is_found);
	assert_changes("", "", "");
	assert_string_equal(before.root, now.root);
	assert_string_equal(tree_find(&before, "link")->target, "nowhere");
	assert_int_equal(tree_find(&before, "odd \n\xff/lib.a")->kind, TREE_OBJECT);
	tree_listing_free(&before);

	assert_ok(input_read_file(&file, "saved", &saved));
	for (size_t len = saved.len; len--;) {
		assert_int_equal(truncate("saved", (off_t)len), 0);
		assert_ok(tree_listing_load("saved", &before, &is_found));
		assert_false(is_found || before.entries.len);
	}

	now.entries.items[0].path = "../outside";
	assert_ok(tree_listing_save(&now, "saved"));
	assert_ok(tree_listing_load("saved", &before, &is_found));
	assert_false(is_found);
}

static void a_new_copy_keeps_times_and_is_writable(void **state)
{
	(void)state;
	put("src/sub/configure", "text");
	set_time("src/sub/configure", PAST, 123456789);
	chmod("src/sub/configure", 0550);
	chmod("src/sub", 0550);
	update();
	assert_holds("copy/sub/configure", "text");
	assert_int_equal(status_of("copy/sub").st_mode & ALLPERMS, 0750);
	struct stat copy = status_of("copy/sub/configure");
	assert_int_equal(copy.st_mode & ALLPERMS, 0750);
	assert_int_equal(copy.st_mtim.tv_sec, PAST);
	assert_int_equal(copy.st_mtim.tv_nsec, status_of("src/sub/configure").st_mtim.tv_nsec);
	assert_error(tree_copy(&before, &now, "src"), "which holds it");
}

static void an_update_writes_only_what_differs(void **state)
{
	(void)state;
	put("src/edited", "old");
	put("src/same", "");
	put("src/used/a", "");
	put("src/unused/a", "");
	update();
	put("copy/used/a.o", "built");
	assert_int_equal(link("copy/edited", "hard link"), 0);
	put("src/edited", "new");
	put("src/added", "");
	assert_ok(folder_remove("src/used"));
	assert_ok(folder_remove("src/unused"));
	update();
	assert_holds("copy/edited", "new");
	assert_holds("hard link", "old");
	assert_true(status_of("copy/edited").st_mtime > PAST);
	assert_true(status_of("copy/added").st_mtime > PAST);
	assert_int_equal(status_of("copy/same").st_mtime, PAST);
	assert_holds("copy/used/a.o", "built");
	assert_false(exists("copy/used/a") || exists("copy/unused"));
}

static void any_type_can_become_any_other(void **state)
{
	static const char *const paths[] = { "src/x", "src/x/a", NULL };

	(void)state;
	put("outside/a", "outside");
	put("src/keep", "");
	for (size_t step = 0; step < 18; step++) {
		const char *path = paths[step % 2 ? step / 2 % 3 : step / 6];
		assert_ok(folder_remove("src/x"));
		if (path)
			put(path, "inside");
		else
			assert_ok(link_replace("../outside", "src/x"));
		update();
		assert_int_equal(status_of("copy/x").st_mode, status_of("src/x").st_mode);
		if (path)
			assert_holds(path_join_in(&arena, str_from("copy"), path + 4), "inside");
		assert_holds("outside/a", "outside");
	}
}

static void nothing_is_written_or_removed_through_a_builds_link(void **state)
{
	(void)state;
	put("outside/a", "outside");
	put("outside/b", "outside");
	put("src/x/a", "");
	put("src/x/b", "");
	update();
	assert_ok(folder_remove("copy/x"));
	assert_ok(link_replace("../outside", "copy/x"));
	put("src/x/a", "new");
	unlink("src/x/b");
	update();
	assert_holds("copy/x/a", "new");
	assert_holds("outside/a", "outside");
	assert_holds("outside/b", "outside");
}

static void links_lead_into_the_copy_or_where_they_did(void **state)
{
	(void)state;
	put("outside", "outside");
	put("src/sub/a", "original");
	assert_ok(link_replace("src", "alias"));
	assert_ok(link_replace("../sub/a", "src/sub/relative"));
	assert_ok(link_replace(absolute("alias/sub/a"), "src/sub/absolute"));
	assert_ok(link_replace("../../src/sub/a", "src/sub/returning"));
	assert_ok(link_replace(absolute("src/made/later"), "src/sub/dangling"));
	assert_ok(link_replace("../../outside", "src/sub/leaving"));
	list();
	assert_ok(tree_copy(&before, &now, "deep/copy"));
	put("deep/copy/sub/a", "copy");
	put("deep/copy/made/later", "made");
	assert_holds("deep/copy/sub/relative", "copy");
	assert_holds("deep/copy/sub/absolute", "copy");
	assert_holds("deep/copy/sub/returning", "copy");
	assert_holds("deep/copy/sub/dangling", "made");
	assert_holds("deep/copy/sub/leaving", "outside");
}

static void make_sees_a_link_that_leads_to_another_old_file(void **state)
{
	(void)state;
	put("src/a.h", "");
	put("src/b.h", "");
	assert_ok(link_replace("a.h", "src/config.h"));
	update();
	assert_ok(link_replace("b.h", "src/config.h"));
	update();
	assert_true(status_of("copy/b.h").st_mtime > PAST);
	assert_int_equal(status_of("src/b.h").st_mtime, PAST);
}

static void repositories_are_borrowed(void **state)
{
	AUTO(buffer_free) struct buffer expected = { 0 };

	(void)state;
	put("src/.git/HEAD", "1");
	put("src/.git/modules/sub/HEAD", "3");
	put("src/sub/.git", "gitdir: ../.git/modules/sub\n");
	put("src/other/.hg/store", "");
	update();
	put("src/.git/HEAD", "2");
	update();
	assert_changes("", "", "");
	assert_false(is_link("copy/.git"));
	assert_holds("copy/.git/HEAD", "2");
	assert_holds("copy/sub/.git/HEAD", "3");
	buffer_printf(&expected, "%s/src/.git/modules/sub/objects\n", scratch);
	assert_holds("copy/sub/.git/objects/info/alternates",
	             arena_text(&arena, buffer_contents(&expected)));
	assert_true(is_link("copy/other/.hg"));
}

static void compiled_files_look_old(void **state)
{
	struct text_list prebuilt = { 0 };

	(void)state;
	put("src/a.bc", "BC\xc0\xde");
	put("src/a.lo", "# a.lo - a libtool object file");
	put("src/a.o", ELF("\1."));
	assert_int_equal(truncate("src/a.o", 17) || truncate("src/a.o", 64), 0);
	put("src/program", ELF("\2."));
	put("src/latin.la", "lorem ipsum");
	put("src/rebuilt.a", ARCHIVE);
	put("src/vendor.a", ARCHIVE);
	update();
	assert_true(status_of("copy/a.lo").st_mtime < PAST);
	assert_true(status_of("copy/program").st_mtime < PAST);
	assert_int_equal(status_of("copy/latin.la").st_mtime, PAST);

	put("copy/rebuilt.a", ARCHIVE);
	assert_ok(tree_find_prebuilt(&now, "copy", &arena, &prebuilt));
	assert_names(&prebuilt, "a.bc a.o vendor.a");

	put("src/rebuilt.a", ARCHIVE "new");
	list();
	assert_false(tree_prebuilt_has_changed(&before, &now, "copy"));
	put("src/vendor.a", ARCHIVE "new");
	list();
	assert_true(tree_prebuilt_has_changed(&before, &now, "copy"));
}

static void neighbours_come_and_go(void **state)
{
	const char *root = absolute("repo/build/cmake"), *mirror = absolute("repo/pgo/mirror");

	(void)state;
	assert_string_equal(tree_place_in_mirror(&arena, "/h/u/r/b/c", "/m"), "/m/r/b/c");
	assert_string_equal(tree_place_in_mirror(&arena, "/b/c", "/m"), "/m/b/c");
	put("repo/build/cmake/a", "");
	put("repo/lib/a.c", "library");
	put("repo/pgo/mirror/repo/made", "by a build");
	put("repo/made", "");
	put("top", "top");
	assert_ok(link_replace("/moved/lib", "repo/pgo/mirror/repo/lib"));
	for (int round = 0; round < 2; round++)
		assert_ok(tree_link_neighbours(root, mirror, absolute("repo/pgo")));
	assert_holds("repo/pgo/mirror/repo/lib/a.c", "library");
	assert_holds("repo/pgo/mirror/top", "top");
	assert_false(exists("repo/pgo/mirror/repo/pgo") ||
	             exists("repo/pgo/mirror/repo/build/cmake"));
	assert_true(tree_holds_original(root, mirror, absolute("repo/build/cmake/a")));
	assert_true(tree_holds_original(root, mirror, absolute("repo/lib/a.c")));
	assert_false(tree_holds_original(root, mirror, absolute("repo/pgo/report")));
	assert_false(tree_holds_original(root, mirror, absolute("repo/build/cmake2")));

	tree_unlink_neighbours(root, mirror);
	assert_false(exists("repo/pgo/mirror/repo/lib") || exists("repo/pgo/mirror/top"));
	assert_holds("repo/pgo/mirror/repo/made", "by a build");
	assert_holds("repo/lib/a.c", "library");
}

static void a_copy_is_not_written_through_another_trees_links(void **state)
{
	(void)state;
	put("src/a", "");
	put("other/a", "");
	ino_t original = status_of("src/a").st_ino;
	assert_ok(tree_link_neighbours(absolute("other"), absolute("mirror"), absolute("mirror")));
	list();
	const char *place = tree_place_in_mirror(&arena, now.root, absolute("mirror"));
	assert_true(is_link(place));
	assert_ok(tree_copy(&before, &now, place));
	assert_false(is_link(place));
	assert_int_equal(status_of("src/a").st_ino, original);
	tree_unlink_neighbours(absolute("other"), absolute("mirror"));
}

static void a_stamp_notices_a_write(void **state)
{
	uint64_t first, second;

	(void)state;
	put("src/sub/a", "1");
	assert_ok(tree_stamp("src", &first));
	put("src/sub/temporary", "");
	unlink("src/sub/temporary");
	assert_ok(tree_stamp("src", &second));
	assert_int_equal(first, second);
	set_time("src/sub/a", PAST + 1, 0);
	assert_ok(tree_stamp("src", &second));
	assert_int_not_equal(first, second);
}

static void folders_are_copied_and_removed_without_following_links(void **state)
{
	AUTO(buffer_free) struct buffer large = { 0 };
	uint64_t original, copy;

	(void)state;
	put("outside/a", "outside");
	put("src/sub/large", "");
	buffer_fill(&large, 'x', 200000);
	assert_ok(output_write("src/sub/large", &large));
	assert_ok(link_replace("../outside", "src/link"));
	chmod("src/sub", 0500);
	assert_ok(folder_copy("src", "copy"));
	assert_true(is_link("copy/link"));
	assert_ok(file_hash("src/sub/large", &original));
	assert_ok(file_hash("copy/sub/large", &copy));
	assert_int_equal(original, copy);

	large.data[100000] = 'y';
	assert_ok(output_write("copy/sub/large", &large));
	assert_ok(file_hash("copy/sub/large", &copy));
	assert_int_not_equal(original, copy);

	assert_ok(folder_remove("src"));
	assert_ok(folder_remove("src"));
	assert_false(exists("src"));
	assert_holds("outside/a", "outside");
	assert_error(file_copy("src/a", "copy/a"), "cannot read src/a");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(what_is_not_source_is_left_out),
		TEST(what_cannot_be_read_gets_a_warning),
		TEST(only_contents_and_the_executable_bit_are_changes),
		TEST(a_hash_is_reused_only_if_the_file_had_settled),
		TEST(a_listing_is_loaded_whole_or_not_at_all),
		TEST(a_new_copy_keeps_times_and_is_writable),
		TEST(an_update_writes_only_what_differs),
		TEST(any_type_can_become_any_other),
		TEST(nothing_is_written_or_removed_through_a_builds_link),
		TEST(links_lead_into_the_copy_or_where_they_did),
		TEST(make_sees_a_link_that_leads_to_another_old_file),
		TEST(repositories_are_borrowed),
		TEST(compiled_files_look_old),
		TEST(neighbours_come_and_go),
		TEST(a_copy_is_not_written_through_another_trees_links),
		TEST(a_stamp_notices_a_write),
		TEST(folders_are_copied_and_removed_without_following_links),
	};

	// Permissions mean nothing to root, so it runs the tests as another user.
	bool is_root = geteuid() == 0;
	if (is_root && (unsetenv("TMPDIR") || seteuid(NOBODY)))
		return EXIT_FAILURE;
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	return is_root && seteuid(0) ? EXIT_FAILURE : failures;
}
