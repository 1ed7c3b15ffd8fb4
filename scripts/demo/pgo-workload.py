# SPDX-License-Identifier: GPL-2.0
"""pgo-workload.py ROUNDS: everyday work for an interpreter. Prints a digest of the results."""

import ast
import difflib
import fractions
import io
import pickle
import pprint
import re
import sys
import textwrap
import tokenize
import zlib
from collections import Counter
from pathlib import Path


def work(source: str) -> list[object]:
    tree = ast.parse(source)
    rewritten = ast.unparse(tree)
    tokens = [token.string for token in tokenize.generate_tokens(io.StringIO(source).readline)]
    words = Counter(re.findall(r"[a-z]+", source.lower()))
    return [
        compile(tree, "source", "exec").co_names,
        list(difflib.unified_diff(source.splitlines(), rewritten.splitlines())),
        textwrap.fill(" ".join(tokens[:1500])),
        pprint.pformat(pickle.loads(pickle.dumps(words.most_common(200)))),
        sum(fractions.Fraction(count, len(word)) for word, count in words.items()),
    ]


def main() -> None:
    source = Path(textwrap.__file__).read_text(encoding="utf-8")
    digest = 0
    for _ in range(int(sys.argv[1])):
        digest = zlib.crc32(repr(work(source)).encode(), digest)
    print(f"{digest:08x}")


if __name__ == "__main__":
    main()
