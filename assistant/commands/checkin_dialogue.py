"""Putting a check-in's questions, and taking the messages that answer them, but no others."""

import re
from contextlib import suppress
from datetime import timedelta

from assistant.commands.checkin_questions import checkins_of
from assistant.commands.planner import routine_of
from assistant.commands.replies import excerpt
from assistant.user.context import Context
from assistant.user.incoming import CLOCK_SLACK
from assistant.user.services import UserServices
from core.errors import Problem
from core.events import Reporter
from core.model import Model
from core.prompts import paragraphs
from helper.checkin import Intent, Meaning, read_reply
from memory.archive.messages import ATTACHED
from memory.search.terms import stems
from tools.journal.checkins import Checkin, CheckinQuestion
from tools.journal.quantities import is_quantity, read_numbers
from tools.planner.formatting import PlanFormatter
from tools.planner.planner import Planner

LISTENING = timedelta(minutes=90)  # after that only a button, /checkin or a Telegram reply goes on
_OWN_QUOTE = re.compile(rf"{re.escape(ATTACHED)}(?:copy of|quotation from) the assistant's message")
WORDS: dict[str, Intent] = {
    **dict.fromkeys(("skip", "next", "-", "пропустить", "пропусти", "дальше"), "skip"),
    **dict.fromkeys(("stop", "cancel", "стоп", "хватит", "отмена"), "stop"),
}


def button(checkin: Checkin, action: object) -> str:
    """It names the question, so that it does nothing once that has been answered."""
    return f"/checkin #{checkin.token}.{checkin.position} {action}"


def ask(user: UserServices, reporter: Reporter, checkin: Checkin, heading: bool = False) -> None:
    say, question = reporter.say, checkin.question
    assert question
    day = PlanFormatter(reporter, user.memory.zone).day(checkin.day)
    text = f"{checkin.position + 1}/{len(checkin.questions)}. {question.text}"
    reporter.show(paragraphs(say("checkin_heading", day=day) if heading else "", text))
    for number, option in enumerate(question.options):
        reporter.shortcut(option, button(checkin, number))
    if not (question.options or checkin.engaged):  # for someone who sees it hours later
        reporter.shortcut(say("checkin_answer"), button(checkin, "go"))
    reporter.shortcut(say("checkin_skip"), button(checkin, "skip"))
    reporter.shortcut(say("checkin_stop"), button(checkin, "stop"))


async def intercept(context: Context) -> bool:
    """Whether this ordinary message was meant for the check-in, and has been dealt with."""
    incoming, checkins = context.incoming, checkins_of(context.user)
    if not context.conversation.persistent or not (checkin := await checkins.latest()):
        return False
    if incoming.key and any(reply.key == incoming.key for reply in checkin.replies):  # delivered again
        await go_on(context, checkin)
        return True
    if not (question := checkin.question):
        return False
    quotes = [part for part in incoming.attached if _OWN_QUOTE.match(part) and question.text in part]
    if not (quotes or await _is_listening(context, checkin)):
        return False
    if await context.conversation.delivered(incoming.key):  # it went to the conversation the first time
        return False
    is_plain = incoming.forwarded_from is None and len(incoming.attached) == len(quotes)
    if is_plain and await _take(context, checkin, question):
        return True
    await checkins.stop_listening()
    if checkin.entry:
        context.reporter.notice("checkin_kept", number=checkin.entry)
    if checkin.engaged:
        context.reporter.offer("checkin_resume", button(checkin, "go"))
    return False


async def _is_listening(context: Context, checkin: Checkin) -> bool:
    since = checkin.listening_since
    # A message that was waiting in the queue was written before the question could be seen.
    if since is None or not since - CLOCK_SLACK <= context.written_at <= since + LISTENING:
        return False
    # /journal does not come through here, and a routine or a follow-up may have asked something since.
    latest = await context.user.memory.archive.latest("user")
    return not (latest and latest.time > since)


