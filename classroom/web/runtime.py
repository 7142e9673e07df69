"""Python for the browser: Pyodide, and one archive of coursekit and all it needs."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION, PYODIDE_VERSION

from coursekit.folder.lessons import hand_out, lesson_files
from coursekit.support.data import Json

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


def build(lite: Path, scratch: Path) -> Json:
    """Put Python in the JupyterLite at `lite`, and give its kernel's settings."""
    pyodide = fetch_pyodide(scratch)
    packages = scratch / "packages"
    about = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]
    install_libraries(packages, f"pyemscripten_{about['abi_version']}_wasm32")
    install_kernel(packages, lite)
    install_course(packages)
    subprocess.run(["node", HERE / "compile.mjs", scratch], check=True)

    served = lite / f"pyodide-{PYODIDE_VERSION}"
    served.mkdir()
    for name in PYODIDE_FILES:
        shutil.copyfile(pyodide / name, served / name)
    loader = served / f"load-{digest(HERE / 'load.mjs')[:16]}.mjs"
    shutil.copyfile(HERE / "load.mjs", loader)
    standard = zipped(scratch / "standard", served / "python_stdlib.zip")
    archive = pack(packages, served)
    write_lock(served, about, archive)

    return {
        "pyodideUrl": f"./{served.name}/{loader.name}",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {
            "lockFileURL": f"./{served.name}/pyodide-lock.json?{archive.stem}",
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


def fetch_pyodide(scratch: Path) -> Path:
    npm = shutil.which("npm") or "npm"
    command = [npm, "pack", "--loglevel=error", f"pyodide@{PYODIDE_VERSION}"]
    subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(scratch / f"pyodide-{PYODIDE_VERSION}.tgz") as download:
        download.extractall(scratch, filter="data")
    return scratch / "package"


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
    # IPython runs this among the learner's names, so it binds none.
    (packages / "startup.py").write_text('__import__("course_kernel").start()\n')


def install_course(packages: Path) -> None:
    """Copy coursekit as the wheel has it, with the lessons inside the package."""
    shutil.copytree(ROOT / "coursekit", packages / "coursekit", ignore=private)
    copy_lessons(packages / "coursekit/notebooks")


def copy_lessons(folder: Path) -> None:
    hand_out(folder)
    for lesson in lesson_files():
        shutil.copy(lesson, folder)


def private(_folder: str, names: list[str]) -> list[str]:
    """Give what must not be published of a clone, such as its `.env`."""
    return [name for name in names if name.startswith((".", "__pycache__"))]


def pack(packages: Path, served: Path) -> Path:
    """Make the one archive of all the packages, and give its path.

    Pyodide unpacks it at each start, so all that Python can import from a zip is in a
    second zip inside it. That leaves out compiled extensions, and files that are read.
    """
    unpacked = packages.with_name("unpacked")
    unpacked.mkdir()
    for entry in list(packages.iterdir()):
        is_read = entry.name in ("coursekit", "startup.py")
        if is_read or entry.suffix == ".dist-info" or any(entry.rglob("*.so")):
            entry.rename(unpacked / entry.name)

    # Outside a zip, Python looks for compiled code in __pycache__.
    for compiled in list(unpacked.rglob("*.pyc")):
        cache = compiled.with_name("__pycache__")
        cache.mkdir(exist_ok=True)
        compiled.rename(cache / f"{compiled.stem}.{CACHE_TAG}.pyc")

    # The inner zip is not compressed, since it shrinks more as a whole.
    zipped(packages, unpacked / "libraries.zip", zipfile.ZIP_STORED)
    archive = zipped(unpacked, served / "course.zip")
    # The name comes from the contents, so no cache can answer with an older build.
    return archive.rename(archive.with_stem(f"course-{digest(archive)[:16]}"))


def zipped(folder: Path, archive: Path, method: int = zipfile.ZIP_DEFLATED) -> Path:
    with zipfile.ZipFile(archive, "w") as packed:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            undated = zipfile.ZipInfo(file.relative_to(folder).as_posix())
            packed.writestr(undated, file.read_bytes(), method)
    return archive


def write_lock(served: Path, about: dict[str, str], archive: Path) -> None:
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
    lock = {"info": about, "packages": packages}
    (served / "pyodide-lock.json").write_text(json.dumps(lock))


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
