"""Make an account for each learner, and print its new password. Run it as root.

python classroom/add_learners.py NAME... > passwords.txt
"""

import argparse
import re
import secrets
import subprocess
import sys


def add_learner(name: str) -> str | None:
    """The password, or None if useradd refused: an existing account is never changed."""
    options = [
        "--create-home",
        "--groups",
        "learners",
        "--shell",
        "/bin/bash",
        "-K",
        "UMASK=077",
    ]
    if subprocess.call(["useradd", *options, name]):
        return None
    password = secrets.token_hex(6)
    subprocess.run(["chpasswd"], input=f"{name}:{password}".encode(), check=True)
    return password


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+")
    names = parser.parse_args().names
    if bad := [
        name for name in names if not re.fullmatch(r"[a-z][a-z0-9-]{0,30}", name)
    ]:
        parser.error(
            f"A name has small letters, digits and hyphens, and these do not: {bad}"
        )
    subprocess.run(["groupadd", "--force", "learners"], check=True)
    passwords = {name: password for name in names if (password := add_learner(name))}
    for name, password in passwords.items():
        print(name, password)
    sys.exit(len(passwords) < len(names))


if __name__ == "__main__":
    main()
