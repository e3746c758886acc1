"""The inputs. Each is made when it is first asked for, and kept."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .processes import COMMAND, graphwell


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@dataclass
class Workloads:
    folder: Path
    data: Path | None  # of real graphs

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """make writes a file or a folder, which gets this name once it is whole."""
        path, draft = self.folder / name, self.folder / f"draft-{name}"
        if not path.exists():
            print(f"  making {path}", flush=True)
            remove(draft)
            make(draft)
            draft.rename(path)
        return path

    def files(self, workload: str) -> Path:
        return self.made(workload, lambda path: generate(path, "--workload", workload))

    def store(self, workload: str) -> Path:
        def make(path: Path) -> None:
            files = self.files(workload)
            graphwell("import", path, *import_options(files))
            remove(files)

        return self.made(f"{workload}.gw", make)


def generate(path: Path, *options: object) -> None:
    subprocess.check_call([COMMAND, "generate", path, "--quiet", *map(str, options)])


def import_options(files: Path) -> list[str]:
    return [
        f"--edges={files}/edges.npy",
        *(f"--node={name}={files}/{name}.npy" for name in ["x", "y"]),
        *(f"--split={name}={files}/{name}.npy" for name in ["train", "local"]),
    ]
