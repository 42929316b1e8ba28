"""What a power cut can leave, worked out from the trace of tests/rig/trace.h.

Until a sync has ended, each sector of each write may be kept, dropped or garbled, and each change
of a size or of the directory kept or dropped, whatever became of the others. The writes that a
failed sync covered never reach the disk, as on Linux.
"""

import io

SECTOR = 512


def records(trace):
    stream = io.BytesIO(trace.read_bytes())
    while line := stream.readline():
        length, event, *words = line.decode().split()
        yield event, words, stream.read(int(length))


class Synced:
    """A state that is safe on the disk, and the changes that are not yet."""

    def __init__(self, safe):
        self.safe = safe
        self.pending = []
        self.covered = 0

    def end_sync(self):
        for change in self.pending[:self.covered]:
            self.apply(self.safe, change)
        del self.pending[:self.covered]

    def after_cut(self, chance, rng):
        state = self.safe.copy()
        for change in self.pending:
            if chance and rng.random() < chance:
                self.apply(state, self.spoil(change, rng) if chance < 1 else change)
        return state


class Directory(Synced):
    """A change is {name: File or None}, and is atomic."""

    apply = staticmethod(dict.update)

    def spoil(self, change, rng):
        return change

    def fail_sync(self):
        pass


class File(Synced):
    """A change is (offset, bytes) or (size, None)."""

    def write(self, offset, data):
        while data:
            room = SECTOR - offset % SECTOR
            self.pending.append((offset, data[:room]))
            offset, data = offset + room, data[room:]

    @staticmethod
    def apply(content, change):
        offset, data = change
        content.extend(bytes(max(0, offset - len(content))))
        if data is None:
            del content[offset:]
        else:
            content[offset:offset + len(data)] = data

    def spoil(self, change, rng):
        """Garbles some of the bytes that the write would have changed."""
        offset, data = change
        if data is None or rng.random() < 0.75:
            return change
        old = self.safe[offset:offset + len(data)]
        start = rng.randrange(len(data))
        return offset, bytes(new if i < start or old[i:i + 1] == bytes([new]) else
                             rng.randrange(256) for i, new in enumerate(data))

    def fail_sync(self):
        self.pending[:self.covered] = [change for change in self.pending[:self.covered]
                                       if change[1] is None]


class Disk:
    """Starts with the files in `folder`, all synced, and follows a trace."""

    def __init__(self, folder):
        self._numbered = {}
        self._names = {}
        for path in folder.iterdir():
            file = File(bytearray(path.read_bytes()))
            self._numbered[str(path.stat().st_ino)] = self._names[path.name] = file
        self._directory = self._numbered["0"] = Directory(dict(self._names))
        self.replies = 0

    def follow(self, trace):
        """Yields after each step."""
        for event, words, data in records(trace):
            self._step(event, words, data)
            yield

    def followed(self, trace):
        for _ in self.follow(trace):
            pass
        return self

    def after_cut(self, chance=0, rng=None):
        """{name: bytes}, where each unsynced change had that chance. With 1, it is a kill."""
        return {name: bytes(file.after_cut(chance, rng))
                for name, file in sorted(self._directory.after_cut(chance, rng).items()) if file}

    def outcomes(self, rng, tries):
        """The two extremes, and some between them."""
        return [self.after_cut(chance, rng) for chance in [0, 1] + [0.5, 0.8] * (tries // 2)]

    def _rename(self, change):
        self._names.update(change)
        self._directory.pending.append(change)

    def _step(self, event, words, data):
        match event, *words:
            case ["send"]:
                self.replies += data.count(b"\n")
            case "create", name, number:
                self._numbered[number] = File(bytearray())
                self._rename({name: self._numbered[number]})
            case "rename", old, new:
                self._rename({old: None, new: self._names[old]})
            case "link", old, new:
                self._rename({new: self._names[old]})
            case "remove", name:
                self._rename({name: None})
            case "write", number, offset:
                self._numbered[number].write(int(offset), data)
            case "resize", number, size:
                self._numbered[number].pending.append((int(size), None))
            case "syncing", number:
                self._numbered[number].covered = len(self._numbered[number].pending)
            case "synced", number:
                self._numbered[number].end_sync()
            case "unsynced", number:
                self._numbered[number].fail_sync()
            case _:
                raise ValueError(event)
