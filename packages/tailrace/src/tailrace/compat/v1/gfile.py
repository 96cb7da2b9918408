"""`tf.compat.v1.gfile`: `tf.io.gfile` under its older names."""

from collections.abc import Iterator

from tailrace_filesystems import Path, gfile
from tailrace_filesystems.gfile import FileStatistics, GFile

__all__ = [
    "Copy",
    "DeleteRecursively",
    "Exists",
    "FastGFile",
    "GFile",
    "Glob",
    "IsDirectory",
    "ListDirectory",
    "MakeDirs",
    "MkDir",
    "Open",
    "Remove",
    "Rename",
    "Stat",
    "Walk",
]

FastGFile = Open = GFile


def Copy(oldpath: Path, newpath: Path, overwrite: bool = False) -> None:
    gfile.copy(oldpath, newpath, overwrite)


def DeleteRecursively(dirname: Path) -> None:
    gfile.rmtree(dirname)


def Exists(filename: Path) -> bool:
    return gfile.exists(filename)


def Glob(filename: Path | list[Path]) -> list[str]:
    return gfile.glob(filename)


def IsDirectory(dirname: Path) -> bool:
    return gfile.isdir(dirname)


def ListDirectory(dirname: Path) -> list[str]:
    return gfile.listdir(dirname)


def MakeDirs(dirname: Path) -> None:
    gfile.makedirs(dirname)


def MkDir(dirname: Path) -> None:
    gfile.mkdir(dirname)


def Remove(filename: Path) -> None:
    gfile.remove(filename)


def Rename(oldname: Path, newname: Path, overwrite: bool = False) -> None:
    gfile.rename(oldname, newname, overwrite)


def Stat(filename: Path) -> FileStatistics:
    return gfile.stat(filename)


def Walk(top: Path, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    return gfile.walk(top, in_order)
