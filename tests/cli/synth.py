"""Writes eventlogs, for the cases that no real program gives on demand."""
import struct

PROCESS = 0xFFFF
VARIABLE = 0xFFFF
SIZES = {0: 4, 1: 4, 2: 10, 4: 6, 8: 6, 9: 0, 10: 0, 11: 0, 12: 0, 18: 14, 19: VARIABLE,
         29: VARIABLE, 30: VARIABLE, 44: VARIABLE, 45: 2, 49: 12, 53: 58, 58: VARIABLE, 59: 0,
         169: VARIABLE, 181: VARIABLE, 202: 0, 203: 0}
HEAP_FULL, YIELD, FINISHED, FOREIGN, MVAR, BLACKHOLE, READ, DELAY, STM = 1, 3, 5, 6, 7, 8, 9, 11, 12
END_MARKER = b"\xff\xff"


def header(sizes=None):
    types = b"".join(b"etb\0" + struct.pack(">HHI", id_, size, 1) + b"x\0\0\0\0ete\0"
                     for id_, size in (sizes or SIZES).items())
    return b"hdrbhetb" + types + b"hetehdredatb"


def block(capability, start, end, body):
    return struct.pack(">HQIQH", 18, start, 24 + len(body), end, capability) + body


def fixed(id_, time, payload=b""):
    return struct.pack(">HQ", id_, time) + payload


def variable(id_, time, payload):
    payload = payload.encode() if isinstance(payload, str) else payload
    return struct.pack(">HQH", id_, time, len(payload)) + payload


def split(data):
    """A whole log's header, and its events as (capability, id, time, bytes)."""
    sizes, place, events = {}, 8, []
    while data[place:place + 4] == b"etb\0":
        id_, size, length = struct.unpack_from(">HHI", data, place + 4)
        sizes[id_], place = size, place + 20 + length
    head = data[:place + 12]
    place = len(head)
    while data[place:place + 2] != END_MARKER:
        id_, time, length = struct.unpack_from(">HQH", data, place)
        end = place + (12 + length if sizes[id_] == VARIABLE else 10 + sizes[id_])
        if id_ == 18:
            capability, = struct.unpack_from(">H", data, end - 2)
        else:
            events.append((capability, id_, time, data[place:end]))
        place = end
    return head, events


class Log:
    """Events are added in each capability's own order; a method's `on` is the capability."""

    def __init__(self, sizes=None):
        self.sizes = {**SIZES, **(sizes or {})}
        self.streams = {}

    def raw(self, time, data, on=0):
        self.streams.setdefault(on, []).append((time, data))
        return self

    def event(self, id_, time, payload=b"", on=0):
        if self.sizes[id_] == VARIABLE:
            return self.raw(time, variable(id_, time, payload), on)
        size = self.sizes[id_]
        return self.raw(time, fixed(id_, time, payload.ljust(size, b"\0")[:size]), on)

    def create(self, time, tid, on=0):
        return self.event(0, time, struct.pack(">I", tid), on)

    def run(self, time, tid, on=0):
        return self.event(1, time, struct.pack(">I", tid), on)

    def spawn(self, time, tid, on=0):
        return self.create(time, tid, on).run(time, tid, on)

    def stop(self, time, tid, status=YIELD, on=0):
        return self.event(2, time, struct.pack(">IH", tid, status), on)

    def migrate(self, time, tid, to, on=0):
        return self.event(4, time, struct.pack(">IH", tid, to), on)

    def wake(self, time, tid, on=0):
        return self.event(8, time, struct.pack(">IH", tid, on), on)

    def label(self, time, tid, text, on=0):
        text = text.encode() if isinstance(text, str) else text
        return self.event(44, time, struct.pack(">I", tid) + text, on)

    def say(self, time, text, on=0, channel=19):
        return self.event(channel, time, text, on)

    def window(self, start, end, name, on=0):
        name = name.encode() if isinstance(name, str) else name
        return self.say(start, b"START:" + name, on).say(end, b"END:" + name, on)

    def collect(self, start, end, totals, on=0):
        """A collection led by `on`; totals maps each capability to its bytes so far."""
        self.event(11, start, on=on).event(9, start, on=on)
        for capability, total in totals.items():
            self.event(49, end, struct.pack(">IQ", 0, total), capability)
        return self.event(53, end, on=on).event(10, end, on=on)

    def blocks(self, rng=None, events_per_block=50000):
        """With an rng, blocks get random sizes and the capabilities a random order."""
        queues = []
        for capability, events in self.streams.items():
            queue, opened = [], 0
            while events:
                count = rng.randint(1, events_per_block) if rng else events_per_block
                chunk, events = events[:count], events[count:]
                closed = max(time for time, _ in chunk)
                queue.append(block(capability, opened, closed, b"".join(data for _, data in chunk)))
                opened = closed
            queues.append(queue)
        result = []
        while queues:
            queue = rng.choice(queues) if rng else queues[0]
            result.append(queue.pop(0))
            queues = [each for each in queues if each]
        return result

    def bytes(self, *args):
        return header(self.sizes) + b"".join(self.blocks(*args)) + END_MARKER

    def save(self, path, *args):
        path.write_bytes(self.bytes(*args))
        return path


def one_thread(durations, name="w"):
    """A log whose only thread runs a window for each duration."""
    log, now = Log().spawn(1, 1), 10
    for duration in durations:
        log.window(now, now + duration, name)
        now += duration + 10
    return log.stop(now, 1, FINISHED)


def flush_rounds(log, step, until=0):
    """The log as a runtime writes it that flushes every `step`: the bytes of each flush."""
    streams = {PROCESS: [], **dict(sorted(log.streams.items()))}
    made = b"".join(fixed(45, 0, struct.pack(">H", each)) for each in streams if each != PROCESS)
    last = max(until, *(time for events in streams.values() for time, _ in events))
    return [b"".join(block(capability, start, min(start + step, last),
                           (made if (capability, start) == (PROCESS, 0) else b"")
                           + b"".join(data for time, data in events
                                      if start <= time < start + step))
                     for capability, events in streams.items())
            for start in range(0, last + 1, step)]


def flushed(log, step):
    return header(log.sizes) + b"".join(flush_rounds(log, step)) + END_MARKER
