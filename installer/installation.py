"""Installs the missing libraries beside what QGIS has, and keeps each one that loads."""

import importlib.metadata
import shutil
import time
from pathlib import Path

from ..core.errors import InputError
from ..core.libraries import import_order, is_missing, load_advice, outdated, package_folder
from ..core.progress import Progress
from ..core.requirements import Library, pip_requirements
from ..layers.writing.drafts import DraftFolder
from .interpreter import Python, find_python
from .pip import Pip, PipRefused
from .private_folder import (
    missing_libraries,
    private_folder,
    use_private_libraries,
    wanted_libraries,
)

Problems = dict[Library, str]
"""Why each of these libraries cannot be used."""


def install_missing(for_cluster: bool, progress: Progress) -> int:
    """The number of packages installed."""
    wanted, missing = wanted_libraries(for_cluster), missing_libraries(for_cluster)
    problems = {library: advice for library in wanted for advice in outdated([library])}
    if missing:
        progress.note(f"Missing: {', '.join(library.name for library in missing)}.")
    private_folder().parent.mkdir(parents=True, exist_ok=True)
    with DraftFolder(private_folder().parent) as scratch:
        python, draft = Python(find_python(), scratch), scratch / "libraries"
        if missing:
            pip = Pip.find(python, private_folder().parent)
            problems |= _download(missing, pip, draft, progress.part(0, 0.7))
        untried = [library for library in wanted if library not in problems]
        problems |= _try_loading(untried, python, draft, progress.part(0.7, 1))
        count = _keep(draft) if set(missing) - set(problems) else 0

    kept = f"{count} package(s) were installed in '{private_folder()}'."
    progress.note(kept if count or missing else "Every library is there already.")
    if any(library.needed_by == "most tools" for library in problems):
        outcome = "The libraries that load were kept." if count else "Nothing was changed."
        raise InputError("\n".join([*problems.values(), outcome]))
    for library, problem in problems.items():
        progress.warn(f"{problem} It is needed only by {library.needed_by}.")
    progress.note("Everything else is ready." if problems else "The tools are ready.")
    return count


def _download(missing: list[Library], pip: Pip, draft: Path, progress: Progress) -> Problems:
    def plan(libraries: list[Library]) -> list[str]:
        requirements = [line for library in libraries for line in pip_requirements(library)]
        return pip.plan(requirements, progress.part(0, 0.5))

    problems: Problems = {}
    try:
        packages = plan(missing)
    except PipRefused:  # one by one, so that a library with no wheel holds up no other
        packages = []
        for end, library in enumerate(missing, 1):
            try:
                packages = plan([each for each in missing[:end] if each not in problems])
            except PipRefused as said:
                problems[library] = f"No {library.name} could be installed. pip said: {said}."
    if packages:
        progress.note(f"Installing {', '.join(packages)}.")
        try:
            pip.install(packages, draft, progress.part(0.5, 1))
        except PipRefused as said:
            raise InputError(f"pip failed, so nothing was changed. It said: {said}.") from None
    return problems


def _try_loading(
    libraries: list[Library], python: Python, draft: Path, progress: Progress
) -> Problems:
    """Also those that were there before. A new one that fails is taken out of the draft."""
    problems: Problems = {}
    for done, library in enumerate(libraries):
        step = progress.part(done / len(libraries), (done + 1) / len(libraries))
        if error := python.import_error(import_order(library.module), draft, step):
            problems[library] = load_advice(library, error, package_folder(library))
    for library in filter(is_missing, problems):
        _remove(library, draft)
    return problems


def _remove(library: Library, draft: Path) -> None:
    for package in list(importlib.metadata.distributions(path=[str(draft)])):
        entries = {draft / file.parts[0] for file in package.files or () if file.parts[0] != ".."}
        if draft / library.module in entries:
            for entry in entries:
                shutil.rmtree(entry, ignore_errors=True)


def _keep(draft: Path) -> int:
    count = len(list(draft.glob("*.dist-info")))
    private_folder().mkdir(exist_ok=True)
    draft.rename(private_folder() / str(time.time_ns()))
    use_private_libraries()
    return count
