"""Who may read what we write: nobody who could not read what it replaces, or what it copies."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_GROUP, _OTHERS = stat.S_IRWXG, stat.S_IRWXO
_ACL = "system.posix_acl_access"


def shut_out(private: Iterable[Path], group: int) -> int:
    """The bits that a file of this `group` must lack, to be no more readable than any of these."""
    bits = 0
    for path in private:
        with suppress(FileNotFoundError):
            facts = path.stat()
            is_public = facts.st_mode & stat.S_IROTH
            # With a list of users, the group's bits are a limit on that list, and grant nothing.
            is_shared = facts.st_gid == group and not _acl_of(path)
            if not facts.st_mode & stat.S_IRGRP or not (is_public or is_shared):
                bits |= _GROUP
            if not is_public:
                bits |= _OTHERS
    return bits


def group_within(folder: Path) -> int:
    """The group that a new file gets there."""
    facts = folder.stat()
    is_inherited = facts.st_mode & stat.S_ISGID or not hasattr(os, "getegid")
    return facts.st_gid if is_inherited else os.getegid()


def inherit(new: Path, earlier: Path) -> None:
    """Give a file the owner and the permissions of the one that it replaces."""
    facts, acl = earlier.stat(), _acl_of(earlier)
    mode = stat.S_IMODE(facts.st_mode)
    for owner in (-1, facts.st_uid) if hasattr(os, "chown") else ():
        with suppress(OSError):  # only root can give a file away
            os.chown(new, owner, facts.st_gid)
    if new.stat().st_gid != facts.st_gid:
        mode, acl = mode & ~shut_out([earlier], new.stat().st_gid), None
    if acl:
        os.setxattr(new, _ACL, acl)
    elif _acl_of(new):  # from its folder
        os.removexattr(new, _ACL)
    with suppress(PermissionError):  # a disk that has no permissions, such as FAT
        new.chmod(mode)


def restrict(new: Path, private: Iterable[Path]) -> None:
    facts = new.stat()
    if facts.st_mode & (bits := shut_out(private, facts.st_gid)):
        with suppress(PermissionError):
            new.chmod(stat.S_IMODE(facts.st_mode) & ~bits)


def with_contents(path: Path) -> list[Path]:
    return [path, *path.iterdir()] if path.is_dir() else [path]


def _acl_of(path: Path) -> bytes | None:
    with suppress(OSError, AttributeError):  # it has none, or the system knows of none
        return os.getxattr(path, _ACL)
    return None
