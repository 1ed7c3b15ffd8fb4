# SPDX-License-Identifier: GPL-2.0
"""For each line of input: parse, walk, print and compare some Python source."""
import argparse
import ast
import difflib
import inspect
import sys

source = inspect.getsource(argparse.HelpFormatter)
for _ in sys.stdin:
    text = ast.unparse(ast.parse(source))
    print(difflib.SequenceMatcher(None, source.split(), text.split()).ratio(), flush=True)
