"""Python for the browser: Pyodide, with coursekit and all that it needs."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION, PYODIDE_VERSION

from classroom.web import late_imports
from coursekit.folder.originals import NOTEBOOKS, companions, lesson_files
from coursekit.support.data import Json

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile  # as Python 3.14 has it, with Zstandard

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
SITE_PACKAGES = f"/lib/python{PYODIDE_PYTHON_VERSION}/site-packages"
CACHE_TAG = f"cpython-{PYODIDE_PYTHON_VERSION.replace('.', '')}"
# The kernel asks a package index for each of these, unless Pyodide has loaded it.
KERNEL_WANTS = (
    "comm",
    "ipykernel",
    "ipython",
    "jedi",
    "micropip",
    "piplite",
    "pyodide-kernel",
)
# Of these, what compile.py did not import is fetched only when something imports it.
LATER = (
    "openai",
    "pygments/lexers",
    "prompt_toolkit",
    "wcwidth",
    "mpmath",  # the calculator
    "jinja2",  # lesson 09's templates
    "bs4",  # lesson 14's PDF and Word files
    "mammoth",
    "pypdf",
    "soupsieve",
    "cobble",
    "markdownify",
    "click",  # lesson 16's web app
    "flask",
    "werkzeug",
    "pytest",  # lesson 18's tests and trace
    "_pytest",
    "iniconfig",
    "packaging",
    "pluggy",
    "opentelemetry",
)


def build(lite: Path, scratch: Path) -> Json:
    """Put Python in the JupyterLite at `lite`, and give its kernel's settings."""
    pyodide = fetch_from_npm(f"pyodide@{PYODIDE_VERSION}", scratch)
    packages = scratch / "packages"
    about = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]
    install_libraries(packages, f"pyemscripten_{about['abi_version']}_wasm32")
    install_kernel(packages, lite)
    install_course(packages)
    subprocess.run(["node", HERE / "compile.mjs", scratch], check=True)

    # A room lets browsers keep this folder for good, so no name in it may be used for
    # other contents. Pyodide's own files have fixed names, and so they name the folder.
    [release] = scratch.glob("pyodide-*.tgz")
    served = lite / f"pyodide-{digest(release)[:16]}"
    served.mkdir()
    for name in PYODIDE_FILES:
        shutil.copyfile(pyodide / name, served / name)
    loader = served / f"load-{digest(HERE / 'load.mjs')[:16]}.mjs"
    shutil.copyfile(HERE / "load.mjs", loader)
    standard = zipped(scratch / "standard", served / "python_stdlib.zip")
    standard = named_by_content(standard)
    set_aside_for_later(packages, served)
    archive = pack(packages, served)
    lock = write_lock(served, about, archive)

    return {
        "pyodideUrl": f"./{served.name}/{loader.name}",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {
            "lockFileURL": f"./{served.name}/{lock.name}",
            "stdLibURL": f"./{served.name}/{standard.name}",
            "packages": ["course", *KERNEL_WANTS],
            "env": {
                "HOME": "/home/pyodide",
                # A search for a package's version or plugins is slow in a zip.
                "PYTHONPATH": f"{SITE_PACKAGES}:{SITE_PACKAGES}/libraries.zip",
                "PYDANTIC_DISABLE_PLUGINS": "__all__",
                "PYTHONSTARTUP": f"{SITE_PACKAGES}/startup.py",
            },
        },
    }


def fetch_from_npm(package: str, folder: Path) -> Path:
    """Unpack a package such as "pyodide@1.0" in `folder`, and give its own folder."""
    npm = shutil.which("npm") or "npm"
    command = [npm, "pack", "--loglevel=error", package]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(folder / f"{package.replace('@', '-')}.tgz") as download:
        download.extractall(folder, filter="data")
    return folder / "package"


def pinned(name: str) -> str:
    """Give a package with its version in requirements.txt, unless it has its own."""
    if "==" in name:
        return name

    pins = (ROOT / "requirements.txt").read_text("utf-8")
    pin = re.search(rf"^{re.escape(name)}==[^\s;]+", pins, re.MULTILINE)
    if not pin:
        sys.exit(
            f"requirements.txt has no {name}. "
            "Pin it in packages.txt, or take it out there."
        )
    return pin[0]


def install_libraries(packages: Path, platform: str) -> None:
    lines = (HERE / "packages.txt").read_text("utf-8").splitlines()
    names = [line.partition("#")[0].strip() for line in lines]
    pins = [pinned(name) for name in names if name]

    pip = [sys.executable, "-m", "pip", "install", "--target", str(packages)]
    pip += ["--quiet", "--disable-pip-version-check", "--root-user-action=ignore"]
    pip += ["--no-deps", "--no-compile", "--only-binary=:all:"]
    pip += ["--ignore-requires-python"]  # pip would judge by its own Python.
    browser = ["--platform", platform, "--python-version", PYODIDE_PYTHON_VERSION]
    subprocess.run([*pip, *browser, *pins], check=True)

    # Jinja needs MarkupSafe, which has no wheel for a browser. It works without its
    # compiled part.
    subprocess.run([*pip, pinned("markupsafe")], check=True)
    delete_unused(packages)