async def _take(context: Context, checkin: Checkin, question: CheckinQuestion) -> bool:
    text = context.incoming.text
    meaning = await _meaning(context, question, text)
    if meaning.intent == "other":
        return False
    if meaning.intent == "stop":
        await stop(context, checkin)
    elif meaning.intent == "skip":
        await record(context, checkin)
    elif not (value := _value(question, meaning.value)):
        is_named = set(stems(question.topic)) <= set(stems(text[:1000]))
        topic = "" if is_named else f"{question.topic[0].upper()}{question.topic[1:]} — "
        await record(context, checkin, topic, text)
    elif _is_bare(text, value) and not _fits(question, value):
        context.reporter.notice("checkin_off_scale", value=value)
        ask(context.user, context.reporter, checkin)
    elif _is_bare(text, value):
        await record(context, checkin, f"{question.field_name}: {value}")
    else:
        await record(context, checkin, f"{question.field_name}: {value}\n" * _fits(question, value), text)
    return True


async def _meaning(context: Context, question: CheckinQuestion, text: str) -> Meaning:
    """The helper reads only what code cannot be sure of."""
    user, bare = context.user, text.lower().rstrip(".!")
    if bare in WORDS:
        return Meaning(WORDS[bare])
    if text.endswith("?"):
        return Meaning("other")
    if _is_bare(text, value := _value(question, bare)) and value:
        return Meaning("answer", value)
    if user.models:
        with suppress(Problem):
            return await read_reply(await Model.open(user.models.helper, user.ledger), question, text)
    # With the helper out of reach, the conversation most likely is too.
    return Meaning("answer", value) if value or not question.field_name else Meaning("other")


def _value(question: CheckinQuestion, said: str) -> str:
    """The field's value as it will be written, or nothing if this is not one."""
    if len(said := said.strip()) > 40:
        return ""
    if question.is_numeric:
        return said if is_quantity(question.field_name, said) else ""
    return next((option for option in question.options if option.lower() == said.lower()), "")


def _is_bare(text: str, value: str) -> bool:
    """Whether the message holds nothing but the value, so that no word is lost by keeping only that."""
    said = text.lower().rstrip(".!")
    return len(said.split()) == 1 or (said == value.lower() and not re.match(r"[\d.,]+ \w{4}", said))


def _fits(question: CheckinQuestion, value: str) -> bool:
    """The buttons show the range that the user has used so far, so a little beyond it is fine."""
    if not question.is_scale:
        return True
    [number], _ = read_numbers(question.field_name, [value])
    return number is not None and min(int(question.options[0]), 0) <= number <= 10


async def record(context: Context, checkin: Checkin, lead: str = "", said: str = "") -> None:
    at = context.written_at.astimezone(context.user.memory.zone)
    if not (after := await checkins_of(context.user).reply(checkin, context.incoming.key, at, lead, said)):
        raise Problem("checkin_old_button")
    await go_on(context, after)


async def go_on(context: Context, checkin: Checkin) -> None:
    """What follows a reply: the next question, or the receipt."""
    if checkin.question:
        ask(context.user, context.reporter, checkin)
    else:
        await _receipt(context, checkin)
    if checkin.replies[-1].words:
        context.reporter.offer("checkin_not_an_answer", button(checkin, "back"))


async def stop(context: Context, checkin: Checkin) -> None:
    await checkins_of(context.user).stop()
    await _receipt(context, checkin)


async def _receipt(context: Context, checkin: Checkin) -> None:
    reporter = context.reporter
    if checkin.entry is None:
        reporter.notice("checkin_nothing_written")
        return
    entry = await context.user.journal.builtin.get(checkin.entry)
    written = reporter.say("entry_written", day=entry.day, number=entry.number)
    lines = [excerpt(line, length=200) for line in entry.text.splitlines() if line.strip()]
    reporter.show(written, "", *lines[:12])
    reporter.offer("undo", f"/entry {entry.number} -")
    if not await routine_of(Planner(context.user.memory, reporter), "checkin"):
        context.tell_once("checkin_offer")
