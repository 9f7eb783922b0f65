"""The chat page: the archive's messages, with the cards and the turns that are not in it."""

import heapq
from dataclasses import replace
from operator import attrgetter

from starlette.responses import JSONResponse, Response

from assistant.channels.web.request import PageRequest
from assistant.channels.web.turns import WebTurn
from assistant.user import welcome
from core import clock
from core.transcript import Transcript
from memory.archive.messages import StoredMessage
from memory.queues.confirmations import LIFETIME
from memory.web_views import View, WebCard, with_labels

PAGE = 40  # messages


async def page(request: PageRequest) -> Response:
    views, before = request.views, request.count("before")
    await _collect_notifications(request)
    view, last_card = await views.view(), await views.last_card()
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
    entries: list[StoredMessage | WebCard | WebTurn] = [card for card in cards if card.id <= last_card]
    entries += [last] if last else []
    settled = not (before or running or last or view.private)
    greeting = None
    if not (said or entries or turns or before):
        request, greeting = await _welcome(request)
    return await request.page(
        "chat/thread.html",
        greeting=greeting,
        # Messages keep their own order: one that was delivered late has the time when it was written.
        entries=list(heapq.merge(said, sorted(entries, key=attrgetter("time")), key=attrgetter("time"))),
        turns=running,
        earlier=said[0].position if has_earlier and said else None,
        is_past=bool(before),
        unanswered=settled and said and said[-1].role == "user" and request.user.models and said[-1].id,
        view=view,
        private=view.private,
        conversations=await request.user.memory.conversations.all(),
        traces=await views.traced(),
        last_card=last_card,
    )


async def _welcome(request: PageRequest) -> tuple[PageRequest, Transcript | None]:
    """It stays on the page until the user has sent something. The browser may change its language."""
    user = request.user
    if not ((await user.memory.profile.get()).zone_asked or await user.memory.profile.is_new()):
        return request, None
    if user.language is None and request.http.headers.get("accept-language", "").lower().startswith("ru"):
        request = replace(request, language="ru")
    return request, await welcome.opening(user, request.language)


async def notifications(request: PageRequest) -> Response:
    await _collect_notifications(request)
    after = request.count("after")
    cards = await request.views.notified_after(after)
    html = await request.part("chat/notifications.html", cards=cards) if cards else ""
    view = str(await request.views.view())
    return JSONResponse({"html": html, "after": cards[-1].id if cards else after, "view": view})


async def _collect_notifications(request: PageRequest) -> None:
    """Turn them into cards, unless Telegram will deliver them: it reaches a user who is not looking."""
    if await request.user.memory.notifications.waiting():
        backend = request.site.backend
        if not (backend.settings.telegram_bot_token and await backend.has_telegram(request.user_id)):
            await request.views.take_notifications()


def _private_messages(request: PageRequest, view: View) -> list[StoredMessage]:
    long_ago = clock.now() - LIFETIME  # they have no times, and go before any notification
    labels = {"labelled": request.user.private.labelled}
    return [
        StoredMessage(0, view.conversation, 0, None, long_ago, message.role, "typed", "", text)
        for message in request.user.private.unstored
        if message.role != "tool" and not message.calls
        for text in [with_labels(message.text, labels if message.role == "assistant" else None)]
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
