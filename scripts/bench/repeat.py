#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""repeat.py INPUT OUTPUT TIMES: copy a perf.data file, with its samples TIMES times over.

The other records come first, and no task exits. Samples get rising times and are
cut into rounds, so that perf needs little memory to sort them. INPUT must be a
little-endian file that is not compressed.
"""
import struct
import sys
from pathlib import Path
from typing import Iterator

RECORD_EXIT, RECORD_SAMPLE, RECORD_FINISHED_ROUND = 4, 9, 68
SAMPLE_TIME = 1 << 2
FIELDS_BEFORE_TIME = 1 << 0 | 1 << 1 | 1 << 16
HEADER = struct.Struct("<IHH")
ROUND = 1000


def word(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset:offset + 8], "little")


def records(data: bytes) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset < len(data):
        kind, _, size = HEADER.unpack_from(data, offset)
        yield kind, data[offset:offset + size]
        offset += size


def repeated(data: bytes, sample_type: int, times: int) -> Iterator[bytes]:
    yield from (record for kind, record in records(data)
                if kind not in (RECORD_EXIT, RECORD_SAMPLE, RECORD_FINISHED_ROUND))

    time = HEADER.size + 8 * bin(sample_type & FIELDS_BEFORE_TIME).count("1")
    samples = [record for kind, record in records(data) if kind == RECORD_SAMPLE]
    for number, sample in enumerate(samples * times):
        if sample_type & SAMPLE_TIME:
            sample = sample[:time] + struct.pack("<Q", 2**60 + 1000 * number) + sample[time + 8:]
        yield sample
        if number % ROUND == 0:
            yield HEADER.pack(RECORD_FINISHED_ROUND, 0, HEADER.size)


def main(input_path: str, output_path: str, times: str) -> None:
    file = Path(input_path).read_bytes()
    if not file.startswith(b"PERFILE2") or word(file, 8) != 104:
        sys.exit(f"{input_path} is not a little-endian perf.data file")
    start, end = word(file, 40), word(file, 40) + word(file, 48)
    table_end = end + 16 * sum(bin(byte).count("1") for byte in file[72:104])

    with open(output_path, "wb") as output:
        output.write(file[:start])
        output.writelines(repeated(file[start:end], word(file, word(file, 24) + 24), int(times)))
        new_end = output.tell()
        for offset, size in struct.iter_unpack("<QQ", file[end:table_end]):
            output.write(struct.pack("<QQ", offset + new_end - end, size))
        output.write(file[table_end:])
        output.seek(48)
        output.write(struct.pack("<Q", new_end - start))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
