"""/english, /review and /cards."""

import re
from datetime import datetime

from assistant.commands.command import Command, Effect, UsageError, number_in, when
from assistant.commands.replies import day_of
from assistant.user.context import Context
from core import clock
from memory.practice.card_queue import CardQueue
from memory.practice.cards import Card, Cards
from memory.practice.english import spelt_out
from memory.practice.grading import mark
from memory.practice.quiz import GRADES, LISTENING, Grade, Question, Quiz
from memory.search.terms import fold

_PAGE = 20
_SWITCH = {"on": True, "вкл": True, "off": False, "выкл": False, "stop": False, "стоп": False}
_ACTION = re.compile(rf"(show|drop|{'|'.join(GRADES)})(?: ([0-9]{{1,9}}))?")
_DELETE = re.compile(r"(?:delete|remove|удалить|удали) ((?:#?[0-9]{1,11}\b[ ,.]*){1,100})")
# What may be typed in place of pressing a button.
_STOP = ("stop", "enough", "quit", "exit", "cancel", "стоп", "хватит", "выход", "отмена", "закончить")
_GIVE_UP = re.compile(r"(i )?do not (know|remember)|no idea|idk|skip|show|(я )?не (знаю|помню)|покажи")
_TYPED_GRADES: dict[str, Grade] = {
    word: grade
    for words in (GRADES, "1234", ("снова", "трудно", "хорошо", "легко"))
    for word, grade in zip(words, GRADES, strict=True)
}


def _quiz(context: Context) -> Quiz:
    return Quiz(context.user.memory.database, context.user.memory.user)


def _cards(context: Context) -> Cards:
    return Cards(context.user.memory.database, context.user.memory.user)


@Command("english", "english", "undoable", "/english on|off: practice")
async def english(context: Context, argument: str) -> None:
    if argument and fold(argument) not in _SWITCH:
        raise UsageError
    queue = CardQueue(context.user.memory.database, context.user.memory.user)
    on = _SWITCH[fold(argument)] if argument else not await queue.is_on()
    await queue.switch(on)
    await _quiz(context).stop_listening()
    context.reporter.notice("english_on" if on else "english_off")
    if on and not context.conversation.persistent:
        context.reporter.notice("english_private")
    if on:
        context.reporter.shortcut(context.reporter.say("english_leave"), "/english off")
    elif context.by_model:
        context.reporter.offer("undo", "/english on")


def _review_effect(argument: str) -> Effect:
    """Never a mere reading: the next message is taken as the answer, so the question has to be shown."""
    return "destructive" if fold(argument).startswith("drop") else "undoable"


@Command("review", "english", _review_effect, "/review: English quiz")
async def review(context: Context, argument: str) -> None:
    argument = fold(argument)
    if argument in _STOP:
        await _stop(context)
        return
    context.conversation.require_storage("review_private")
    if argument:
        await _press(context, argument)
    else:
        await _ask_next(context)


async def _press(context: Context, argument: str) -> None:
    action = _ACTION.fullmatch(argument)
    if action is None:
        raise UsageError
    question = await _quiz(context).current()
    if question is None or (action[2] and int(action[2]) != question.number):
        _stale(context)
    elif action[1] == "show":
        await _reveal(context, question)
    elif action[1] == "drop":
        await _delete(context, [question.card.id])
        await _ask_next(context)
    else:
        await _grade(context, question, _TYPED_GRADES[action[1]])


async def intercept(context: Context) -> bool:
    """Whether this ordinary message was the answer to a quiz question, and has been dealt with."""
    quiz, incoming = _quiz(context), context.incoming
    if not context.conversation.persistent:
        return False
    if incoming.key and await quiz.has_taken(incoming.key):  # delivered again after a crash
        question = await quiz.current()
        await (_reveal(context, question) if question and question.shown else _ask_next(context))
        return True
    question = await quiz.current()
    if question is None or not question.is_listening:
        return False
    latest = await context.user.memory.archive.latest("user")
    # A voice message or /journal does not come through here.
    moved_on = latest and question.listening_since and latest.time > question.listening_since
    if not moved_on and incoming.forwarded_from is None and await _take(context, question):
        return True
    await quiz.stop_listening()
    if not moved_on:
        context.reporter.notice("review_paused")
    return False


