#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Keep only those lines of a patch that differ on another version of Linux.

port.py join SHARED DELTA          print the whole patch for the port
port.py split SHARED WHOLE BEFORE  print the delta, or nothing if SHARED will do

A delta has a "Skip: FILE ID" line for each hunk of the shared patch that the port
leaves out, and a diff that makes up the difference. It has a message only if that
differs. "split" runs in the port's git tree, where WHOLE applies to commit BEFORE.
"""

import hashlib
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Hunk(NamedTuple):
    file: str
    header: str
    text: str

    def name(self) -> str:
        """Stays the same when the hunk moves, and changes when its lines do."""
        lines = self.text.partition("\n")[2]
        return f"{self.file} {hashlib.sha1(lines.encode()).hexdigest()[:8]}"

    def deletes_file(self) -> bool:
        return "\ndeleted file mode " in self.header


def parse_diff(diff: str) -> list[Hunk]:
    hunks = []
    for section in re.split(r"^(?=diff --git )", diff, flags=re.M)[1:]:
        header, *texts = re.split(r"^(?=@@ )", section, flags=re.M)
        hunks += [Hunk(header.split()[2][2:], header, text) for text in texts or [""]]
    return hunks


def read(path: str) -> tuple[str, list[Hunk]]:
    """A patch's message, and its hunks."""
    message, diff = re.split(r"^---\n", Path(path).read_text("utf-8"), maxsplit=1, flags=re.M)
    return message, parse_diff(diff)


def as_diff(hunks: list[Hunk]) -> str:
    diff, header = "", ""
    for hunk in hunks:
        diff += (hunk.header if hunk.header != header else "") + hunk.text
        header = hunk.header
    return diff


def deletion_in_port(deletion: Hunk, own: list[Hunk]) -> Hunk:
    """Delete the port's file, which is the deleted one with the port's hunks undone."""
    lines = [line[1:] for line in deletion.text.splitlines(keepends=True)[1:]]
    for hunk in reversed(own):
        head, *body = hunk.text.splitlines(keepends=True)
        start = int(head.split()[2].split(",")[0]) - 1
        end = start + sum(line[0] != "-" for line in body)
        lines[start:end] = [line[1:] for line in body if line[0] != "+"]
    return deletion._replace(text=f"@@ -1,{len(lines)} +0,0 @@\n" +
                             "".join("-" + line for line in lines))


def join(shared_path: str, delta_path: str) -> str:
    message, shared = read(shared_path)
    head, own = read(delta_path)
    skips = set(re.findall(r"^Skip: (.*)", head, flags=re.M))
    for skip in sorted(skips - {hunk.name() for hunk in shared}):
        print(f"warning: {delta_path} skips a hunk that has changed: {skip}", file=sys.stderr)

    # git keeps a file that one patch both edits and deletes, so make one hunk of the two.
    kept = [hunk for hunk in shared if hunk.name() not in skips]
    deleted = {hunk.file for hunk in kept if hunk.deletes_file()}
    kept = [deletion_in_port(hunk, [edit for edit in own if edit.file == hunk.file])
            if hunk.deletes_file() else hunk for hunk in kept]
    return ((re.sub(r"^Skip: .*\n", "", head, flags=re.M) or message) + "---\n" +
            as_diff(kept) + as_diff([hunk for hunk in own if hunk.file not in deleted]))


def git(*arguments: str, text: str = "") -> str:
    return subprocess.run(["git", *arguments], input=text, capture_output=True, check=True,
                          encoding="utf-8").stdout


def apply(start: str, hunks: list[Hunk], *options: str) -> str:
    """The git tree that the hunks make of tree START."""
    git("read-tree", start)
    git("apply", "--cached", "--allow-empty", "-C1", *options, text=as_diff(hunks))
    return git("write-tree").strip()


def split(shared_path: str, whole_path: str, before: str) -> str:
    shared_message, shared = read(shared_path)
    message, whole = read(whole_path)

    # A tree of only these files makes each trial much quicker.
    git("read-tree", "--empty")
    git("update-index", "--index-info",
        text=git("ls-tree", before, "--", *{hunk.file for hunk in shared + whole}))
    before = git("write-tree").strip()
    after = apply(before, whole)

    def remainder(kept: list[Hunk]) -> str:
        """What the port must add to those hunks. Fails if they do not apply."""
        start = apply(before, [hunk for hunk in kept if not hunk.deletes_file()])
        end = apply(after, [hunk for hunk in kept if hunk.deletes_file()], "--reverse")
        return re.sub(r"^index .*\n", "", git("diff-tree", "-p", "-U2", start, end), flags=re.M)

    def cost(kept: list[Hunk]) -> int:
        try:
            return len(re.findall(r"^[-+]", remainder(kept), flags=re.M))
        except subprocess.CalledProcessError:
            return sys.maxsize

    kept = shared
    if cost(shared):
        kept, least = [], cost([])
        for hunk in shared:
            if (lines := cost(kept + [hunk])) < least:
                kept, least = kept + [hunk], lines

    head = "" if message == shared_message else message
    head += "".join(f"Skip: {hunk.name()}\n" for hunk in shared if hunk not in kept)
    diff = remainder(kept)
    return f"{head}---\n{diff}" if head or diff else ""


if __name__ == "__main__":
    if sys.argv[1] == "join":
        print(join(sys.argv[2], sys.argv[3]), end="")
    else:
        print(split(sys.argv[2], sys.argv[3], sys.argv[4]), end="")
