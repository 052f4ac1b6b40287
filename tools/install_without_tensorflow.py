"""Install reportgen from this checkout for TFLite models alone. Arguments name extras, such as `micro` and `vela`."""

import subprocess
import sys
import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


def requirements(extras: list[str]) -> list[str]:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    optional = project["optional-dependencies"]
    if unknown := [extra for extra in extras if extra not in optional]:
        sys.exit(f"There is no extra '{unknown[0]}'. There are: {', '.join(optional)}.")
    wanted = project["dependencies"] + [line for extra in extras for line in optional[extra]]
    return [line for line in wanted if not line.startswith("tensorflow")]


if __name__ == "__main__":
    for arguments in (requirements(sys.argv[1:]), ["--no-deps", str(CHECKOUT)]):
        if code := subprocess.call([sys.executable, "-P", "-m", "pip", "install", "--quiet", *arguments]):
            sys.exit(code)
