"""Finds the product's regular expressions, makes hard texts for each, and judges how its time grows."""

import ast
import importlib
import random
import re
import signal
import time
from collections import ChainMap
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from re import _compiler, _parser

ROOT = Path(__file__).parents[1]
PACKAGES = ("assistant", "helper", "tools", "memory", "core")
_ANCHORED = ("match", "fullmatch")
_METHODS = (*_ANCHORED, "search", "sub", "subn", "findall", "finditer", "split")
_CHARACTERS = " \n1aAяЯ.,-_/:\t\xa0\r\"'<>([{#*!\0"
STEP = 8  # a text this many times as long takes 8 times as long if all is well, and 64 if it is quadratic
WORST_RATIO = 28


@dataclass(frozen=True)
class Use:
    pattern: re.Pattern
    method: str  # match, fullmatch, or search for all that try each position
    place: str = field(default="", compare=False)

    def run(self, text):
        if self.method == "search":
            return self.pattern.sub(text[:0], text)
        return getattr(self.pattern, self.method)(text)


def product_uses():
    """Those written in a call, and those kept in a module's constants, wherever their text came from."""
    called, kept = {}, {}
    for path in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        source, name = path.read_text(), path.relative_to(ROOT)
        if not re.search(rf"\bre\b|\.({'|'.join(set(_METHODS) - {'split'})})\b", source):
            continue
        names = vars(importlib.import_module(".".join(name.with_suffix("").parts).removesuffix(".__init__")))
        for use in _uses_in(ast.parse(source), ChainMap({}, names), name):
            (kept if use.method == "compile" else called).setdefault(use, use)
        for constant, value in list(names.items()):
            for pattern in _patterns_in(value) if constant.isupper() else ():
                kept.setdefault(use := Use(pattern, "compile", f"{name}:{constant}"), use)
    known = {use.pattern for use in called}
    return [*called, *(Use(use.pattern, "search", use.place) for use in kept if use.pattern not in known)]


def _patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | list | tuple | set):
        for each in value.items() if isinstance(value, dict) else value:
            yield from _patterns_in(each)


def _uses_in(node, names, path):
    loops = [node] if isinstance(node, ast.For) else getattr(node, "generators", [])
    for scope in _scopes(loops[0], names) if loops else [names]:
        for child in ast.iter_child_nodes(node):
            yield from _uses_in(child, scope, path)
    if isinstance(node, ast.Attribute) and node.attr in _METHODS:
        if isinstance(pattern := _value(node.value, names), re.Pattern):
            yield Use(pattern, _method(node.attr), f"{path}:{node.lineno}")
    elif isinstance(node, ast.Call) and getattr(getattr(node.func, "value", None), "id", "") == "re":
        method, text = node.func.attr, node.args and _value(node.args[0], names)
        if method in (*_METHODS, "compile") and isinstance(text, str | bytes | re.Pattern):
            others = [_value(each, names) for each in (*node.args[1:], *(k.value for k in node.keywords))]
            flags = next((each for each in others if isinstance(each, re.RegexFlag)), 0)
            yield Use(re.compile(text, flags), _method(method), f"{path}:{node.lineno}")


def _method(name):
    return name if name in (*_ANCHORED, "compile") else "search"


def _scopes(loop, names):
    """A loop over constants is gone through, since its variable may be a pattern."""
    variables = [node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)]
    items = _value(loop.iter, names)
    if isinstance(items, dict | list | tuple | type({}.items())) and 0 < len(items) < 100:
        with suppress(TypeError, ValueError):
            rows = [item if len(variables) > 1 else [item] for item in items]
            return [names.new_child(dict(zip(variables, row, strict=True))) for row in rows]
    return [names]


