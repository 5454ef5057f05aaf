"""Logs of extreme shapes, at any size, for the tests and the benchmark."""
from synth import FINISHED, MVAR, Log


def connections(count):
    """Each thread opens a window and blocks. Then each runs again, oldest first, to close it.
    A thread's first slice takes 20 ns and its second 30."""
    log = Log()
    for tid in range(1, count + 1):
        now = 100 * tid
        log.spawn(now, tid).say(now + 10, "START:conn").stop(now + 20, tid, MVAR)
    for tid in range(1, count + 1):
        now = 100 * (count + tid)
        log.run(now, tid).say(now + 10, "END:conn").stop(now + 30, tid, FINISHED)
    return log


def overlapping(count, in_flight, names):
    """One thread's windows, closed oldest first, with a marker each 10 ns."""
    markers = []
    for number in range(count + in_flight):
        if number < count:
            markers.append(f"START:j{number % names}")
        if number >= in_flight:
            markers.append(f"END:j{(number - in_flight) % names}")
    return one_thread_saying(markers)


def in_flight(count):
    """One thread opens windows with ids, and then closes them, oldest first."""
    return one_thread_saying([f"{word} {number} request" for word in ("START", "STOP")
                              for number in range(count)])


def one_thread_saying(markers):
    log = Log().spawn(1, 1)
    for place, marker in enumerate(markers, 1):
        log.say(10 * place, marker)
    return log.stop(10 * len(markers) + 10, 1, FINISHED)
