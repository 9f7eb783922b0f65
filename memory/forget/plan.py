"""Finds the rows that hold a text, and works out what goes with them."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from memory.archive.messages import ATTACHED
from memory.forget.matcher import Cut, TextMatcher
from memory.guard import LARGE
from memory.search.terms import fold, words
from memory.sql import schema
from memory.sql.schema import conversations, facts, journal_entries, messages, notes, summaries, traces
from memory.sql.schema.journal import entry_hash, journal_estimates
from memory.sql.schema.practice import cards
from memory.sql.schema.web import web_cards
from memory.sql.store import Rows

OTHERS = [table for table in schema.metadata.sorted_tables if table.info["forget"]]
QUOTING = (schema.events, schema.people)  # these last only as long as the words that they quote
_WORDS = {
    messages: ("speaker", "text", "calls", "sources"),
    facts: ("subject", "text"),
    notes: ("text",),
    journal_entries: ("text",),
    conversations: ("summary", "title"),
    summaries: ("text",),
} | {table: table.info["forget"] for table in OTHERS}
_UNMISTAKABLE = 20  # characters of an answer; fewer might be part of any other message
# An attachment's label. All but the name of the file or the sender is our own wording.
_LABEL = re.compile(
    rf"{re.escape(ATTACHED)}(?:(?=.*\]$)"
    r"(?:(?:file|table|book|recording): |message forwarded from |quotation from |copy of |"
    r"(?:photo|note|by the system: .*)(?=[],]))?"
    r"(.*?)(?:, (?:[\d.]+ [KM]B|which |now in |read by ).*)?\]$"
    r"|.*)",  # the rest of a line that is no label is passed over, and not tried again from each bracket
    re.MULTILINE,
)


@dataclass
class Matches:
    """What a /forget is about. A confirmation stores it."""

    messages: list[int] = field(default_factory=list)
    facts: list[int] = field(default_factory=list)
    notes: list[int] = field(default_factory=list)  # by number, with their history
    entries: list[int] = field(default_factory=list)
    summaries: list[int] = field(default_factory=list)  # of these conversations
    others: dict[str, list[int]] = field(default_factory=dict)  # by table
    versions: list[int] = field(default_factory=list)  # earlier wordings of notes that stay
    books: list[int] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # within the user's folder
    file_name: str = ""  # as the user gave it; only a backup may still have the file
    text: str = ""  # empty when the things were named by number
    exact: bool = False
    whole: bool = False  # messages and entries go whole, with all that came from them

    def matcher(self) -> TextMatcher | None:
        return TextMatcher(self.text, self.exact) if self.text else None

    def ids(self) -> set[tuple[str, int | str]]:
        lists = {name: value for name, value in vars(self).items() if isinstance(value, list)} | self.others
        return {(name, each) for name, ids in lists.items() for each in ids}


@dataclass(frozen=True)
class ForgetPlan:
    """The matches and all that goes with them, as rows."""

    rows: dict[sa.Table, list[Any]]  # these go whole
    cuts: list[tuple[sa.Table, Any, Cut]]  # messages and entries that lose some sentences
    summaries: list[Any]  # the conversations that lose theirs
    related: dict[sa.Table, list[Any]]  # these stay, and may say the same in other words

    def __bool__(self) -> bool:
        return bool(any(self.rows.values()) or self.cuts or self.summaries)

    @property
    def said(self) -> list[Any]:
        """The messages that go whole, without the tool calls and their results."""
        return [row for row in self.rows[messages] if row.position is not None]

    def touched(self, table: sa.Table) -> list[Any]:
        whole = self.said if table is messages else self.rows[table]
        return [*whole, *(row for its_table, row, _ in self.cuts if its_table is table)]


def words_of(table: sa.Table, row: Any) -> str:
    if table is traces:
        return "\n".join(step["arguments"].replace("\\n", "\n") for step in row.steps)
    if table is schema.outbox:
        return _plain([row.payload.get(name) for name in ("text", "caption")])
    return _without_labels("\n".join(_plain(getattr(row, name)) for name in _WORDS[table]))


def _without_labels(text: str) -> str:
    return _LABEL.sub(lambda found: found[0] if found[1] is None else f"[{found[1]}]", text)


def find(db: Rows, matches: Matches, matcher: TextMatcher) -> Matches:
    """Fill in the rows that hold the text."""

    def holding(table: sa.Table) -> list[int]:
        return [row.id for row in db.scan(table) if matcher.is_in(words_of(table, row))]

    matches.messages, matches.facts = holding(messages), holding(facts)
    matches.entries, matches.summaries = holding(journal_entries), holding(conversations)
    matches.others = {table.name: ids for table in OTHERS if (ids := holding(table))}
    matches.versions = holding(notes)
    latest = {row.number: row.id for row in db.find(notes)}
    matches.notes = [number for number, version in latest.items() if version in matches.versions]
    return matches


def with_quotations(db: Rows, ids: list[int]) -> Matches:
    """These messages, and those that quote one of them whole."""
    rows = db.among(messages.c.id, ids)
    quoted = [fold(row.text.strip(" .!?")) for row in rows if len(row.text.split()) > 2]
    copies = [row.id for row in db.scan(messages) if any(each in fold(row.text) for each in quoted)]
    return Matches(sorted({*ids, *copies}))


def make_plan(db: Rows, matches: Matches, spared: Container[tuple[str, int]] = ()) -> ForgetPlan:
    """`spared` rows, by table and id, do not go merely because they came from a message that does."""
    matcher = matches.matcher()
    by_sentence = None if matches.whole else matcher
    mined = db.among(facts.c.id, matches.facts)
    mined += [row for table in QUOTING for row in db.among(table.c.id, matches.others.get(table.name, ()))]
    sources = {row.message_id for row in mined} if matcher else set()
    hit = db.among(messages.c.id, {*matches.messages, *(() if by_sentence else sources)})
    entries = db.among(journal_entries.c.id, matches.entries)
    cuts: list[tuple[sa.Table, Any, Cut]] = []
    if by_sentence:
        cuts += [(messages, row, _cut_message(row, by_sentence)) for row in hit if row.position is not None]
        cuts += [(journal_entries, row, _cut_text(row.text, by_sentence)) for row in entries]
    cuts = [(table, row, cut) for table, row, cut in cuts if cut.kept]
    partly = {(table, row.id) for table, row, _ in cuts}

    # An answer may put its question, or what was fetched for it, in other words.
    causes = [row for row in hit if row.role != "assistant" or (messages, row.id) not in partly]
    gone = {row.id: row for row in hit if (messages, row.id) not in partly}
    gone |= {row.id: row for row in _replies(db, causes)}
    cuts = [(table, row, cut) for table, row, cut in cuts if table is not messages or row.id not in gone]
    changed = [*gone.values(), *(row for table, row, _ in cuts if table is messages)]
    origins = {*matches.messages, *(row.id for row in changed)}
    turns = {row.turn_id for row in changed if row.id in gone or row.role != "assistant"}

    rows = {
        messages: [gone[row] for row in sorted(gone)],
        journal_entries: [row for row in entries if (journal_entries, row.id) not in partly],
    }
    related = {messages: db.among(messages.c.id, sources - origins)}
    named = {facts: matches.facts, notes: matches.versions}
    left = {row.id: cut.kept for table, row, cut in cuts if table is messages}
    for table in (facts, notes, *OTHERS):
        ids = {*named.get(table, ()), *matches.others.get(table.name, ())}
        if table is journal_estimates:  # they put their entry in other words
            ids.update(row.id for row in db.among(table.c.digest, _wordings(db, entries, matches)))
        parents = origins | turns if table is web_cards else origins
        for row in db.among(table.c.message_id, parents) if "message_id" in table.c else ():
            # A chart of a message, or the translation of a sentence, has no words of its own.
            is_copy = table is web_cards or (table is cards and row.cue not in left.get(row.message_id, ""))
            is_copy |= table in QUOTING and not _has_words(left.get(row.message_id, ""), row.quote)
            is_copy |= table is schema.people and _lost_birthday(row, left.get(row.message_id, ""))
            stays = by_sentence and not is_copy and not by_sentence.is_in(words_of(table, row))
            if not stays and (table.name, row.id) not in spared:
                ids.add(row.id)
            elif row.id not in ids:
                related.setdefault(table, []).append(row)
        rows[table] = db.among(table.c.id, ids)
    rows[notes] = _with_history(db, rows[notes], matches.notes)
    followups, answers = _raised(db, rows[schema.events], gone)
    rows[messages] += followups
    changed += followups
    cuts = [(table, row, cut) for table, row, cut in cuts if table is not messages or row not in followups]
    related[messages] += [row for row in answers if row.id not in origins]
    for table in (schema.announcements, schema.outbox):
        rows[table] = _with_unsent(db, table, rows[table], rows[messages])

    def holds(table: sa.Table, row: Any) -> bool:
        return bool(matcher and matcher.is_in(words_of(table, row)))

    rows[traces] = [row for row in db.scan(traces) if row.message_id in turns or holds(traces, row)]
    # The helper's notes are not linked to what they were made from, and may put it in other words.
    was_read = any(row.role == "tool" or len(row.text) > LARGE for row in hit)
    stale = was_read or entries or rows[schema.entry_changes] or matches.files or matches.books
    rows[summaries] = [row for row in db.scan(summaries) if stale or holds(summaries, row)]
    return ForgetPlan(rows, cuts, _summaries(db, matches.summaries, changed), related)


def _raised(db: Rows, promises: list[Any], gone: Container[int]) -> tuple[list[Any], list[Any]]:
    """The follow-ups that were sent about these promises, and the answers that may have asked about them."""
    turns = db.among(messages.c.turn_id, {row.raised_in for row in promises if row.raised_in})
    unasked = {row.id for row in turns if row.origin == "routine"}
    left = [row for row in turns if row.id not in gone and row.position is not None]
    answers = [row for row in left if row.turn_id not in unasked and row.role == "assistant"]
    return [row for row in left if row.turn_id in unasked], answers


def _with_unsent(db: Rows, table: sa.Table, matched: list[Any], gone: list[Any]) -> list[Any]:
    """These rows of a queue, and those that would deliver an answer that goes, or a part of one."""

    def delivers(row: Any) -> bool:
        parts = [row.payload] if table is schema.outbox else row.events
        texts = [" ".join(words(part.get("text") or "")) for part in parts]
        answers = (" ".join(words(each.text)) for each in gone if each.role == "assistant")
        pairs = (sorted((answer, text), key=len) for answer in answers if answer for text in texts)
        return any(less == more or (len(less) >= _UNMISTAKABLE and less in more) for less, more in pairs)

    return [row for row in db.find(table) if row in matched or delivers(row)]


def _wordings(db: Rows, entries: list[Any], matches: Matches) -> set[str]:
    """The hashes of the entries that go, as they are and as they were before a change or deletion."""
    changes = schema.entry_changes
    earlier = db.among(changes.c.id, matches.others.get(changes.name, ()))
    earlier += db.among(changes.c.entry_id, [entry.id for entry in entries])
    return {entry_hash(row.day, row.text) for row in (*entries, *earlier)}


def _lost_birthday(person: Any, left: str) -> bool:
    """It is stored in figures, and may come from another sentence than the one that the row quotes."""
    return bool(person.birthday) and not re.search(rf"(?<!\d)0?{int(person.birthday[-2:])}(?!\d)", left)


def _has_words(text: str, quote: str) -> bool:
    return " ".join(words(quote)) in " ".join(words(text))


def _cut_message(row: Any, matcher: TextMatcher) -> Cut:
    if matcher.is_in(row.speaker) or matcher.is_in(_plain(row.sources)):
        return Cut("", [row.text])
    return _cut_text(row.text, matcher)


def _cut_text(whole: str, matcher: TextMatcher) -> Cut:
    """What is left of an attachment keeps its label, or it would pass for the user's own words."""
    own, *attachments = whole.split(ATTACHED)
    kept, removed = matcher.cut(own)
    for attachment in attachments:
        label, _, text = attachment.partition("\n")
        is_named = matcher.is_in(_without_labels(ATTACHED + label))
        rest, gone = Cut("", [ATTACHED + attachment.strip()]) if is_named else matcher.cut(text)
        removed += gone
        if rest or not gone:
            kept = f"{kept.rstrip()}\n\n{ATTACHED}{label}\n{rest}"
    return Cut("" if matcher.is_in(_without_labels(kept)) else kept.strip(), removed)


