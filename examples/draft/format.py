"""A tiny formatter, so that the demo needs none installed: it writes a file as Python itself would."""

import ast
import sys
from pathlib import Path

for path in map(Path, sys.argv[1:]):
    path.write_text(ast.unparse(ast.parse(path.read_text())) + "\n")
