"""What the tests of the verbs that look into a file share: sample tables, and makers of fatbins and archives."""

import hashlib
import io
import os
import pty
import struct
import subprocess
import tarfile
import warnings
import zipfile

from support import BUILD, CUKILN, GENERATED, PTX, SOURCE, Case

DEMO = BUILD / "bin/demo"
MANIFEST = GENERATED / "demo.manifest.json"
SAMPLE = SOURCE / "tests/format1"
SAMPLE_FILE = SAMPLE / "file/sample.cukiln"
SAMPLE_MANIFEST = SAMPLE / "file/sample.manifest.json"
SAMPLE_DIGEST = "17cac6053a736f4fc5522384802ce52da0cdff707fd49b9a6a9c8becbecdf58d"
SEEDS = SOURCE / "tests/fuzz/seeds"  # nvcc made these
STORED = (SEEDS / "fatbin.stored").read_bytes()  # sm_90a and compute_90a
LZ4 = (SEEDS / "fatbin.lz4").read_bytes()  # sm_80 and compute_80
ZSTD = (SEEDS / "fatbin.zstd").read_bytes()  # sm_100f, compute_100f and lto_80
CONCAT = (SEEDS / "fatbin.concat").read_bytes()  # compute_90; sm_80 and sm_90 in one group; sm_100a and sm_107 in another
TILE = (SEEDS / "fatbin.tile").read_bytes()  # sm_100 and tile_100
CUBIN = (SEEDS / "cubin.two").read_bytes()
TABLE = SOURCE / "tests/format2/file/sample.cukiln"
TABLE_MANIFEST = SOURCE / "tests/format2/file/sample.manifest.json"


def blobs(data):
    while data:
        length = int.from_bytes(data[16:24], "little")
        yield bytearray(data[:length])
        data = data[length:]


def resealed(blob):
    """With every checksum right again, as a forger would leave it."""
    directory = 200 + int.from_bytes(blob[12:16], "little")
    blob[128:160] = hashlib.sha256(blob[200:directory]).digest()
    blob[160:192] = hashlib.sha256(blob[directory:]).digest()
    blob[192:200] = hashlib.sha256(blob[:192]).digest()[:8]
    return bytes(blob)


def entry(kind, sm, payload, flags=0, version=(8, 0), unpacked=0):
    padded = payload + bytes(-len(payload) % 8)
    compressed = len(payload) if unpacked else 0
    fields = kind, 0x101, 64, len(padded), compressed, 0, version[1], version[0], sm, 0, 0, flags | 0x11, 0, unpacked
    return struct.pack("<HHIQIIHHIIIQQQ", *fields) + padded


def ptx(sm, kernel="k", **more):
    return entry(1, sm, (PTX % (sm, kernel)).encode() + b"\0", **more)


def cubin(sm, flags=0):
    """Its header is all that is right, which is enough to be chosen."""
    return entry(2, sm, CUBIN, flags, (1, 8))


def fatbin(*entries):
    body = b"".join(entries)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def with_options(fat, options):
    """A fatbin of one PTX entry, with these options for JIT in its header."""
    header, payload = fat[16:80], fat[80:]
    extras = struct.pack("<II", 72, len(options)) + options.ljust(32, b"\0")
    return fatbin(header[:4] + struct.pack("<I", 64 + len(extras)) + header[8:20] + struct.pack("<I", 64) + header[24:] + extras + payload)


def with_tables_first(old):
    """The cubin with its table of sections before the sections, and with no segments, as TensorRT has them."""
    [table], [count] = struct.unpack_from("<Q", old, 40), struct.unpack_from("<H", old, 60)
    head, rows = bytearray(old[:64]), bytearray(old[table : table + count * 64])
    struct.pack_into("<QQ", head, 32, 0, 64)
    struct.pack_into("<H", head, 56, 0)
    end = 0
    for at in range(64, len(rows), 64):
        kind, offset, size = struct.unpack_from("<4xI16xQQ", rows, at)
        struct.pack_into("<Q", rows, at + 24, offset + len(rows))
        end = max(end, offset + size) if kind != 8 else end
    return bytes(head + rows + old[64:end])


def zipped(*members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a name that is used twice
        for name, content in members:
            archive.writestr(name, content)
    return data.getvalue()


def tarred(*members, compression=""):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def zstd(data, window_log=20):
    """One frame of uncompressed blocks, which does not declare its size."""
    blocks = [data[at : at + (1 << 17)] for at in range(0, len(data) or 1, 1 << 17)]
    body = b"".join((len(block) << 3 | (i == len(blocks) - 1)).to_bytes(3, "little") + block for i, block in enumerate(blocks))
    return b"\x28\xb5\x2f\xfd\0" + bytes([(window_log - 10) << 3]) + body


def library(*members):
    """Each name is as a member's header has it."""
    return b"!<arch>\n" + b"".join(f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2) for name, data in members)


def on_terminal(*words, env):
    """What the command writes to its standard error when that is a terminal."""
    ours, theirs = pty.openpty()
    subprocess.run([CUKILN, *words], stdout=subprocess.DEVNULL, stderr=theirs, env={**env, "TERM": "xterm", "NO_COLOR": ""}, check=True)
    os.write(theirs, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return shown[:-1]


class Inspect(Case):
    def sound_manifest(self):
        """The sample's, as if a release later than 1.0 had built its tier 90a."""
        return self.write("sound.json", SAMPLE_MANIFEST.read_text().replace('"1.0.0"', '"1.1.0"'))

    def findings(self, *words, **more):
        return [finding["kind"] for finding in self.json(*words, status=1, **more)["findings"]]


class Foreign(Case):
    def entries(self, path, *options, **more):
        files = self.json("list", "--foreign", path, *options, **more)["foreign"]
        return [entry for file in files for module in file["modules"] for entry in module["entries"]]

    def names(self, path, **more):
        return [file["file"] for file in self.json("list", "--foreign", path, **more)["foreign"]]

    def findings(self, *words, **more):
        return [finding["kind"] for finding in self.json(*words, "--foreign", status=1, **more)["findings"]]

    def loads(self, content, sm, *options, **more):
        [answer] = self.json("explain", "--foreign", self.write("f", content), "--sm", sm, *options, **more)["foreign"][0]["modules"]
        return answer["entry"] or answer["loads"]
