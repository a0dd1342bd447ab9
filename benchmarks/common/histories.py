"""Public repositories of tables that people edit, commit by commit."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.common.related import rows_of


class History(NamedTuple):
    repository: str
    use: str
    clone: Path
    head: str
    glob: str

    def commits(self) -> list[tuple[str, str]]:
        """With their subjects, the latest first. Each has one parent, and changes a table."""
        shape = "--min-parents=1", "--max-parents=1", "--format=%H %s"
        said = self._git("log", *shape, self.head, "--", f":(glob){self.glob}")
        return [
            tuple(line.partition(" ")[::2]) for line in said.decode(errors="replace").splitlines()
        ]

    def files(self, commit: str) -> dict[str, bytes]:
        empty = self._git("hash-object", "-t", "tree", "/dev/null").decode().strip()
        listed = self._git("diff-tree", "-r", "-z", empty, commit, "--", f":(glob){self.glob}")
        parts = listed.decode().split("\0")
        return {
            path: self._blob(about.split()[3])
            for about, path in zip(parts[::2], parts[1::2], strict=False)
        }

    @lru_cache(500)  # noqa: B019
    def _blob(self, name: str) -> bytes:
        return self._git("cat-file", "blob", name)

    def _git(self, *words: str) -> bytes:
        return subprocess.check_output(["git", "--git-dir", self.clone, *words])


def histories(data: Path) -> Iterator[History]:
    for one in rows_of("histories.csv"):
        if not (clone := data / "histories" / one["repository"]).exists():
            raise SystemExit(f"{clone} is missing; make it a bare clone of that GitHub repository")
        yield History(one["repository"], one["use"], clone, one["head"], one["glob"])


def lay_out(folder: Path, files: dict[str, bytes]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
