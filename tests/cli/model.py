"""A random program on a simulated runtime, and the plainest possible reading of its events.

The reading sorts the events by time, and at each step charges every open window of every thread.
It shares no method with the product, whose clocks and shortcuts it is there to check.
"""
import random
import struct
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import synth

BLOCKED_AS = {synth.MVAR: "mvar", synth.STM: "stm", synth.BLACKHOLE: "blackhole",
              synth.DELAY: "sleep", synth.READ: "io", synth.FOREIGN: "foreign"}
NAMES = ["a", "b", "c", "deep", "e", "f"]


class Program:
    """`events` are (time, kind, capability, tid, argument), in the order in which they happened."""

    def __init__(self, seed, steps=700):
        self.rng = rng = random.Random(seed)
        self.capabilities = range(rng.choice([1, 2, 3, 5]))
        self.gc_rate = rng.choice([0.01, 0.3])
        self.leak_rate = rng.choice([0, 0, 0.02, 0.1])
        self.recurses = rng.random() < 0.5
        self.events, self.now, self.last_tid, self.last_id = [], 1, 0, 0
        self.running, self.home, self.blocked, self.stacks = {}, {}, set(), {}
        self.allocated = Counter()
        self.open_ids = []
        for _ in range(steps):
            self.now += rng.choice([0, 0, 0, 1, 7, 300, 20000])
            capability = rng.choice(self.capabilities)
            (self.step if capability in self.running else self.schedule)(capability)
        self.collect(0)

    def emit(self, kind, capability, tid=None, argument=None, alone=False):
        """A log cannot tell the order of equal times, so events for which it matters are alone."""
        self.now += alone
        self.events.append((self.now, kind, capability, tid, argument))
        self.now += alone

    def fork(self, capability, alone=False):
        self.last_tid += 1
        self.home[self.last_tid], self.stacks[self.last_tid] = capability, []
        self.emit("create", capability, self.last_tid, alone=alone)

    def schedule(self, capability):
        ready = [tid for tid, home in self.home.items() if home == capability]
        if not ready:
            if len(self.home) < 7:
                self.fork(capability)
            return
        tid = self.rng.choice(ready)
        if tid not in self.blocked and self.rng.random() < 0.3:
            self.home[tid] = self.rng.choice(self.capabilities)
            self.emit("migrate", capability, tid, self.home[tid])
            capability = self.home[tid]
        if capability not in self.running:
            self.blocked.discard(tid)
            self.running[capability] = tid
            self.emit("run", capability, tid)

    def stop(self, capability, status):
        tid = self.running.pop(capability)
        self.emit("stop", capability, tid, status)
        if status == synth.FINISHED:
            del self.home[tid]
        elif status in BLOCKED_AS:
            self.blocked.add(tid)

    def collect(self, leader):
        resumed = dict(self.running)
        for capability in resumed:
            self.stop(capability, synth.HEAP_FULL)
        self.emit("gc", leader, alone=True)
        self.now += self.rng.choice([0, 40, 9000])
        self.emit("gc_start", leader)
        self.now += self.rng.randint(1, 5000)
        self.emit(
            "gc_end",
            leader,
            None,
            {each: self.allocated[each] for each in self.capabilities},
            alone=True,
        )
        return resumed

    def mark(self, capability, tid):
        rng, stack, choice = self.rng, self.stacks[tid], self.rng.random()
        if choice < 0.04:
            self.last_id += 1
            self.open_ids.append(self.last_id)
            self.emit("start", capability, tid, ("numbered", self.last_id), alone=True)
        elif choice < 0.08 and self.open_ids:
            id_ = self.open_ids.pop(rng.randrange(len(self.open_ids)))
            self.emit("end", capability, tid, ("numbered", id_), alone=True)
        elif choice < 0.08 + self.leak_rate / 2:
            self.emit(rng.choice(["start", "end"]), capability, tid, ("stray", None), alone=True)
        elif choice < 0.55 or not stack:
            stack.append(rng.choice([name for name in NAMES if self.recurses or name not in stack]
                                    or ["innermost"]))
            self.emit("start", capability, tid, (stack[-1], None))
        else:
            name = stack.pop(-1 if rng.random() < 0.85 else rng.randrange(len(stack)))
            if rng.random() >= self.leak_rate:
                self.emit("end", capability, tid, (name, None))

    def step(self, capability):
        rng, tid, choice = self.rng, self.running[capability], self.rng.random()
        size = rng.randint(0, 300000)
        self.allocated[capability] += size
        self.emit("allocate", capability, tid, size)
        if choice < 0.45:
            self.mark(capability, tid)
        elif choice < 0.45 + self.gc_rate:
            for each, resumed in self.collect(capability).items():
                self.running[each] = resumed
                self.emit("run", each, resumed)
        elif choice < 0.8 and self.blocked:
            self.emit("wake", capability, rng.choice(sorted(self.blocked)), alone=True)
        elif choice < 0.83:
            self.emit("label", capability, tid, rng.choice(["x", "y", "z"]), alone=True)
        else:
            if len(self.home) < 7 and rng.random() < 0.4:
                self.fork(capability, alone=True)
            self.stop(capability, rng.choice([synth.YIELD] * 5 + [synth.FINISHED, *BLOCKED_AS]))

    def log(self):
        log = synth.Log()
        for time, kind, on, tid, argument in self.events:
            if kind in ("start", "end"):
                name, id_ = argument
                word = kind.upper()
                log.say(time, f"{word}:{name}" if id_ is None else f"{word} {id_} {name}", on)
            elif kind == "gc":
                log.event(12, time, on=on)
            elif kind == "gc_start":
                gc_start = time
            elif kind == "gc_end":
                log.event(9, gc_start, on=on)
                for capability, total in argument.items():
                    log.event(49, time, struct.pack(">IQ", 0, total), capability)
                log.event(53, time, on=on).event(10, time, on=on)
            elif kind != "allocate":
                getattr(log, kind)(time, tid, *([] if argument is None else [argument]), on=on)
        return log