async def _take(context: Context, question: Question) -> bool:
    text = context.incoming.text
    words = " ".join(spelt_out(text[:1000]))
    # Once the answer is in view, typing it proves nothing.
    verdict = "unrelated" if question.shown else mark(question.card, text)
    if verdict in ("right", "typo"):
        await _grade(context, question, "good", f"review_{verdict}")
    elif words in _STOP:
        await _stop(context)
    elif question.shown and words in _TYPED_GRADES:
        await _grade(context, question, _TYPED_GRADES[words])
    elif text == "?" or _GIVE_UP.fullmatch(words):
        await _reveal(context, question)
    elif verdict == "wrong" or (verdict == "guess" and not context.incoming.attached):
        # Code cannot tell a wrong answer from another right one, so the user grades it.
        await _reveal(context, question, "review_wrong")
    else:
        return False
    return True


async def _ask_next(context: Context) -> None:
    reporter = context.reporter
    question = await _quiz(context).ask_next()
    if question is None:
        if due := await _cards(context).next_due():
            reporter.notice("review_done", when=_when(context, due))
        else:
            reporter.notice("cards_none")
        return
    context.reporter.show(
        reporter.say(f"review_ask_{question.card.kind}", due=question.due),
        question.card.cue,
        "",
        reporter.say("review_how", minutes=LISTENING.seconds // 60),
    )
    context.reporter.shortcut(reporter.say("review_show"), f"/review show {question.number}")
    context.reporter.shortcut(reporter.say("review_stop"), "/review stop")


async def _reveal(context: Context, question: Question, verdict: str = "") -> None:
    say = context.reporter.say
    if await _quiz(context).show(question.number, context.incoming.key) is None:
        _stale(context)
        return
    context.reporter.show(
        say(verdict) if verdict else "", *_back(context, question.card), "", say("review_grade")
    )
    for action in (*GRADES, "drop"):
        context.reporter.shortcut(say(f"review_{action}"), f"/review {action} {question.number}")
    context.reporter.shortcut(say("review_stop"), "/review stop")


async def _grade(context: Context, question: Question, grade: Grade, verdict: str = "") -> None:
    say = context.reporter.say
    card = await _quiz(context).grade(question.number, grade, context.incoming.key)
    if card is None:
        _stale(context)
        return
    praise = [say(verdict), *_back(context, card)] if verdict else []
    context.reporter.show(*praise, say("review_graded", when=_when(context, card.due)))
    await _ask_next(context)


async def _stop(context: Context) -> None:
    await _quiz(context).close()
    context.reporter.notice("review_stopped")


def _stale(context: Context) -> None:
    context.reporter.notice("review_stale")
    context.reporter.offer("review_continue", "/review")


def _back(context: Context, card: Card) -> list[str]:
    also = context.reporter.say("review_also", answers="; ".join(card.also)) if card.also else ""
    return list(filter(None, (f"{card.cue} → {card.answer}", also, card.note)))


def _when(context: Context, due: datetime) -> str:
    say, local = context.reporter.say, due.astimezone(context.user.memory.zone)
    if due <= clock.now():
        return say("card_due_now")
    if local.date() == context.today:
        return say("card_due_today", time=f"{local:%H:%M}")
    return day_of(context, due)


@Command("cards", "english", when(r"\D", "destructive"), "/cards [delete N]")
async def cards(context: Context, argument: str) -> None:
    if numbers := _DELETE.fullmatch(fold(argument)):
        await _delete(context, list(map(int, re.findall(r"\d+", numbers[1]))))
    else:
        await _list(context, max(1, number_in(argument)) if argument else 1)


async def _list(context: Context, page: int) -> None:
    found, say = await _cards(context).all(), context.reporter.say
    if not found:
        context.reporter.notice("cards_none")
        return
    pages = -(-len(found) // _PAGE)
    page = min(page, pages)
    due = sum(card.due <= clock.now() for card in found)
    lines = [
        f"{card.id}. {card.cue} → {card.answer} ({_when(context, card.due)})"
        for card in found[(page - 1) * _PAGE : page * _PAGE]
    ]
    context.reporter.show(say("cards_count", count=len(found), due=due), *lines, "", say("cards_hint"))
    if page < pages:
        context.reporter.offer("more", f"/cards {page + 1}")
    if due:
        context.reporter.offer("review_start", "/review")


async def _delete(context: Context, ids: list[int]) -> None:
    removed = await _cards(context).remove(ids)
    for card in removed:
        context.reporter.notice("card_deleted", cue=card.cue, answer=card.answer)
    if missing := sorted(set(ids) - {card.id for card in removed}):
        context.reporter.notice("card_missing", numbers=", ".join(map(str, missing)))
