"""Confines itself with Landlock, and becomes the program. It is started by its path: `confine.py ALLOWED COMMAND…`."""

import json
import os
import sys
from pathlib import Path

from py_landlock import AccessFs, Landlock

_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/tty")
# A program learns of its own stack and memory here, and some releases fail without that. They show no other process.
_OF_ITSELF = [f"/proc/self/{name}" for name in ("maps", "smaps_rollup", "stat", "statm", "status")]
_OF_A_FILE = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV
_READ = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)

if __name__ == "__main__":
    allowed = json.loads(sys.argv[1])
    for name in filter(os.path.exists, _OF_ITSELF):
        # Unless it stays open, the kernel may make the file anew, and a rule holds only for the old one.
        os.set_inheritable(os.open(name, os.O_PATH), True)  # noqa: FBT003 - it takes no keyword
    # Not strict: an older kernel confines what it can, and `sandbox.py` says how much that is.
    landlock = Landlock(strict=False).allow_network(*allowed["ports"], bind=False)
    for paths, access in (([*allowed["read"], *_OF_ITSELF], _READ), ([*allowed["write"], *_DEVICES], _WRITE)):
        for path in filter(Path.exists, map(Path, paths)):
            landlock.add_path_rule(path, access=access if path.is_dir() else access & _OF_A_FILE)
    landlock.apply()
    os.execv(sys.argv[2], sys.argv[2:])
