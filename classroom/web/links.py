"""Find the links and pictures of a built site that lead nowhere."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup


def dead_links(site: Path) -> list[str]:
    """Give a line for each link to a file that the site lacks, with its page."""
    lines = []
    for page in sorted([*site.glob("*.html"), *site.glob("*/*.html")]):
        html = BeautifulSoup(page.read_bytes(), "html.parser")
        for tag in html.select("a[href], img[src]"):
            link = urlsplit(str(tag.get("href") or tag.get("src") or ""))
            file = unquote(link.path)
            if link.scheme or link.netloc or file.startswith("/"):
                continue  # It leaves the site.
            if not (page.parent / file).exists():
                name = page.relative_to(site).with_suffix("").as_posix()
                lines.append(f"{name} links to {file}, which is not on the site.")
    return lines
