"""What some tests need beyond Python. Without it they skip on a user's machine and fail in CI."""

import os
import shutil
import sys
from pathlib import Path

import pytest


def _lacking(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}")
    pytest.skip(f"needs {what}")


def data_folder():
    # Not ELMWATCH_*: those variables are the service's settings, and an unknown one is an error.
    if "TEST_DATA" not in os.environ:
        _lacking("the folder of public data, named by TEST_DATA")
    return Path(os.environ["TEST_DATA"]).resolve()


def need_root():
    if sys.platform != "linux" or os.geteuid() != 0:
        _lacking("root on Linux")


def need_programs(*names):
    for name in names:
        if not shutil.which(name):
            _lacking(f"the program {name}")
