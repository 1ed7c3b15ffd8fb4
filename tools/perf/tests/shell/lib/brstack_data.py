# SPDX-License-Identifier: GPL-2.0
"""Write perf.data files with chosen branch stacks, for tests.

    rec = Recording("any,u,save_type")
    prog = rec.mmap("./prog")
    rec.sample([Entry(prog["newer"], prog["main"], type="COND", cycles=3, predicted=1),
                Entry(prog["older"], prog["loop"] + 4)])
    rec.write("perf.data")

The format is in Documentation/perf.data-file-format.txt.
"""
import collections
import os
import re
import struct
import subprocess

# In the order of their PERF_SAMPLE_BRANCH_* bits, as "perf record -j" spells them.
FILTERS = ("u k hv any any_call any_ret ind_call abort_tx in_tx no_tx cond stack ind_jmp call "
           "no_flags no_cycles save_type hw_index priv counter").split()
# In the order of PERF_BR_*.
TYPES = ("UNKNOWN COND UNCOND IND CALL IND_CALL RET SYSCALL SYSRET COND_CALL COND_RET ERET IRQ "
         "SERROR NO_TX EXTEND_ABI").split()
# The bit fields of struct perf_branch_entry, and their widths.
FLAGS = {"mispred": 1, "predicted": 1, "in_tx": 1, "abort": 1, "cycles": 16, "type": 4,
         "spec": 2, "new_type": 4, "priv": 3, "not_taken": 1}

RECORD_COMM, RECORD_EXIT, RECORD_FORK, RECORD_SAMPLE, RECORD_MMAP2 = 3, 4, 7, 9, 10
RECORD_ATTR, RECORD_BUILD_ID, RECORD_FINISHED_ROUND, RECORD_FEATURE = 64, 67, 68, 80
MISC_KERNEL, MISC_USER, MISC_EXEC, MISC_BUILD_ID_SIZE = 1, 2, 1 << 13, 1 << 15
MISC_MMAP_DATA = 1 << 13
SAMPLE_IP, SAMPLE_TID, SAMPLE_TIME, SAMPLE_CALLCHAIN = 1, 2, 4, 1 << 5
SAMPLE_PERIOD, SAMPLE_BRANCH_STACK = 1 << 8, 1 << 11
HEADER_BUILD_ID, HEADER_HOSTNAME, HEADER_ARCH, HEADER_BRANCH_STACK = 2, 3, 6, 15
HEADER_PMU_CAPS = 31
CONTEXT_USER = (1 << 64) - 512
MAGIC = 0x32454c4946524550
ATTR_SIZE, SOFTWARE_ATTR_SIZE, FILE_HEADER_SIZE = 136, 128, 104
PID = 100

Entry = collections.namedtuple("Entry", ["source", "target", *FLAGS], defaults=[0] * len(FLAGS))
Entry.__doc__ = "One taken branch. Its type is a number or a name from TYPES."


def padded(text):
    data = os.fsencode(text)
    return data + bytes(8 - len(data) % 8)


class Mapping:
    """An ELF file of any architecture, loaded: mapping["symbol"] is a run-time address.

    mapping.bias + an address from objdump is one too, and mapping.symbols has
    the addresses as objdump shows them.
    """

    def __init__(self, path, base):
        elf = subprocess.check_output(["readelf", "-W", "-l", "-s", "-n", path], text=True,
                                      env={**os.environ, "LC_ALL": "C"})
        self.path = os.path.abspath(path)
        self.bias = base if "file type is DYN" in elf else 0
        self.symbols = {name: int(value, 16) for value, name in
                        re.findall(r"^ *\d+: (\w+) .* \d+ ([^\s@]+)\S*$", elf, re.M)}
        self.code = [[int(n, 16) for n in segment] for segment in
                     re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) [R ][W ]E", elf)]
        self.build_id = bytes.fromhex("".join(re.findall(r"Build ID: (\w+)", elf)))

    def __getitem__(self, symbol):
        return self.bias + self.symbols[symbol]


