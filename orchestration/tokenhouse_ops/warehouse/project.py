"""The dbt project as one instance runs it: the bundled files, plus the analysts' own models."""

import hashlib
import os
from pathlib import Path

from tokenhouse_api.settings import Settings
from tokenhouse_ops.bundled_files import DBT_PROJECT

# All that dbt owns. It can be rebuilt, so a backup may leave it out.
DBT_SCHEMAS = ("staging", "intermediate", "rollups", "marts", "sums", "retired")
_PARTS = ("dbt_project.yml", "profiles.yml", "macros", "models", "tests")


def own_models_folder(settings: Settings) -> Path:
    return settings.home / "models"


def bundled_digest() -> str:
    return _digest(DBT_PROJECT, [file for part in _PARTS for file in _files(DBT_PROJECT / part)])


def own_digest(settings: Settings) -> str:
    """Empty while the analysts have added nothing."""
    folder = own_models_folder(settings)
    files = _files(folder)
    return _digest(folder, files) if files else ""


def workspace(settings: Settings, with_own: bool = False) -> Path:
    """A project folder that dbt may write in, made of links to the read-only files.

    dbt refuses a whole project over one bad file, so the bundled models are built without the own ones.
    """
    folder = settings.home / "dbt" / ("own" if with_own else "bundled")
    folder.mkdir(parents=True, exist_ok=True)
    links = {part: DBT_PROJECT / part for part in _PARTS}
    if with_own:
        links["own"] = own_models_folder(settings)
    for name, source in links.items():
        link = folder / name
        if not link.is_symlink() or link.readlink() != source:
            draft = folder / f"{name}.{os.getpid()}"
            draft.symlink_to(source)
            draft.replace(link)
    return folder


def _files(path: Path) -> list[Path]:
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in found if file.suffix in (".sql", ".yml", ".yaml", ".md") and file.is_file()]


def _digest(root: Path, files: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(os.fsencode(file.relative_to(root)) + b"\0" + file.read_bytes())
    return digest.hexdigest()[:16]
