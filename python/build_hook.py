"""Builds the C library and the command, and puts them in the wheel."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NativeBuild(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        check = subprocess.run(
            ["scripts/check-packages"], cwd=self.root, capture_output=True, text=True, check=False
        )
        if check.returncode:
            raise SystemExit(check.stderr)
        if not Path(sysconfig.get_path("include"), "Python.h").exists():
            raise SystemExit(
                "Graphwell needs Python's headers. On Debian or Ubuntu:\n"
                "  sudo apt-get install python3-dev"
            )
        build = Path(self.root, "build", "wheel")
        files = [build / "_core.abi3.so", build / "graphwell"]
        command = [
            "make",
            "-s",
            f"-j{os.cpu_count()}",
            "BUILD=build/wheel",
            f"PYTHON={sys.executable}",
            "CFLAGS=-O3",
            "LDFLAGS=-s",
        ]
        subprocess.run(
            [*command, *(file.relative_to(self.root) for file in files)], cwd=self.root, check=True
        )
        for file in files:
            if version == "editable":  # The package stays in the checkout, and looks beside itself.
                link = Path(self.root, "python", "graphwell", file.name)
                link.unlink(missing_ok=True)
                link.symlink_to(file)
            else:
                build_data["force_include"][str(file.resolve())] = f"graphwell/{file.name}"
        build_data["pure_python"] = False
        build_data["tag"] = "cp311-abi3-" + sysconfig.get_platform().replace("-", "_")
