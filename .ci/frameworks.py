"""Run the samples in docs/frameworks.md as written. That page says how to set up."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "frameworks.md"
# In the page's order.
PACKAGES = ["openai-agents", "pydantic-ai-slim", "agent-framework-openai"]
NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "ENABLE_INSTRUMENTATION": "false",
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true",
}
CATALOG = Path(__file__).parents[1] / "coursekit" / "tools" / "samples" / "catalog.json"

if "OPENAI_BASE_URL" not in os.environ:
    sys.exit("Set OPENAI_BASE_URL and OPENAI_API_KEY to those that `serve` printed.")
samples = re.findall(
    r"^```py\n(.*?)^```", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE
)
titles = [module["title"] for module in json.loads(CATALOG.read_bytes())["modules"]]
env = os.environ | NO_TELEMETRY | {"COURSEKIT_OFFLINE": "1"}
for package, sample in zip(PACKAGES, samples, strict=True):
    answer = subprocess.check_output([sys.executable, "-c", sample], env=env, text=True)
    print(f"{package} {version(package)}\n{answer}", flush=True)
    if sum(title in answer for title in titles) < 2:
        sys.exit(
            "That answer names under two of the catalog's courses. "
            "Did the search reach it?"
        )
