"""Builds the optional native kernel. If that fails, Crawlwise is installed as pure Python."""

import os
import platform
import shutil
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "crawlwise/robots"


def build_kernel(source: Path, folder: Path) -> Path:
    from setuptools import Distribution, Extension

    files = sorted(map(str, source.glob("*.c")))
    kernel = Extension("_kernel", files, extra_compile_args=["-fvisibility=hidden"])
    command = Distribution({"ext_modules": [kernel]}).get_command_obj("build_ext")
    command.build_lib = command.build_temp = str(folder)
    command.ensure_finalized()
    command.run()
    return Path(command.get_ext_fullpath("_kernel"))


class KernelHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = TemporaryDirectory()
        # The kernel relies on the global interpreter lock of CPython.
        if (
            os.environ.get("CRAWLWISE_PURE", "") not in ("", "0")
            or platform.python_implementation() != "CPython"
            or sysconfig.get_config_var("Py_GIL_DISABLED")
        ):
            return
        package = Path(self.root, "src", PACKAGE)
        try:
            built = build_kernel(package / "kernel", Path(self._folder.name))
        except Exception as error:  # Whatever is missing, the install must still work.
            self.app.display_warning(f"The native kernel was not built: {error}")
            return
        if version == "editable":
            (package / built.name).unlink(missing_ok=True)  # A running program may have it loaded.
            shutil.copy(built, package)
        else:
            build_data["force_include"][str(built)] = f"{PACKAGE}/{built.name}"
            build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