def delete_unused(packages: Path) -> None:
    for compiled in packages.glob("markupsafe/_speedups*"):
        compiled.unlink()
    for listing in packages.glob("*.dist-info/RECORD"):  # long, and only pip reads it
        listing.unlink()
    for unused in [packages / "bin", packages / "share", *packages.rglob("tests")]:
        shutil.rmtree(unused, ignore_errors=True)


def install_kernel(packages: Path, lite: Path) -> None:
    wheels = lite / "extensions/@jupyterlite/pyodide-kernel-extension/static/pypi"
    for name in ("ipykernel", "piplite", "pyodide_kernel"):
        with zipfile.ZipFile(next(wheels.glob(f"{name}-*.whl"))) as wheel:
            wheel.extractall(packages)
    shutil.copyfile(HERE / "kernel.py", packages / "course_kernel.py")
    shutil.copy(HERE / "late_imports.py", packages)
    # IPython runs this among the learner's names, so it binds none.
    (packages / "startup.py").write_text('__import__("course_kernel").start()\n')


def install_course(packages: Path) -> None:
    """Copy coursekit as the wheel has it, with the lessons inside the package."""
    shutil.copytree(ROOT / "coursekit", packages / "coursekit", ignore=private)
    copy_lessons(packages / "coursekit/notebooks")


def copy_lessons(folder: Path) -> None:
    for name in companions() + [lesson.name for lesson in lesson_files()]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(NOTEBOOKS / name, folder / name)


def private(_folder: str, names: list[str]) -> list[str]:
    """Give what must not be published of a clone, such as its `.env`."""
    return [name for name in names if name.startswith((".", "__pycache__"))]


def set_aside_for_later(packages: Path, served: Path) -> None:
    """Give each of `LATER` an archive of its own, and list them for late_imports.py."""
    archives = {}
    for name in LATER:
        package = name.partition("/")[0]
        aside = packages.with_name("later") / package
        for unused in list(not_imported(packages / name)):
            place = aside / unused.relative_to(packages)
            place.parent.mkdir(parents=True, exist_ok=True)
            unused.rename(place)

        archive = zipped(aside, served / f"later-{package}.zip")
        archives[package] = named_by_content(archive).name
    (packages / late_imports.INDEX).write_text(json.dumps(archives))


def not_imported(path: Path) -> Iterator[Path]:
    """Give the modules and whole packages at `path` that have no compiled code."""
    if path.suffix == ".py" and not path.with_suffix(".pyc").exists():
        yield path
    elif (path / "__init__.pyc").exists():
        for inside in path.iterdir():
            yield from not_imported(inside)
    elif (path / "__init__.py").exists():
        yield path
    elif any(path.glob("*/__init__.py")) and not any(path.rglob("*.pyc")):
        yield path  # a namespace package, such as opentelemetry


def pack(packages: Path, served: Path) -> Path:
    """Make the archive that each kernel loads, and give its path.

    Pyodide unpacks it at each start, so all that Python can import from a zip is in a
    second zip inside it. That leaves out compiled extensions, and files that are read.
    """
    unpacked = packages.with_name("unpacked")
    unpacked.mkdir()
    for entry in list(packages.iterdir()):
        is_read = entry.name in ("coursekit", "startup.py", late_imports.INDEX)
        if is_read or entry.suffix == ".dist-info" or any(entry.rglob("*.so")):
            entry.rename(unpacked / entry.name)

    # Outside a zip, Python looks for compiled code in __pycache__.
    for compiled in list(unpacked.rglob("*.pyc")):
        cache = compiled.with_name("__pycache__")
        cache.mkdir(exist_ok=True)
        compiled.rename(cache / f"{compiled.stem}.{CACHE_TAG}.pyc")

    # The inner zip is not compressed, since it shrinks more as a whole.
    zipped(packages, unpacked / "libraries.zip", zipfile.ZIP_STORED)
    archive = zipped(unpacked, served / "course.zip", zipfile.ZIP_ZSTANDARD)
    return named_by_content(archive)


def named_by_content(file: Path) -> Path:
    """Rename a file, so that no cache can answer with that of an older build."""
    return file.rename(file.with_stem(f"{file.stem}-{digest(file)[:16]}"))


def zipped(folder: Path, archive: Path, method: int = zipfile.ZIP_DEFLATED) -> Path:
    with zipfile.ZipFile(archive, "w") as packed:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            undated = zipfile.ZipInfo(file.relative_to(folder).as_posix())
            packed.writestr(undated, file.read_bytes(), method, compresslevel=9)
    return archive


def write_lock(served: Path, about: dict[str, str], archive: Path) -> Path:
    """Write Pyodide's list of packages. All but ours are empty: it holds them."""
    empty = served / "empty.zip"
    zipfile.ZipFile(empty, "w").close()

    packages = {}
    for name in ["course", *KERNEL_WANTS]:
        file = archive if name == "course" else empty
        packages[name] = {
            "name": name,
            "file_name": file.name,
            "sha256": digest(file),
            "imports": [],
            "depends": [],
            "version": "1",
            "install_dir": "site",
            "package_type": "package",
        }
    lock = served / "pyodide-lock.json"
    lock.write_text(json.dumps({"info": about, "packages": packages}))
    return named_by_content(lock)


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
