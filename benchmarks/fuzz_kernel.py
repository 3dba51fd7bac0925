"""Fuzzes the native kernel against the Python code: python -m benchmarks.fuzz_kernel [--seconds N]

It builds a copy of the kernel with AddressSanitizer and UndefinedBehaviorSanitizer. A difference
between the two engines, or a report of a sanitizer, is a failure. It needs clang and atheris, which
the project does not install.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from tests.support.engines import engine, reading
from tests.support.generated import generated_files, probes
from tests.support.programs import ROOT

SEPARATOR = b"\xfe"
"""An input is two bytes that choose a reader, then a file and URLs with this between them."""


def fuzz(source, flags):
    """Run libFuzzer in this process, which it ends."""
    import atheris

    engines = [engine(name, source) for name in ("kernel", "pure")]

    def one(data):
        body, *urls = data[2:].split(SEPARATOR)
        urls = [url.decode("utf-8", "surrogateescape") for url in urls] + probes(body, 3)
        native, pure = (reading(each, body, int.from_bytes(data[:2]), urls) for each in engines)
        assert native == pure

    atheris.Setup([sys.argv[0], *flags], one)
    atheris.Fuzz()


def sanitized_copy(folder):
    source = folder / "src"
    shutil.copytree(ROOT / "src", source, ignore=shutil.ignore_patterns("*.so"))
    robots = source / "crawlwise" / "robots"
    checks = ["-fsanitize=address,undefined,fuzzer-no-link", "-fno-sanitize-recover=all"]
    build = ["clang", "-O1", "-g", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}"]
    files = robots.glob("kernel/*.c")
    subprocess.run([*build, *checks, *files, "-o", robots / "_kernel.so"], check=True)
    return source


def main():
    import atheris

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    seconds = parser.parse_args().seconds
    folder = Path(tempfile.mkdtemp(prefix="fuzz-kernel-"))
    (corpus := folder / "corpus").mkdir()
    for number, data in enumerate(generated_files(1, 300)):
        urls = (url.encode() for url in probes(data, 1)[-2:])
        (corpus / str(number)).write_bytes(number.to_bytes(2) + SEPARATOR.join([data, *urls]))
    flags = [
        f"-max_total_time={seconds}",
        "-timeout=20",
        f"-artifact_prefix={folder}/",
        str(corpus),
    ]
    code = (
        f"from benchmarks.fuzz_kernel import fuzz; fuzz({str(sanitized_copy(folder))!r}, {flags})"
    )
    env = {
        **os.environ,
        "LD_PRELOAD": str(Path(atheris.path(), "asan_with_fuzzer.so")),
        "PYTHONMALLOC": "malloc",  # Python's own allocator would hide errors from the sanitizer.
        "ASAN_OPTIONS": "detect_leaks=0",  # Python does not free everything when it exits.
    }
    sys.exit(subprocess.run([sys.executable, "-c", code], env=env).returncode)


if __name__ == "__main__":
    main()
