"""The C libraries on Windows."""

from wine import ROOK_WINS, SYZYGY, TABLES, OnDrive


class Library(OnDrive):
    def test_both_libraries_read_folders_between_semicolons(self) -> None:
        self.fill("syzygy", SYZYGY / "KQvK.rtbw")
        self.fill("own", TABLES / "KRvK.ebt")
        for program in "probe-shared", "probe-static":
            printed = self.call(program, ROOK_WINS, f"syzygy;{self.path}\\own\\;")
            self.assertIn("wdl 2\ndtz 27\ndtm 27\n", printed)

    def test_a_path_is_utf8_or_in_the_systems_code_page(self) -> None:
        path = self.fill("own", TABLES / "KRvK.ebt")
        for encoding in "utf-8", "cp1252":
            self.assertEqual(self.call("fathom", given=path.encode(encoding)), "3 4 loaded\n")

    def test_a_socket_is_refused_and_leaves_the_folders_working(self) -> None:
        self.assertIn("need Linux", self.call("probe-shared", ROOK_WINS, status=1))
        path = "/run/endbase/endbase.sock;" + self.fill("own", TABLES / "KRvK.ebt")
        printed = self.call("fathom", given=path.encode())
        self.assertIn("3 4 loaded\n", printed)
        self.assertIn("need Linux", printed)
        self.assertNotIn("once it is there", printed)
