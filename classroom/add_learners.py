"""Make an account for each learner, and print its new password. Run it as root.

python classroom/add_learners.py NAME... > passwords.txt
"""

import argparse
import re
import secrets
import subprocess
import sys

NAME = re.compile(r"[a-z][a-z0-9-]{0,30}")


def add_learner(name: str) -> str | None:
    """Give the new password, or None if useradd refused, as for a name in use."""
    useradd = ["useradd", "--create-home", "--groups", "learners"]
    useradd += ["--shell", "/bin/bash", "-K", "UMASK=077"]
    if subprocess.call([*useradd, name]) != 0:
        return None

    password = secrets.token_hex(6)
    subprocess.run(["chpasswd"], input=f"{name}:{password}".encode(), check=True)
    return password


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+")
    names = parser.parse_args().names
    bad = [name for name in names if not NAME.fullmatch(name)]
    if bad:
        parser.error(
            f"A name has small letters, digits and hyphens, and these do not: {bad}"
        )

    subprocess.run(["groupadd", "--force", "learners"], check=True)
    status = 0
    for name in names:
        password = add_learner(name)
        if password:
            print(name, password, flush=True)
        else:
            status = 1
    sys.exit(status)


if __name__ == "__main__":
    main()
