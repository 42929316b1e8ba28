"""A reader of every format version, written from the comments in src/disk/format alone."""

import io
import struct
from fractions import Fraction

import xxhash

WORD = 1 << 64
HEADER = struct.Struct("<8s7Q")
FRAME = struct.Struct("<IIQQ")
NOTE, START = 512, 1024


def checksum(data, seed=0):
    return xxhash.xxh3_64_intdigest(data, seed % WORD)


class Header:
    SIZE = HEADER.size + 8  # of the part that has a checksum

    def __init__(self, content):
        (self.magic, self.version, self.store, self.generation, self.id, self.previous_id,
         self.first, self.second) = HEADER.unpack_from(content)
        assert struct.unpack_from("<Q", content, HEADER.size)[0] == checksum(content[:HEADER.size])
        self.size = self.SIZE + 8 * (self.version > 1)
        self.journal_salt = self.store + (self.generation << 40)


def with_version(content, version):
    head = content[:8] + struct.pack("<Q", version) + content[16:HEADER.size]
    return head + struct.pack("<Q", checksum(head)) + content[Header.SIZE:]


def frames(content, offset, salt):
    """Yields (mark, payload, end) for as long as the frames are sound."""
    while offset + FRAME.size <= len(content):
        head_sum, length, mark, payload_sum = FRAME.unpack_from(content, offset)
        start = offset + FRAME.size
        payload = content[start:start + length]
        if (head_sum != checksum(content[offset + 4:start], salt + offset) % (1 << 32)
                or payload_sum != checksum(payload)):
            return
        offset = start + length
        yield mark, payload, offset


def journal_frames(content):
    return list(frames(content, START, Header(content).journal_salt))


def noted_sync(content):
    """The mark of a journal's sync frame, or 0."""
    return next(frames(content, NOTE, Header(content).journal_salt), [0])[0]


class Payload(io.BytesIO):
    def has_more(self):
        return self.tell() < len(self.getbuffer())

    def integer(self, size):
        return int.from_bytes(self.read(size), "little")

    def number(self):
        first = self.integer(1)
        if first == 0:
            return self.integer(8)
        size = (first & -first).bit_length()
        return (first | self.integer(size - 1) << 8) >> size

    def numbers(self, count):
        return tuple(self.number() for _ in range(count))

    def column(self, count):
        form, base = self.numbers(2)
        if form == 65:
            return [(base + i) % WORD for i in range(count)]
        packed = self.integer((count * form + 7) // 8)
        return [(base + (packed >> i * form) % (1 << form)) % WORD for i in range(count)]

    def group(self):
        count, width = self.numbers(2)
        places, width = divmod(width, 256)
        shapes, *levels, values = (self.column(count) for _ in range(width + 2))
        if places:
            values = [value + Fraction(digits, 10**places)
                      for value, digits in zip(values, self.column(count))]
        return [(with_names(key, shape), value - (1 << 63))
                for shape, key, value in zip(shapes, zip(*levels), values)]

    def fraction(self):
        digits, places = divmod(self.number(), 32)
        return Fraction(digits, 10**places) if places else Fraction(self.number(), 10**18)

    def text(self):
        return self.read(self.number())


def with_names(levels, shape):
    """A name is its id plus WORD, so it sorts after every number."""
    return tuple(level + WORD * (shape >> 8 + i & 1)
                 for i, level in enumerate(levels[:shape % 256]))


class Store:
    """`counters` and `deadlines` are keyed by tuples of levels."""

    def __init__(self, data, *journals):
        self.counters, self.deadlines, self.orders = {}, {}, {}
        self.flags = 0
        self.kinds, self.names = set(), {}
        header = self._read_data(data)
        previous, end = None, None
        for journal in journals:
            own = Header(journal)
            assert (own.magic, own.version, own.store) == (
                b"MCRJRNL\n", header.version, header.store)
            if previous:
                assert (own.generation - 1, own.previous_id, own.first) == (
                    previous.generation, previous.id, end)
            else:
                assert (own.generation, own.id) == (header.generation, header.id)
            found = journal_frames(journal)
            self._replay(b"".join(frame[1] for frame in found)[0 if previous else own.second:])
            previous, end = own, found[-1][2] if found else START

    def _read_data(self, data):
        header = Header(data)
        assert header.magic == b"MCRDATA\n" and header.version in (1, 2, 3)
        for mark, content, end in frames(data, header.size, 0):
            before = sum(map(len, (self.counters, self.deadlines, self.orders, self.names)))
            assert mark == (header.id + before) % WORD
            payload = Payload(content)
            section = payload.number()
            if section == 3:
                self._read_names(payload)
            if section == 6:
                self.flags = payload.number()
            if section == 8:
                self.boot_clock = payload.number(), payload.number()
            while payload.has_more():
                parts = {0: self.counters, 1: self.deadlines, 7: self.orders}
                parts[section].update(payload.group())
        assert (section, end) == (2, len(data))
        assert list(self.counters) == sorted(self.counters) and len(self.counters) == header.second
        self._expire(header.first)
        return header

    def texts(self, key):
        return tuple(self.names.get(level, level) for level in key)

    def _read_names(self, payload):
        count, level = payload.number(), WORD
        while payload.has_more():
            level += payload.number()
            self.names[level] = payload.text()
        assert len(self.names) <= count

    def _replay_long_removal(self, payload, low, high, count):
        is_exact, stars = payload.numbers(2)
        high = tuple(2 * WORD if stars >> i & 1 else level for i, level in enumerate(high))
        keys = self._matches(low, high)
        for i in (i for i in range(len(low)) if WORD <= low[i] < high[i]):
            first, last = payload.text(), payload.text() if payload.number() else None
            keys = [key for key in keys if (self.names[key[i]].startswith(first) if last is None
                                            else first <= self.names[key[i]] <= last)]
        assert not is_exact or len(keys) >= count
        self._remove(keys[:count])

    def _replay(self, changes):
        payload = Payload(changes)
        while payload.has_more():
            shape, kind = divmod(payload.number(), 8)
            key = with_names(payload.numbers(shape % 256), shape)
            high = with_names(payload.numbers(len(key) if kind in (1, 5) else 0), shape)
            number = payload.number()
            self.kinds.add(kind)
            fraction = 0
            if kind in (3, 7) and key:
                kind, fraction = kind - 3, payload.fraction()
            if kind == 4:
                self.names.update((level, payload.text()) for level in key if level >= WORD)
            if kind == 5:
                self._replay_long_removal(payload, key, high, number)
            elif kind in (0, 4):
                self.counters[key] = (~(number >> 1) if number & 1 else number >> 1) + fraction
            elif kind == 1:
                self._remove(self._matches(key, high)[:number])
            elif kind == 6:
                self.orders[key] = number
            elif kind == 2 and not key:
                self.flags = number
            elif kind == 2 and number:
                self.deadlines[key] = number
            elif kind == 2:
                del self.deadlines[key]
            else:
                self._expire(number)

    def _matches(self, low, high):
        return sorted(key for key in self.counters if len(key) >= len(low)
                      and all(a <= level <= b for a, level, b in zip(low, key, high)))

    def _remove(self, keys):
        for key in keys:
            del self.counters[key]
        self.deadlines = {key: time for key, time in self.deadlines.items()
                          if self._matches(key, key)}
        self.orders = {key: order for key, order in self.orders.items() if self._matches(key, key)}

    def _expire(self, now):
        for key in [key for key, time in self.deadlines.items() if time <= now]:
            self._remove(self._matches(key, key))
