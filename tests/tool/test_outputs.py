"""No output is lost, and no other file is harmed."""

import os
import resource
import shutil
import signal
import struct
import subprocess
import time
import unittest

import numpy as np

from harness import NO_DRIVER, TOOL, ToolTest

STEPS = "{map: i, shape: n, index: i, into: y}, {map: y + 1, into: z}"
TWO = f"params: {{n: 3}}\nsteps: [{STEPS}]\noutputs: [y, z]"
DOOMED = f"params: {{n: 3}}\nsteps: [{STEPS}, {{assert: y < 0, message: the work began}}]\noutputs: [y, z]"
FRAMES = """params: {n: 3, m: 2}
steps: [{map: i + j, shape: [n, m], index: [i, j], into: y}, {map: 1, into: z}]
outputs: [y, z]"""
NOBODY = 65534
needs_root = unittest.skipIf(os.geteuid() or not shutil.which("setpriv"), "only root can act as another user")


class OutputTest(ToolTest):
    def words(self, spec, **files):
        outs = [word for name, path in files.items() for word in ("--out", f"{name}={path}")]
        return ["run", self.spec(spec), "--device", "cpu", "--no-cache", *outs]

    def save(self, spec=TWO, *more, status=0, **files):
        return self.call(*self.words(spec, **files), *more, status=status)

    def run_tool(self, words, before=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        env = os.environ | NO_DRIVER
        return subprocess.run([*before, TOOL, *words], cwd=self.folder, env=env, text=True, check=False, **options)

    def write(self, name, text="old"):
        (self.folder / name).write_text(text)
        return self.folder / name

    def read(self, name):
        return (self.folder / name).read_text()

    def state(self):
        return {
            path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*") if path.name != "spec.yaml"
        }

    def refused(self, words, status, spec=DOOMED, *more, **files):
        """Before the work, and with nothing changed."""
        before = self.state()
        self.save(spec, *more, status=status, **files)
        self.assertIn(words, self.err)
        self.assertEqual(self.state(), before)


class Paths(OutputTest):
    def test_two_outputs_cannot_have_one_file_however_it_is_spelt(self):
        (self.folder / "sub").mkdir()
        (self.folder / "here").symlink_to(".")
        (self.folder / "link.csv").symlink_to("a.npy")
        for _ in ("before the file is there", "and after"):
            for other in ("a.npy", "./a.npy", "sub/../a.npy", "here/a.npy", "link.csv", self.folder / "a.npy"):
                self.refused("'y' and 'z' both go there", 1, y="a.npy", z=other)
            self.write("a.npy")

    def test_nor_can_a_frame_and_another_output(self):
        self.refused("both go there", 1, FRAMES, y="f{}.npy", z="f2.npy")
        self.refused("both go there", 1, FRAMES, y="f{}.npz", z="f2.npz")
        self.refused("both go there", 1, y="f{}.npy", z="./f{}.npy")
        late = "steps: [{select: i, shape: 9, index: i, where: i < 3, into: y}, {map: 1, into: z}]\noutputs: [y, z]"
        self.refused("both go there", 1, late, y="f{}.npy", z="f2.npy")

    def test_an_archive_is_shared_however_it_is_spelt(self):
        (self.folder / "link.npz").symlink_to("b.npz")
        for other in ("./b.npz", "link.npz"):
            self.save(y="b.npz", z=other)
            with np.load(self.folder / "b.npz") as archive:
                self.assertEqual({name: archive[name].tolist() for name in archive}, {"y": [0, 1, 2], "z": [1, 2, 3]})

    def test_links_are_followed_even_to_nothing(self):
        (self.folder / "sub").mkdir()
        (self.folder / "sub/second.csv").symlink_to("target.csv")
        (self.folder / "first.csv").symlink_to("sub/second.csv")
        self.save(y="first.csv")
        self.assertEqual((self.read("sub/target.csv"), (self.folder / "first.csv").is_symlink()), ("0\n1\n2\n", True))
        (self.folder / "loop.csv").symlink_to("loop.csv")
        self.refused("symbolic links", 3, y="loop.csv")

    def test_standard_output_is_added_to_and_never_replaced(self):
        (self.folder / "out.csv").symlink_to("/dev/stdout")
        with self.write("log.csv", "earlier\n").open("a") as log:
            self.assertEqual(self.run_tool(self.words(TWO, y="out.csv"), stdout=log).returncode, 0)
            done = self.run_tool(self.words(TWO, y="log.csv"), stdout=log)
        self.assertIn("standard output goes there too", done.stderr)
        self.assertTrue(self.read("log.csv").startswith("earlier\n0\n1\n2\ny: i64"))

    def test_a_closed_standard_output_is_an_error_and_spoils_no_file(self):
        done = self.run_tool(self.words(TWO, y="y.csv"), stdout=None, preexec_fn=lambda: os.close(1))
        self.assertEqual((done.returncode, self.read("y.csv")), (3, "0\n1\n2\n"))

    def test_pipes_and_devices_are_written_as_they_are(self):
        os.mkfifo(self.folder / "pipe.csv")
        (self.folder / "null.npy").symlink_to("/dev/null")
        process = self.start(*self.words(TWO, y="pipe.csv", z="null.npy"))
        self.assertEqual(self.read("pipe.csv"), "0\n1\n2\n")
        process.communicate()
        self.assertEqual(process.returncode, 0)
        self.save(y="null.npy", z="null.npy")
        self.refused("both go there", 1, y="pipe.csv", z="pipe.csv")

    def test_any_legal_name_will_do(self):
        names = {"y": "é" * 125 + "y.npy", "z": "é" * 125 + "z.npy"}
        for _ in ("new", "replaced"):
            self.save(**names)
        self.assertEqual(np.load(self.folder / names["z"]).tolist(), [1, 2, 3])
        self.refused("too long", 3, y="a" * 252 + ".npy")


class Sources(OutputTest):
    def test_the_spec_and_the_file_of_sizes_are_never_replaced(self):
        (self.folder / "spec.csv").symlink_to(self.spec(DOOMED))
        self.refused("it is the spec", 1, y="spec.csv")
        self.write("sizes.csv", "[]")
        self.refused("it is the file of sizes", 1, DOOMED, "--sizes", "sizes.csv", y="sizes.csv")

    def test_nor_is_a_file_that_was_only_partly_read(self):
        same = "inputs: {x: }\noutputs: [x]"
        self.write("t.csv", "x,z\n1,5\n2,6\n")
        np.savez(self.folder / "t.npz", x=[1], z=[2])
        self.refused("'z' would be lost", 1, same, "--in", "x=t.csv:x", x="./t.csv")
        self.refused("'z' would be lost", 1, same, "--in", "x=t.npz", x="t.npz")

    def test_an_archive_that_was_read_whole_may_be(self):
        np.savez(self.folder / "t.npz", x=[1], z=[2])
        step = "inputs: {x: {file: t.npz}, z: {file: t.npz}}\nsteps: [{map: x + z, into: x}]\noutputs: [x, z]"
        self.save(step, x="t.npz", z="t.npz")
        with np.load(self.folder / "t.npz") as archive:
            self.assertEqual((archive["x"].tolist(), archive["z"].tolist()), ([3], [2]))

    def test_dump_replaces_no_source_and_only_when_it_is_complete(self):
        words = ["dump", self.spec("inputs: {x: }\nsteps: [{map: x + 1, into: y}]\noutputs: [y]"), "--no-cache"]
        words += self.given(x=np.arange(3))
        self.write("d.ptx")
        before = self.state()
        for path, reason in (("spec.yaml", "it is the spec"), ("x.npy", "it is an input")):
            self.call(*words, "-o", path, status=1)
            self.assertIn(reason, self.err)
        self.assertEqual(self.run_tool([*words, "-o", "d.ptx"], preexec_fn=limit_files_to(100)).returncode, 3)
        self.assertEqual(self.state(), before)
        self.assertIn(".entry", self.call(*words, "-o", "/dev/stdout"))


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Failures(OutputTest):
    def test_what_a_format_cannot_hold_is_refused_before_the_work(self):
        self.write("first.csv")
        self.refused("a picture needs the shape", 1, y="first.csv", z="z.png")
        self.refused(
            "a table holds", 1, DOOMED.replace("shape: n, index: i", "shape: [n, 1, 1], index: [i, j, k]"), z="z.csv"
        )
        self.refused("no first axis", 1, FRAMES, z="z{}.npy")
        self.refused("more than the limit", 1, DOOMED, "--set", f"n={10**12}", y="f{}.npy")

    def test_so_is_a_missing_folder_of_any_frame(self):
        for name in "01":
            (self.folder / f"d{name}").mkdir()
        self.refused("cannot write d2/y.npy", 3, y="d{}/y.npy")

    def test_so_is_a_file_that_is_read_only_or_cannot_fit(self):
        self.write("y.csv").chmod(0o444)
        self.refused("it is read-only", 3, y="y.csv")
        self.refused("its file system has", 3, DOOMED, "--set", f"n={10**15 // 8}", y="y.bin")
        done = self.run_tool([*self.words(DOOMED, y="y.npy"), "--set", "n=999"], preexec_fn=limit_files_to(1000))
        self.assertEqual((done.returncode, "ulimit -f" in done.stderr), (3, True), done.stderr)

    def test_a_later_failure_leaves_all_as_it_was(self):
        self.write("y.csv")
        (self.folder / "full.npy").symlink_to("/dev/full")
        self.refused("No space left", 3, TWO, y="y.csv", z="full.npy")
        before = self.state()
        longer = TWO.replace("y + 1", "y + 100000000")
        done = self.run_tool(self.words(longer, y="y.csv", z="z.csv"), preexec_fn=limit_files_to(20))
        self.assertEqual((done.returncode, done.stdout, self.state()), (3, "", before))
        self.assertIn("z.csv: File too large", done.stderr)

    def test_json_of_countless_empty_lists_is_refused_and_then_no_file_is_written(self):
        self.refused("more empty items", 1, FRAMES, "--set", f"n={10**12}", "--set", "m=0", "--json", z="z.npy")
        self.assertEqual(self.json("run", "spec.yaml", "--set", "m=0"), {"y": [[], [], []], "z": 1})

    @unittest.skipUnless(shutil.which("strace"), "strace is not installed")
    def test_all_files_are_synced_before_any_is_named(self):
        tracing = ["strace", "-o", "trace", "-e", "trace=fsync,/rename.*", "-E", "ASAN_OPTIONS=detect_leaks=0"]
        if self.run_tool(self.words(TWO, y="y.npy", z="z.csv"), tracing).returncode:
            self.skipTest("processes cannot be traced here")
        calls = [line[:5] for line in self.read("trace").splitlines() if "(" in line]
        self.assertEqual(calls, ["fsync", "fsync", "renam", "renam", "fsync"])


ACCESS_ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"


def acl(owner, user, group, others):
    """Gives user 12345 rights of its own."""
    entries = [(1, owner, -1), (2, user, 12345), (4, group, -1), (0x10, user | group, -1), (0x20, others, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


class Permissions(OutputTest):
    def set_acl(self, path, name, value):
        try:
            os.setxattr(path, name, value)
        except OSError:
            self.skipTest("this file system has no ACLs")

    def save_as_nobody(self):
        self.folder.chmod(0o777 | self.folder.stat().st_mode)
        before = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        if self.run_tool(["--version"], before).returncode:
            self.skipTest("another user cannot run the tool from where it was built")
        return self.run_tool(self.words(TWO, y="y.csv"), before)

    def test_a_new_file_follows_the_umask_and_a_replaced_one_keeps_its_mode(self):
        self.write("y.csv").chmod(0o604)
        self.run_tool(self.words(TWO, y="y.csv", z="z.csv"), umask=0o027)
        self.assertEqual([(self.folder / name).stat().st_mode & 0o777 for name in ("y.csv", "z.csv")], [0o604, 0o640])

    def test_it_keeps_its_acl_and_gets_none_from_its_folder(self):
        self.write("z.csv").chmod(0o640)
        self.set_acl(self.write("y.csv"), ACCESS_ACL, acl(6, 4, 0, 0))
        self.set_acl(self.folder, DEFAULT_ACL, acl(7, 7, 7, 7))
        self.save(y="y.csv", z="z.csv")
        self.assertEqual(os.getxattr(self.folder / "y.csv", ACCESS_ACL), acl(6, 4, 0, 0))
        self.assertNotIn(ACCESS_ACL, os.listxattr(self.folder / "z.csv"))
        self.assertEqual((self.folder / "z.csv").stat().st_mode & 0o777, 0o640)

    @needs_root
    def test_it_keeps_its_owner_and_its_group(self):
        os.chown(self.write("y.csv"), 12, 34)
        self.save(y="y.csv")
        self.assertEqual(((self.folder / "y.csv").stat().st_uid, (self.folder / "y.csv").stat().st_gid), (12, 34))

    @needs_root
    def test_a_group_that_cannot_be_kept_hands_its_rights_to_nobody(self):
        for before, after in ((0o660, 0o600), (0o664, 0o644), (0o606, 0o600)):
            old = self.write("y.csv")
            os.chown(old, NOBODY, 34)
            old.chmod(before)
            self.assertEqual(self.save_as_nobody().returncode, 0)
            self.assertEqual((old.stat().st_mode & 0o777, old.stat().st_gid), (after, NOBODY))
        os.chown(old, NOBODY, 34)
        self.set_acl(old, ACCESS_ACL, acl(6, 6, 4, 0))
        self.save_as_nobody()
        self.assertEqual(os.getxattr(old, ACCESS_ACL), acl(6, 6, 0, 0))

    @needs_root
    def test_the_file_of_another_user_is_refused(self):
        self.write("y.csv").chmod(0o644)
        self.assertIn("Permission denied", self.save_as_nobody().stderr)
        self.write("y.csv").chmod(0o666)
        self.folder.chmod(0o1777)
        self.assertIn("only they may replace it", self.save_as_nobody().stderr)
        self.assertEqual(self.read("y.csv"), "old")

    def test_while_it_is_written_it_is_its_makers_alone(self):
        self.write("y.csv").chmod(0o640)
        os.mkfifo(self.folder / "pipe.csv")  # which holds the tool up before the files are named
        process = self.start(*self.words(TWO, y="y.csv", z="pipe.csv"), "--set", "n=100000")
        modes = set()
        while 0o640 not in modes and process.poll() is None:
            for part in self.folder.glob("*.part"):
                try:
                    modes.add(part.stat().st_mode & 0o777)
                except FileNotFoundError:
                    continue
        self.read("pipe.csv")
        process.communicate()
        self.assertEqual(modes - {0o600}, {0o640})

    def test_masked_values_are_in_no_file(self):
        secret = 0x0123456789ABCDEF
        inner = f"inputs: {{x: {{data: [10, {secret}]}}}}\nsteps:\n- {{map: 'x < 100 ? x : nil', into: y}}\n"
        spec = inner + "- {map: 'x < 100 ? [x, x < 5 ? x : nil] : nil', into: z}\noutputs: [y, z]"
        for extension in ("bin", "npy", "npz", "csv"):
            self.save(spec, y=f"y.{extension}", z=f"z.{extension}")
        for path in self.folder.glob("[yz].*"):
            for spelling in (struct.pack("<q", secret), str(secret).encode()):
                self.assertNotIn(spelling, path.read_bytes(), path)
        self.assertEqual((self.folder / "y.bin").read_bytes(), struct.pack("<BqBq", 0, 10, 1, 0))
        self.assertEqual((self.folder / "z.bin").read_bytes(), struct.pack("<BqBqBqBq", 0, 10, 1, 0, 1, 0, 0, 0))


class Signals(OutputTest):
    def interrupt(self, path, number, delay):
        process = self.start(*self.words(FRAMES, y=path), "--set", "n=400", "--set", "m=2000")
        while len(list(self.folder.glob("**/*0*.part"))) < 2 and process.poll() is None:
            pass
        time.sleep(delay)
        process.send_signal(number)
        self.assertEqual(process.communicate()[1], "")
        self.assertEqual(list(self.folder.rglob("*.part")), [])
        frames = list(self.folder.rglob("*.csv"))
        self.assertIn(len(frames), (400,) if process.returncode == 0 else (0, 400))
        for frame in frames:
            frame.unlink()

    def test_frames_are_all_there_or_none_and_nothing_else_is(self):
        for k in range(400):
            (self.folder / f"d{k:03}").mkdir()
        for k in range(6):
            self.interrupt(
                "f{}.csv" if k % 2 else "d{}/f0.csv", (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)[k % 3], 0.01 * k
            )
