"""A test case for objects whose coverage mappings the test writes itself."""

from covered import CoverageTest
from mapping_writer import coverage_sections, elf_file, text_profile

SOURCE = "abcdefghijkl\n" * 9


class MappingTest(CoverageTest):
    def setUp(self):
        super().setUp()
        self.paths = [self.folder, self.save(SOURCE, "a.c"), self.save(SOURCE, "b.h")]

    def sections(self, *functions, **options):
        return coverage_sections(functions, self.paths, **options)

    def object(self, *functions, name="a.o", **options):
        self.save(elf_file(self.sections(*functions, **options)), name)
        return name

    def profile(self, *functions):
        """The peer reads only indexed files; pgokit would take the text as well."""
        return self.indexed(self.save(text_profile(*functions)))

    def inputs(self, *functions, **options):
        return [self.object(*functions, **options), self.profile(*functions)]

    def lcov(self, key, *arguments):
        """Return what follows `key` and a colon in each such line of our lcov."""
        lines = self.cov("export", "-format=lcov", *arguments).splitlines()
        return [line[len(key) + 1 :] for line in lines if line.startswith(f"{key}:")]