@dataclass(eq=False)
class Sample:
    name: str
    id: int
    tid: int
    start: int
    wall: int = None  # None until it is closed
    cpu: int = 0  # None if it ended on another thread
    outer: "Sample" = None  # the newest open one of its name and thread, at its END
    parent: str = None
    has_outlasted: bool = False  # an older sample of its thread
    descendants: set = field(default_factory=set)
    children_cpu: int = 0
    alloc: int = 0
    label: str = None
    is_guessed: bool = False
    breakdown: Counter = field(default_factory=Counter)
    others: Counter = field(default_factory=Counter)


class Reading:
    def __init__(self, events):
        self.samples, self.open, self.unopened = [], [], Counter()
        self.state, self.labels, self.running = {}, {}, {}
        self.started, self.ended = defaultdict(set), defaultdict(set)
        self.slices, self.allocated = defaultdict(list), Counter()
        self.stack_times = []
        self.markers = defaultdict(list)
        self.pause, self.gc_owner, self.caller, self.ran_out = None, None, None, set()
        self.now = 0
        for event in sorted(events, key=lambda event: event[0]):
            self.advance(event[0])
            getattr(self, "on_" + event[1])(*event[2:])

    def cause_for(self, tid):
        state = self.state[tid]
        is_held_up = state == "runnable" or (state == "foreign" and tid == self.gc_owner)
        return self.pause if self.pause and is_held_up else state

    def advance(self, time):
        step, self.now = time - self.now, time
        running = [tid for tid, state in self.state.items() if state == "running"]
        for sample in self.open:
            sample.breakdown[self.cause_for(sample.tid)] += step
            sample.cpu += step * (sample.tid in running)
            for tid in set(running) - {sample.tid}:
                sample.others[tid] += step
                sample.children_cpu += step * (tid in sample.descendants)
        for tid in running:
            self.slices[tid][-1] += step
            stack = [sample for sample in self.open if sample.tid == tid]
            self.stack_times.append((stack, step))

    def on_create(self, capability, tid, _):
        parent = self.running.get(capability)
        for sample in self.open:
            if parent == sample.tid or parent in sample.descendants:
                sample.descendants.add(tid)
        self.state[tid] = "runnable"

    def on_run(self, capability, tid, _):
        self.state[tid], self.running[capability] = "running", tid
        self.slices[tid].append(0)
        self.caller = None if self.caller == tid else self.caller

    def on_stop(self, capability, tid, status):
        del self.running[capability]
        self.state[tid] = BLOCKED_AS.get(status, "runnable")
        (self.ran_out.add if status == synth.HEAP_FULL else self.ran_out.discard)(capability)
        self.caller = tid if status == synth.FOREIGN else self.caller

    def on_migrate(self, *_):
        pass

    def on_wake(self, capability, tid, _):
        if self.state[tid] not in ("running", "foreign"):
            self.state[tid] = "runnable"

    def on_label(self, capability, tid, label):
        self.labels[tid] = label

    def on_gc(self, capability, *_):
        self.pause = "gc_sync"
        self.gc_owner = None if capability in self.ran_out else self.caller
        self.ran_out.discard(capability)

    def on_gc_start(self, *_):
        self.pause = "gc"

    def on_gc_end(self, *_):
        self.pause = None

    def on_allocate(self, capability, tid, size):
        self.allocated[tid] += size
        for sample in self.open:
            sample.alloc += size * (sample.tid == tid)

    def on_start(self, capability, tid, marker):
        self.started[tid].add(marker[0])
        self.markers[tid, marker[0]].append("start")
        around = [each.name for each in self.open if each.tid == tid and not each.has_outlasted]
        self.open.append(Sample(*marker, tid, self.now, parent=around[-1] if around else None))

    def find_start(self, tid, name, id_):
        named = [sample for sample in self.open if sample.name == name]
        if id_ is not None:
            return [sample for sample in named if sample.id == id_][-1]
        if name in self.started[tid]:
            return next((sample for sample in reversed(named) if sample.tid == tid), None)
        candidates = [sample for sample in named if name not in self.ended[sample.tid]]
        for sample in candidates if len(candidates) > 1 else []:
            sample.is_guessed = True
        return candidates[0] if candidates else None

    def on_end(self, capability, tid, marker):
        self.ended[tid].add(marker[0])
        sample = self.find_start(tid, *marker)
        self.markers[tid, marker[0]].append("end" if sample else "stray")
        if not sample:
            self.unopened[marker[0]] += 1
            return
        namesakes = [each for each in self.open[:self.open.index(sample)]
                     if (each.name, each.id, each.tid) == (sample.name, sample.id, tid)]
        sample.outer = namesakes[-1] if namesakes and sample.tid == tid else None
        for newer in self.open[self.open.index(sample) + 1:]:
            newer.has_outlasted |= newer.tid == sample.tid == tid and not sample.has_outlasted
        self.open.remove(sample)
        self.samples.append(sample)
        sample.wall, sample.label = self.now - sample.start, self.labels.get(sample.tid)
        sample.is_guessed &= sample.tid != tid
        if sample.tid != tid:
            sample.cpu, sample.breakdown = None, Counter(other=sample.wall)

    def own_samples(self, name):
        return [each for each in self.samples if each.name == name and each.cpu is not None]

    def is_reversed(self, name):
        """Whether a thread wrote END first and START last, and they took turns in between."""
        for (tid, each_name), markers in self.markers.items():
            left = [each for each in self.open if (each.tid, each.name) == (tid, name)]
            own = [each for each in self.own_samples(name) if each.tid == tid]
            if each_name == name and markers[0] == "stray" and markers.count("stray") == 1 and \
                    own and len(left) == 1 and all(each.outer is not left[0] for each in own):
                return True
        return False

    def is_in_doubt(self, name):
        """Whether a START that never closed holds a sample of a window that may be recursive."""
        own = self.own_samples(name)
        outers = [each.outer for each in own if each.outer]
        recurses = any(each in own for each in outers)
        has_lone_sample = len(set(outers)) < len(own) or any(
            each.start - each.outer.start <= each.wall // 10 for each in own)
        return self.is_reversed(name) or (
            any(each.wall is None for each in outers) and (recurses or not has_lone_sample))

    def stacks(self):
        """CPU time by the names of the closed windows that it was spent in."""
        result = Counter()
        for stack, time in self.stack_times:
            names = [each.name for each in stack if each.wall is not None and each.cpu is not None]
            result[";".join(names)] += time
        return +result

    def self_cpu(self, name):
        return sum(time for stack, time in self.stacks().items() if stack.split(";")[-1] == name)
