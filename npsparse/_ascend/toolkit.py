"""What is known of CANN, the driver and our own build for them, without touching a card."""

import os
from contextlib import suppress
from pathlib import Path

from npsparse._runtime.device import backend_path

CHIPS = ("950", "910b")


def failed_to_build(backend: str) -> bool:
    """Return whether the build left an empty library, as it does when bisheng fails."""
    path = backend_path(backend)
    return path is not None and os.path.getsize(path) == 0


def build_logs() -> dict[str, str]:
    """Return for each chip that the build tried its flags, or else the compiler's message."""
    paths = {chip: backend_path(f"npu{chip}") for chip in CHIPS}
    return {
        chip: Path(path).with_suffix(".log").read_text("utf-8").rstrip()
        for chip, path in paths.items()
        if path is not None
    }


def _setting(file: str, key: str) -> str | None:
    with suppress(OSError):
        for line in Path(file).read_text(errors="replace").splitlines():
            if line.startswith(f"{key}="):
                return line.removeprefix(f"{key}=").strip()
    return None


def cann_version() -> str | None:
    home = os.environ.get("ASCEND_HOME_PATH")
    return _setting(f"{home}/share/info/runtime/version.info", "Version") if home else None


def driver_version() -> str | None:
    folder = _setting("/etc/ascend_install.info", "Driver_Install_Path_Param")
    return _setting(f"{folder or '/usr/local/Ascend'}/driver/version.info", "Version")
