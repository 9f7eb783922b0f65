"""The chat page: the archive's messages, with the cards and the turns that are not in it."""

import heapq
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

from starlette.responses import JSONResponse, Response

from assistant.channels.web.request import PageRequest
from assistant.channels.web.turns import WebTurn
from assistant.commands.replies import excerpt
from assistant.user import welcome
from core import clock
from core.citation import citations_in
from core.transcript import Transcript
from memory.archive.messages import StoredMessage
from memory.queues.confirmations import LIFETIME
from memory.web_views import View, WebCard, with_labels
from tools.planner.routines import questions_in

PAGE = 40  # messages
CHATS = 20  # in the menu at first, and more each time that the user asks


async def page(request: PageRequest) -> Response:
    views, before = request.views, request.count("before")
    if not before and request.query("hidden") != "1" and await request.unseen():
        await views.take_notifications()
    view, last_card = await request.view(), await views.last_card()
    # Copied before the archive is read: a turn that ends in between is then shown once, as a running one.
    turns = (
        []
        if before
        else [t.snapshot() for t in request.site.turns.of(request.user_id, view) if t.page == "/"]
    )
    running = [turn for turn in turns if not turn.finished]
    if view.private:
        said, has_earlier = _private_messages(request, view), False
        recent = await views.cards(view.conversation, clock.now() - LIFETIME, None)
        cards = [card for card in recent if card.announced]
    else:
        found = await views.said(view.conversation, before + 1 if before else None, PAGE + 2)
        until = found.pop().time if before and found and found[-1].position == before else None
        said, has_earlier = found[-PAGE:], len(found) > PAGE
        cards = await views.cards(view.conversation, said[0].time if has_earlier else None, until)
    live = {await views.keyed(turn.key) for turn in running if not turn.postponed} - {0}
    said = [message for message in said if message.turn not in live]
    last = await _unarchived_part(request, turns[-1], said) if turns and turns[-1].finished else None
    entries: list[StoredMessage | WebCard | WebTurn] = [*_placed(cards, last_card, said, running)]
    entries += [last] if last else []
    may_retry = request.user.models and not (before or running or view.private)
    greeting = None if said or entries or turns or before else await _welcome(request)
    listed = request.count("chats") or CHATS
    conversations = await request.user.memory.conversations.all(listed)
    return await request.page(
        "chat/thread.html",
        greeting=greeting,
        # Messages keep their own order: one that was delivered late has the time when it was written.
        entries=list(heapq.merge(said, sorted(entries, key=attrgetter("time")), key=attrgetter("time"))),
        turns=running,
        earlier=said[0].position if has_earlier and said else None,
        is_past=bool(before),
        unanswered=_unanswered(said, last) if may_retry else set(),
        questions=_questions_out_of_turn(said),
        view=view,
        private=view.private,
        conversations=conversations,
        more_chats=listed + CHATS if len(conversations) == listed else 0,
        menu_open=listed != CHATS,
        traces=await views.traced(),
        last_card=last_card,
    )


def _placed(
    cards: list[WebCard], last: int, said: list[StoredMessage], running: list[WebTurn]
) -> list[WebCard]:
    """A file is stored as soon as it is made. It goes below its answer, and a running turn shows its own."""
    ends = {message.turn: message.time for message in said}
    return [
        replace(card, time=max(card.time, ends.get(card.turn, card.time))) if card.turn else card
        for card in cards
        if card.id <= last and not any(file in card.events for turn in running for file in turn.reply.files)
    ]


def _unanswered(said: list[StoredMessage], last: WebTurn | None) -> set[int]:
    """But for one that the last turn already has a button for."""
    answered = {message.turn for message in said if message.is_answer}
    offered = {choice.command for choice in last.reply.choices} if last else set()
    waits = bool(last and questions_in(last.reply.choices))
    asked = (m.id for m in (said[:-1] if waits else said) if m.origin in ("typed", "forwarded"))
    return {number for number in asked if number not in answered and f"/retry {number}" not in offered}


def _questions_out_of_turn(said: list[StoredMessage]) -> dict[int, str]:
    """For each answer that does not follow its own question, what was asked."""
    texts = {message.id: message.text for message in said}
    late = (now for before, now in pairwise(said) if now.origin == "model" and now.turn != before.turn)
    return {answer.id: texts[answer.turn] for answer in late if answer.turn in texts}


async def _welcome(request: PageRequest) -> Transcript | None:
    """It stays on the page until the user has sent something."""
    profile = request.user.memory.profile
    if (await profile.get()).zone_asked or await profile.is_new():
        return await welcome.opening(request.user, request.language)
    return None


async def news(request: PageRequest) -> Response:
    """Every open page asks. Only a chat that is in view gives `after`, and so takes the notifications."""
    unseen, after, cards = await request.unseen(), request.count("after"), []
    if request.query("after"):
        if unseen:
            await request.views.take_notifications()
        unseen, cards = [], await request.views.notified_after(after)
    return JSONResponse(
        {
            "html": await request.part("chat/notifications.html", cards=cards) if cards else "",
            "after": cards[-1].id if cards else after,
            "view": str(await request.view()),
            "unseen": [excerpt(each.answer or each.remarks) for each in unseen],
        }
    )


def _private_messages(request: PageRequest, view: View) -> list[StoredMessage]:
    long_ago = clock.now() - LIFETIME  # they have no times, and go before any notification
    marks = request.user.private.quotations
    blank = StoredMessage(0, view.conversation, 0, None, long_ago, "user", "typed", "", "")
    return [
        replace(blank, role="assistant", text=with_labels(message.text, marks), citations=citations_in(marks))
        if message.role == "assistant"
        else replace(blank, text=message.text)
        for message in request.user.private.unstored
        if message.role != "tool" and not message.calls
    ]


async def _unarchived_part(request: PageRequest, turn: WebTurn, said: list[StoredMessage]) -> WebTurn | None:
    """Strips a finished turn's snapshot of what the archive and cards have. None if the talk has moved on."""
    if said and said[-1].time > turn.time:
        return None
    texts, reply = [message.text for message in said[-2:]], turn.reply
    is_answered = reply.answer.strip() in texts
    reply.answer = "" if is_answered else reply.answer
    reply.notices = [notice for notice in reply.notices if notice not in texts]
    reply.files = reply.files if turn.view.private else []
    if is_answered or await request.views.keyed(turn.key):
        turn.text, turn.file_names = "", []
    return turn