class Recording:
    """One event's records, in the order of the calls that add them.

    branches:    "perf record -j" words, or None for samples without branch stacks
    callchains:  whether samples have call chains
    big_endian:  the byte order of the machine that recorded
    arch:        its "uname -m"
    software:    whether it is the software source's: cpu-clock, and named in the header
    """

    def __init__(self, branches="any,u", callchains=False, big_endian=False, arch=None,
                 software=False):
        self.branches = branches.split(",") if branches else []
        self.callchains = callchains
        self.context_switch = False
        self.big_endian = big_endian
        self.arch = arch or os.uname().machine
        self.software = software
        self.attr_size = SOFTWARE_ATTR_SIZE if software else ATTR_SIZE
        self.records = []
        self.build_ids = {}
        self.named = set()
        self.time = 0

    def pack(self, layout, *values):
        return struct.pack((">" if self.big_endian else "<") + layout, *values)

    def bit_fields(self, fields):
        """A word of C bit fields, from (value, width) pairs."""
        word = at = 0
        for value, width in fields:
            assert 0 <= value < 1 << width
            word |= value << (64 - at - width if self.big_endian else at)
            at += width
        return self.pack("Q", word)

    def record(self, kind, misc, body):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def now(self):
        self.time += 1000
        return self.time

    def side_band(self, kind, misc, pid, body):
        self.records.append(self.record(kind, misc, body + self.pack("IIQ", pid, pid, self.now())))

    def comm(self, name, pid=PID, is_exec=False):
        self.named.add(pid)
        self.side_band(RECORD_COMM, MISC_EXEC if is_exec else 0, pid,
                       self.pack("II", pid, pid) + padded(name))

    def fork(self, pid, parent=PID):
        self.named.add(pid)
        self.side_band(RECORD_FORK, 0, pid, self.pack("4IQ", pid, parent, pid, parent, self.time))

    def exit(self, pid=PID):
        self.side_band(RECORD_EXIT, 0, pid, self.pack("4IQ", pid, 1, pid, 1, self.time))

    def mmap_range(self, name, start, size, offset=0, pid=PID):
        """Map code from a file that need not exist. The first map names its process."""
        if pid not in self.named:
            self.comm(os.path.basename(name)[:15], pid)
        self.side_band(RECORD_MMAP2, MISC_USER, pid,
                       self.pack("II3Q24xII", pid, pid, start, size, offset, 5, 2) + padded(name))

    def mmap_data(self, start, pid=PID):
        """Map a page of anonymous data."""
        self.side_band(RECORD_MMAP2, MISC_USER | MISC_MMAP_DATA, pid,
                       self.pack("II3Q24xII", pid, pid, start, 4096, 0, 3, 2) + padded("//anon"))

    def mmap(self, path, base=0x555555554000, pid=PID, name=None, build_id=None):
        """Load an ELF file, at base if it is position-independent, and return its Mapping.

        name is the path to record instead of its own. build_id is True to
        record the file's own, or the bytes of another.
        """
        mapping = Mapping(path, base)
        name = name or mapping.path
        for offset, address, size in mapping.code:
            slack = address % 4096
            self.mmap_range(name, mapping.bias + address - slack, (slack + size + 4095) & -4096,
                            offset - slack, pid)
        if build_id:
            self.build_ids[name] = mapping.build_id if build_id is True else build_id
        return mapping

    def entry(self, entry):
        entry = Entry(*entry)
        if isinstance(entry.type, str):
            entry = entry._replace(type=TYPES.index(entry.type))
        return (self.pack("QQ", entry.source, entry.target) +
                self.bit_fields(zip(entry[2:], FLAGS.values())))

    def sample(self, entries=(), ip=None, pid=PID, period=1, callchain=(), kernel=False, nr=None,
               starts_burst=False):
        """Add a sample. entries are Entry or (source, target), newest first.

        ip defaults to the newest target. callchain lists the return addresses.
        nr is a false number of entries, to make a bad record.
        """
        if ip is None:
            ip = entries[0][1] if entries else 0
        body = self.pack("QIIQQ", ip, pid, pid, self.now(), period)
        if self.callchains:
            chain = [CONTEXT_USER, ip, *callchain]
            body += self.pack(f"{1 + len(chain)}Q", len(chain), *chain)
        if self.branches:
            body += self.pack("Q", len(entries) if nr is None else nr)
            if "hw_index" in self.branches:
                body += self.pack("q", -1)
            body += b"".join(map(self.entry, entries))
            if "counter" in self.branches:
                body += bytes(8 * len(entries))
        misc = (MISC_KERNEL if kernel else MISC_USER) | starts_burst << 14
        self.records.append(self.record(RECORD_SAMPLE, misc, body))

    def trace(self, entries, depth=16, **sample):
        """Cut a history of taken branches, oldest first, into samples: one burst."""
        for at in range(0, len(entries), depth):
            self.sample(entries[at:at + depth][::-1], starts_burst=self.software and not at,
                        **sample)

    def attr(self):
        sample_type = (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_PERIOD |
                       (SAMPLE_CALLCHAIN if self.callchains else 0) |
                       (SAMPLE_BRANCH_STACK if self.branches else 0))
        exclude_kernel = "u" in self.branches and "k" not in self.branches
        sample_id_all = 1
        flags = self.bit_fields([(0, 5), (exclude_kernel, 1), (0, 12), (sample_id_all, 1),
                                 (0, 7), (self.context_switch, 1)])
        branch_sample_type = sum(1 << FILTERS.index(word) for word in self.branches)
        size = self.attr_size
        return (self.pack("II4Q", int(self.software), size, 0, 1, sample_type, 0) + flags +
                self.pack("24xQ", branch_sample_type)).ljust(size, b"\0")

    def features(self):
        def string(text):
            return self.pack("I", len(padded(text)) + 4) + padded(text) + bytes(4)

        features = {HEADER_HOSTNAME: string("test"), HEADER_ARCH: string(self.arch)}
        if self.branches:
            features[HEADER_BRANCH_STACK] = b""
        if self.software:
            features[HEADER_PMU_CAPS] = (self.pack("II", 1, 1) + string("branch_source") +
                                         string("software") + string("software"))
        return features

    def build_id_records(self):
        # The last four bytes make the size a multiple of eight, which a pipe needs.
        return b"".join(self.record(RECORD_BUILD_ID, MISC_USER | MISC_BUILD_ID_SIZE,
                                    self.pack("i20sB3x", -1, value, len(value)) +
                                    padded(name) + bytes(4))
                        for name, value in self.build_ids.items())

    def data(self):
        end_of_round = self.record(RECORD_FINISHED_ROUND, 0, b"")
        return b"".join(b"".join(self.records[at:at + 1000]) + end_of_round
                        for at in range(0, len(self.records), 1000))

    def as_pipe(self):
        return (self.pack("QQ", MAGIC, 16) +
                self.record(RECORD_ATTR, 0, self.attr() + self.pack("Q", 1)) +
                b"".join(self.record(RECORD_FEATURE, 0, self.pack("Q", number) + body)
                         for number, body in self.features().items()) +
                self.build_id_records() + self.data())

    def as_file(self):
        features = self.features()
        if self.build_ids:
            features[HEADER_BUILD_ID] = self.build_id_records()
        attr = self.attr() + self.pack("QQ", 0, 0)
        data = self.data()
        data_at = FILE_HEADER_SIZE + len(attr)
        table = sections = b""
        for _, body in sorted(features.items()):
            at = data_at + len(data) + 16 * len(features) + len(sections)
            table += self.pack("QQ", at, len(body))
            sections += body
        header = self.pack("7Q16xQ24x", MAGIC, FILE_HEADER_SIZE, len(attr), FILE_HEADER_SIZE,
                           len(attr), data_at, len(data), sum(1 << number for number in features))
        return header + attr + data + table + sections

    def write(self, path, pipe=False):
        """With pipe, write what "perf record -o -" does."""
        with open(path, "wb") as output:
            output.write(self.as_pipe() if pipe else self.as_file())