def _value(node, names):
    """Nothing of the product's is called. In an f-string, a word stands for what only a run can tell."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return names.get(node.id)
    if isinstance(node, ast.JoinedStr):
        parts = (
            _value(getattr(part, "value", None) if type(part) is ast.FormattedValue else part, names)
            for part in node.values
        )
        return "".join("word" if part is None else str(part) for part in parts)
    inner = list(ast.walk(node))
    calls = [each.func for each in inner if isinstance(each, ast.Call)]
    is_safe = all(getattr(call, "attr", "") in ("items", "join", "escape") for call in calls)
    if is_safe and all(each.id in names for each in inner if isinstance(each, ast.Name)):
        with suppress(Exception):
            return eval(compile(ast.Expression(node), "", "eval"), {}, names)
    return None


def hard_texts(pattern, chance, rounds):
    """Pairs of a start and a piece to repeat after it: each way into each loop, and round it."""
    found = {}
    tree = _parser.parse(pattern.pattern, pattern.flags)
    for _ in range(rounds):
        _Walk(pattern, chance, found).sample(tree, "")
    return list(found)


@dataclass
class _Walk:
    pattern: re.Pattern
    chance: random.Random
    found: dict

    def sample(self, items, before):
        """A text that these items are likely to match."""
        text = ""
        for kind, value in items:
            text += self._item(kind, value, before + text)
        return text

    def _item(self, kind, value, before):
        match str(kind):
            case "LITERAL":
                return chr(value)
            case "IN" | "ANY" | "NOT_LITERAL":
                return self.chance.choice(self._members(kind, value))
            case "BRANCH":
                return self.chance.choice([self.sample(branch, before) for branch in value[1]])
            case "SUBPATTERN":
                return self.sample(value[-1], before)
            case "ATOMIC_GROUP":
                return self.sample(value, before)
            case "ASSERT" | "ASSERT_NOT":
                seen = self.sample(value[1], before)
                return seen if str(kind) == "ASSERT" and value[0] < 0 and not before else ""
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, body = value
                piece = self.sample(body, before)
                if most == _parser.MAXREPEAT:
                    self._add(before, piece, body)
                return piece * self.chance.choice([least, max(least, 1)])
        return ""

    def _add(self, before, piece, body):
        is_class = len(body) == 1 and str(body[0][0]) in ("IN", "ANY", "NOT_LITERAL")
        pieces = [piece, *self._members(*body[0])[:3]] if is_class else [piece]
        for start, repeated in [
            *((before, each) for each in pieces),
            ("", before + piece),
            ("", before + " "),
            ("", before),
        ]:
            if repeated:
                self.found[start, repeated] = None

    def _members(self, kind, value):
        return _members(kind, tuple(value) if isinstance(value, list) else value, self.pattern.flags)


@cache
def _members(kind, value, flags):
    named = [(part[0] if type(part) is tuple else part) for _, part in value] if type(value) is tuple else []
    own = "".join(chr(code) for code in named if type(code) is int)
    one = _compiler.compile(_parser.SubPattern(_parser.State(), [(kind, value)]), flags & (re.I | re.S))
    return [character for character in dict.fromkeys(_CHARACTERS + own) if one.match(character)] or ["\0"]


class _TooSlow(BaseException):
    pass


@contextmanager
def _cut_off(seconds):
    def stop(*_):
        raise _TooSlow

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _seconds(function, text):
    started = time.thread_time()
    function(text)
    return time.thread_time() - started


def grows_too_fast(function, text_of, size, seconds=2.0):
    """By CPU time, which other processes do not add to. It has to be slow three times running."""
    short, long = text_of(size), text_of(size * STEP)
    try:
        with _cut_off(seconds):  # at these sizes, a hundred times what anything linear takes
            return all(
                _seconds(function, long) > WORST_RATIO * _seconds(function, short) + 0.002 for _ in range(3)
            )
    except _TooSlow:
        return True


def _text(start, piece, end, as_bytes, size):
    text = start + piece * (size // len(piece) + 1) + end
    return text.encode("latin-1", "replace") if as_bytes else text


def slow_text(use, seed=0, rounds=3, size=600, suspects=2, seconds=2.0):
    """The start and the repeated piece of a text on which the time grows faster than the length, if any."""
    as_bytes = isinstance(use.pattern.pattern, bytes)
    took = {}
    for start, piece in hard_texts(use.pattern, random.Random(seed), rounds):
        for end in ("\0", "\n\0 a") if use.method != "search" or "$" in str(use.pattern.pattern) else ("\0",):
            try:
                with _cut_off(seconds):
                    took[start, piece, end] = _seconds(use.run, _text(start, piece, end, as_bytes, size))
            except _TooSlow:
                return start, piece
    for parts in sorted(took, key=took.get, reverse=True)[:suspects]:
        if grows_too_fast(use.run, partial(_text, *parts, as_bytes), size, seconds):
            return parts[:2]
    return None