def _replies(db: Rows, rows: list[Any]) -> list[Any]:
    """All that the assistant said and fetched in the turns of these messages."""
    turns = db.among(messages.c.turn_id, {row.turn_id for row in rows})
    found = [row for row in turns if row.id != row.turn_id]
    # In an import each message is a turn by itself.
    for row in (row for row in rows if row.origin == "imported" and row.role == "user"):
        answer = (messages.c.conversation_id == row.conversation_id, messages.c.role == "assistant")
        while row := db.first(messages, *answer, messages.c.position == row.position + 1):
            found.append(row)
    return found


def _with_history(db: Rows, versions: list[Any], numbers: list[int]) -> list[Any]:
    """Without its latest version, a note would go back to an earlier one."""
    latest = {row.number: row.id for row in db.find(notes)}
    whole = {*numbers, *(row.number for row in versions if latest[row.number] == row.id)}
    return [*(row for row in versions if row.number not in whole), *db.among(notes.c.number, whole)]


def _summaries(db: Rows, matched: list[int], changed: list[Any]) -> list[Any]:
    oldest: dict[int, int] = {}
    for row in changed:
        oldest[row.conversation_id] = min(row.turn_id, oldest.get(row.conversation_id, row.turn_id))
    return [
        row
        for row in db.among(conversations.c.id, [*matched, *oldest])
        if row.id in matched or (row.summary and oldest[row.id] < row.window_start)
    ]


def _plain(value: Any) -> str:
    """The words in a column, without the keys, ids and paths of our own JSON."""
    if isinstance(value, dict):
        if isinstance(value.get("arguments"), dict):  # of a tool call: the model's, whatever they are called
            return _plain(list(value["arguments"].values()))
        return _plain([item for name, item in value.items() if name not in ("id", "name", "path", "command")])
    if isinstance(value, list):
        return "\n".join(map(_plain, value))
    return value if isinstance(value, str) else ""
